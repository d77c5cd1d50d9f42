"""``rltask render``."""

from pathlib import Path
from typing import Annotated

import typer

from rltask.cli.options import AsJson, Device, Overrides, Terms, console, print_json, reserved_output


def render(
    file: Annotated[Path, typer.Argument(metavar="FILE.hdf5", help="A trajectory from `rltask record`.")],
    out: Annotated[Path, typer.Option("--out", metavar="FILE.hdf5", help="The copy to write.")],
    overrides: Overrides = None,
    task: Annotated[
        str | None, typer.Option("--task", metavar="FILE_OR_RUN", help="Your copy of a task that uses asset files.")
    ] = None,
    device: Device = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the copy if it exists.")] = False,
    as_json: AsJson = False,
    _terms: Terms = None,
) -> None:
    """Copy a trajectory with the frames of its cameras, or of those that `sensor=[...]` gives."""
    with reserved_output():
        from rltask.recording.frames import add_frames

        result = add_frames(file, out, overrides or (), device=device, task=task, force=force)
    text = f"Wrote {out}: {result['episodes']} episodes, {result['steps']:,} frames of {', '.join(result['cameras'])}."
    print_json(result) if as_json else console.print(text)
