"""``rltask export``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rltask.cli.options import AsJson, ChangedTerms, Terms, console, print_json, reserved_output
from rltask.errors import UserError
from rltask.export.destination import export_paths
from rltask.recording.format import SUFFIXES
from rltask.runs.selection import select


def export(
    run: Annotated[
        str, typer.Argument(metavar="RUN|FILE.hdf5", help="A run folder, a checkpoint in one, or a trajectory.")
    ],
    out: Annotated[Path | None, typer.Option("--out", metavar="DIR", help="For a run, by default RUN/export.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the files of an earlier export.")] = False,
    as_json: AsJson = False,
    _terms: Terms = None,
    _changed_terms: ChangedTerms = False,
) -> None:
    """Write a policy as ONNX and TorchScript with a sidecar that describes it, or a trajectory as a LeRobot dataset."""
    if Path(run).suffix.lower() in SUFFIXES:
        return _export_dataset(Path(run), out, force, as_json)
    with reserved_output():
        selection = select(run)
        export_paths(selection, out, force)
        from rltask.export import export as workflow

        result = workflow.export(selection, out, force)
    print_json(result) if as_json else _print_summary(result)
    return None


def _export_dataset(file: Path, out: Path | None, force: bool, as_json: bool) -> None:
    if out is None or force:
        raise UserError(
            "A dataset goes into a new or empty folder, and replaces nothing. Give --out DIR, without --force."
        )
    with reserved_output():
        from rltask.export.dataset import export_dataset

        result = export_dataset(file, out)
    accepted = "" if result["accepted"] is None else f", {result['accepted']} of them accepted"
    text = f"Wrote {out}: {result['episodes']} episodes{accepted}, {result['frames']:,} frames at {result['fps']} Hz."
    print_json(result) if as_json else console.print(text, f"Features: {', '.join(result['features'])}.")


def _print_summary(result: dict[str, Any]) -> None:
    sidecar = result["sidecar"]
    console.print(f"{sidecar['task']}, policy {sidecar['checkpoint']}, at {sidecar['control_rate_hz']:g} Hz")
    for tensor, entries in (("obs", sidecar["observations"]), ("actions", sidecar["actions"])):
        for entry in entries:
            columns = f"{tensor}[{entry['start']}:{entry['start'] + entry['size']}]"
            console.print(f"  {columns:<16}  {entry['name']}")
    for image in sidecar.get("images", ()):
        console.print(f"  {'bytes ' + 'x'.join(map(str, image['shape'])):<16}  {image['name']}")
    for path in result["files"].values():
        console.print(f"Wrote {path}")
    error, steps = max(result["max_error"].values()), result["checked_steps"]
    console.print(f"Over {steps} simulated steps, both models are within {error:.1e} of the policy.")
