"""The task of a trajectory, and what an environment's task needs to record or replay it.

No file that a trajectory names is ever opened. Asset files come from the user's own copy of the task.
"""

import os
from pathlib import Path
from typing import Any

from rltask.assets.builtin import GRIPPER
from rltask.declaration.components import COMPONENT_KEYS
from rltask.declaration.documents import Place, Table, from_python
from rltask.declaration.fingerprint import first_difference, identity
from rltask.declaration.loader import load_deployment
from rltask.env import registry
from rltask.env.task import DeclaredTask, require_user_terms
from rltask.errors import UserError
from rltask.runs.selection import select

FILE_KEYS = ("fpath", "urdf_path", "texture_paths")
FIXED_GOALS = "A replay restores only the goal that an episode starts with, so this task cannot be recorded."


def recorded_task(
    data: dict[str, Any], user_terms: list[str], path: Path, own: str | os.PathLike[str] | None
) -> DeclaredTask:
    require_user_terms(user_terms, f"The trajectory {path}")
    document, files = _document(data, None, path)
    if own is None and not files:
        return registry.read_task(document)
    if own is None and data.get("id") not in registry.ids():
        raise UserError(
            f"The task of {path} uses asset files ({', '.join(files)}), and a trajectory may not open other files. "
            "Name your own copy of the task with --task FILE_OR_RUN."
        )
    task = select(own or data["id"]).task.declared("replayed")
    return DeclaredTask(load_deployment(_with_files_of(task, data, path), task.terms), task.terms)


def require_fixed_goals(task: DeclaredTask) -> None:
    changing = [f"the command '{name}'" for name in task.deployment.env.commands]
    for name, event in task.deployment.env.events.items():
        if event.mode == "interval" and hasattr(task.terms.find("event", event.func).target, "sets_target"):
            changing.append(f"the interval event '{name}'")
    if changing:
        raise UserError(f"In {task.id}, {changing[0]} changes a goal during an episode. {FIXED_GOALS}")


def require_same_task(data: dict[str, Any], task: DeclaredTask, path: Path) -> None:
    # Loading it fills in the defaults of keys that are newer than the file.
    recorded = load_deployment(_with_files_of(task, data, path), task.terms)
    if difference := first_difference(identity(recorded.resolved()), identity(task.portable)):
        raise UserError(f"{path} was recorded in another task than this {task.id}. First difference: {difference}.")


def _with_files_of(task: DeclaredTask, data: dict[str, Any], path: Path) -> Table:
    if data.get("id") != task.id:
        raise UserError(f"{path} was recorded in another task: {data.get('id')!r}, not {task.id!r}.")
    document, files = _document(data, task.deployment.resolved(), path)
    if files:
        raise UserError(f"{path} was recorded in another task than this {task.id}, with the file {files[0]}.")
    return document


def _document(data: dict[str, Any], own: Any, path: Path) -> tuple[Table, list[str]]:
    """The task file with each file replaced by the one of that name and place in ``own``, and the files left."""
    if data.keys() & COMPONENT_KEYS:
        raise UserError(f"{path} is damaged: its task names a component file.")
    document, files = from_python(data, Place(f"{path} (its task)")), []

    def visit(node: Any, mine: Any) -> None:
        mine = dict(enumerate(mine)) if isinstance(mine, list) else mine if isinstance(mine, dict) else {}
        for key, value in list(node.items() if isinstance(node, dict) else enumerate(node)):
            if key in FILE_KEYS and value not in (None, GRIPPER):
                if key in mine and Path(str(mine[key])).name == Path(str(value)).name:
                    node[key] = mine[key]
                else:
                    files.append(repr(Path(str(value)).name))
            elif isinstance(value, dict | list):
                visit(value, mine.get(key))

    visit(document, own)
    return document, files
