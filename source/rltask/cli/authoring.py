"""Help while writing a task."""

import typer

app = typer.Typer()
