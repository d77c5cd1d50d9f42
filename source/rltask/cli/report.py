"""``rltask report``."""

from pathlib import Path
from typing import Annotated

import typer

from rltask.cli.options import ChangedTerms, Device, Terms, console, reserved_output
from rltask.rollout.scores import DEFAULT_EPISODES, MAX_EPISODES


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders, or folders that hold runs.")],
    out: Annotated[
        Path, typer.Option("--out", metavar="FILE.html", envvar="RLTASK_REPORT", help="The page to write.")
    ] = Path("report.html"),
    episodes: Annotated[
        int,
        typer.Option(
            "--episodes", min=0, max=MAX_EPISODES, help="For a run that holds no episodes. 0 evaluates nothing."
        ),
    ] = DEFAULT_EPISODES,
    device: Device = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the page if it exists.")] = False,
    _terms: Terms = None,
    _changed_terms: ChangedTerms = False,
) -> None:
    """Write one HTML page: success curves over seeds, ending causes, stages, and where episodes fail."""
    with reserved_output():
        from rltask.view.report.page import write_report

        count = write_report(runs, out, episodes, device, force)
    console.print(f"Wrote {out}, of {count} run(s).")
