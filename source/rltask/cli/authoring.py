"""``rltask new``, ``rltask schema`` and ``rltask terms``."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from rltask.authoring import reference
from rltask.cli.options import AsJson, Terms, console, print_json, reserved_output
from rltask.errors import UserError, suggest
from rltask.files import write_atomically
from rltask.mdp.isaaclab_facts import PREFIX
from rltask.mdp.table import TermTable

app = typer.Typer()


@app.command("new")
def new(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where the task goes: a new or empty folder.")],
    source: Annotated[
        str, typer.Option("--from", metavar="TASK", help="The task to start from: an id or a file.")
    ] = "RLTask-PushCube-v1",
    task_id: Annotated[str | None, typer.Option("--id", help="The new id. Default: from the folder's name.")] = None,
    _terms: Terms = None,
) -> None:
    """Start a task as a copy of another, with its components, an agent file and the schema for editors."""
    from rltask.authoring.scaffold import create_task

    files = create_task(folder, source, task_id)
    for file in files:
        console.print(f"Wrote {file}")
    deployment = shlex.quote(str(files[0]))
    console.print(f"Next:\n  rltask check {deployment} --sim\n  rltask train {deployment}")


@app.command("schema")
def schema(
    out: Annotated[Path | None, typer.Option("--out", metavar="FILE", help="Write here instead of printing.")] = None,
    _terms: Terms = None,
) -> None:
    """Print the JSON Schema of task files, components and agent files, with every term's parameters."""
    from rltask.authoring.schema import json_schema

    with reserved_output():
        data = json_schema(TermTable())
    if out is None:
        return print_json(data)
    if out.suffix != ".json" or not out.parent.is_dir() or out.is_dir():
        raise UserError(f"--out takes a .json file in a folder that exists, not {out}.")
    if (is_schema := out.exists()) and b"//json-schema.org/" not in out.read_bytes()[:100]:
        raise UserError(f"{out} exists and is not a schema. Choose another --out.")
    return write_atomically(out, json.dumps(data), force=is_schema)


@app.command("terms")
def terms(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="One term, to show with its parameters.")] = None,
    kind: Annotated[str | None, typer.Option("--kind", help=f"Only these: {', '.join(reference.SECTIONS)}.")] = None,
    isaaclab: Annotated[bool, typer.Option("--isaaclab", help="Isaac Lab's terms too.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the reference page.")] = False,
    as_json: AsJson = False,
    _terms: Terms = None,
) -> None:
    """List the terms that a file can name, with their parameters."""
    if markdown:
        if name or kind or isaaclab or as_json or _terms:
            raise UserError("--markdown prints the whole reference page, and takes nothing else.")
        return print(reference.as_markdown(), end="")
    if kind is not None and kind not in reference.SECTIONS:
        raise UserError(f"'{kind}' is not a kind of term. {suggest(kind, reference.SECTIONS)}")
    with reserved_output():
        table, with_isaaclab = TermTable(), isaaclab or (name or "").startswith(PREFIX)
        specs = [spec for each in ([kind] if kind else reference.SECTIONS) for spec in table.specs(each, with_isaaclab)]
    if name is not None:
        known = dict.fromkeys(spec.name for spec in specs)
        if name not in known:
            raise UserError(f"There is no usable term '{name}'. {suggest(name, known)}")
        specs = [spec for spec in specs if spec.name == name]
    if as_json:
        return print_json({"terms": [reference.describe(spec) for spec in specs]})
    console.print("\n\n".join(map(reference.as_text, specs)))
    if name is None and not isaaclab:
        console.print(f"\nAdd --isaaclab for Isaac Lab's own terms, which a file names as {PREFIX}NAME.")
    return None
