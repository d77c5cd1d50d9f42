"""Where an export goes."""

from pathlib import Path

from rltask.errors import UserError
from rltask.files import check_destination
from rltask.runs.selection import Selection

FILES = {"onnx": "policy.onnx", "torchscript": "policy.pt", "sidecar": "policy.json"}


def export_paths(selection: Selection, out: Path | None, force: bool) -> dict[str, Path]:
    """Each file's path. Refuses what cannot be exported or written, and needs no simulator."""
    if selection.run is None:
        raise UserError(f"{selection.task.id} is a task. Name a trained run's folder, or a checkpoint in it.")
    if selection.checkpoint is None:
        raise UserError(f"{selection.run.path} has no checkpoint yet.")
    # Not "exported", which Isaac Lab's play script overwrites on every start.
    folder = out or selection.run.path / "export"
    paths = {kind: folder / name for kind, name in FILES.items()}
    for path in paths.values():
        if folder.suffix == path.suffix and not folder.is_dir():
            raise UserError(f"--out takes a folder, in which {', '.join(FILES.values())} are written, not {folder}.")
        if path.resolve() == selection.checkpoint.resolve():
            raise UserError(f"{path} is the checkpoint itself. Choose another --out.")
        check_destination(path, force, "part of an export", [path.suffix])
    return paths
