"""Makes runs of shipped tasks their ``--policy pretrained``: ``python scripts/ship_policy.py RUN...``."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from rltask.export.export import export
from rltask.runs.selection import select


def ship(folder: str) -> None:
    trained = select(folder)
    shipped = select(trained.task.id)
    if trained.run is None or trained.task.fingerprint != shipped.task.fingerprint:
        sys.exit(f"{folder} is not a run of {shipped.task.id} as it is shipped.")
    info, until = trained.run.info, trained.agent.until
    command = f"rltask train {info.task} --seed {info.seed} --device {info.device} --workers {info.workers}"
    with tempfile.TemporaryDirectory() as scratch:
        result = export(trained, Path(scratch))
        shutil.copyfile(result["files"]["onnx"], file := shipped.policy_file("pretrained"))
    sidecar = result["sidecar"]
    note = {
        "command": command + (f" --until {until}" if until != shipped.agent.until else ""),
        "fingerprint": info.fingerprint,
        "train_transitions": sidecar["train_transitions"],
        "observations": [{key: entry[key] for key in ("group", "name", "size")} for entry in sidecar["observations"]],
        "images": [{"name": image["name"]} for image in sidecar.get("images", ())],
    }
    file.with_suffix(".json").write_text(json.dumps(note, indent=1) + "\n")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        ship(argument)
