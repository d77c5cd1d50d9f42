"""Gathers the commands, and turns a user's mistake into a message."""

import gc
import logging
import os
import sys

import typer

from rltask.cli import (
    authoring,
    bench,
    check,
    evaluate,
    export,
    inspection,
    listing,
    record,
    render,
    replay,
    report,
    train,
    view,
)
from rltask.errors import DeclarationError, WorkerError
from rltask.mdp.user_modules import users_mistake

app = typer.Typer(
    help="Robot manipulation tasks for reinforcement learning, from one YAML file.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(listing.list_tasks)
app.command("check")(check.check)
app.command("inspect")(inspection.inspect)
app.command("train")(train.train)
app.command("eval")(evaluate.evaluate)
app.command("record")(record.record)
app.command("replay")(replay.replay)
app.command("render")(render.render)
app.command("view")(view.view)
app.command("report")(report.report)
app.command("export")(export.export)
app.command("bench")(bench.bench)
app.add_typer(authoring.app)


def main() -> None:
    """Exits with 2 for a mistake in the input, 1 for any other failure, and 130 when interrupted."""
    # Start-up makes millions of long-lived objects, and the default threshold scans them again and again.
    gc.set_threshold(200_000, 50, 100)
    # Threads that spin while they wait take the cores from each other on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    logger = logging.getLogger("rltask")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        app()
    except Exception as error:
        mistake = users_mistake(error)
        if os.environ.get("RLTASK_VERBOSE") or not (mistake or isinstance(error, OSError | WorkerError)):
            raise
        lines = [mistake or str(error), *getattr(error, "__notes__", ())]
        if isinstance(error, DeclarationError):
            lines.append(f"{len(error.problems)} problem(s).")
        else:
            lines[0] = f"Error: {lines[0]}"
        print(*lines, sep="\n", file=sys.stderr)
        sys.exit(2 if mistake or isinstance(error, FileNotFoundError | NotADirectoryError | PermissionError) else 1)
