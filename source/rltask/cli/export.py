"""``rltask export``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rltask.cli.options import AsJson, ChangedTerms, Terms, console, print_json, reserved_output
from rltask.export.destination import export_paths
from rltask.runs.selection import select


def export(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run folder, or a checkpoint in one.")],
    out: Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Default: RUN/export.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the files of an earlier export.")] = False,
    as_json: AsJson = False,
    _terms: Terms = None,
    _changed_terms: ChangedTerms = False,
) -> None:
    """Write a policy as ONNX and TorchScript, with a sidecar that describes its observations and actions."""
    with reserved_output():
        selection = select(run)
        export_paths(selection, out, force)
        from rltask.export import export as workflow

        result = workflow.export(selection, out, force)
    print_json(result) if as_json else _print_summary(result)


def _print_summary(result: dict[str, Any]) -> None:
    sidecar = result["sidecar"]
    console.print(f"{sidecar['task']}, policy {sidecar['checkpoint']}, at {sidecar['control_rate_hz']:g} Hz")
    for tensor, entries in (("obs", sidecar["observations"]), ("actions", sidecar["actions"])):
        for entry in entries:
            columns = f"{tensor}[{entry['start']}:{entry['start'] + entry['size']}]"
            console.print(f"  {columns:<16}  {entry['name']}")
    for path in result["files"].values():
        console.print(f"Wrote {path}")
    error, steps = max(result["max_error"].values()), result["checked_steps"]
    console.print(f"Over {steps} simulated steps, both models are within {error:.1e} of the policy.")
