"""The task of a trajectory or of a running environment, and whether the two are the same."""

import json
import os
from pathlib import Path
from typing import Any

from rltask.assets.builtin import GRIPPER
from rltask.declaration.components import COMPONENT_KEYS
from rltask.declaration.deployment import RUN_TIME_KEYS, Deployment, first_difference
from rltask.declaration.documents import Place, from_python
from rltask.declaration.loader import load_deployment
from rltask.declaration.terms import nested
from rltask.errors import UserError
from rltask.mdp.table import TermTable
from rltask.tasks import registry
from rltask.tasks.task import DeclaredTask, require_user_terms
from rltask.workflows.selection import select

FILE_KEYS = ("fpath", "urdf_path", "texture_paths")


def recorded_task(
    data: dict[str, Any], user_terms: list[str], path: Path, own: str | os.PathLike[str] | None
) -> DeclaredTask:
    """No file that a trajectory names is ever opened. Asset files come from the user's own copy of the task."""
    document = from_python(data, Place(f"{path} (its deployment)"))
    if document.keys() & COMPONENT_KEYS:
        raise UserError(f"{path} is damaged: its deployment names a component file.")
    require_user_terms(user_terms, f"The trajectory {path}")
    files = [node[key] for node in nested(document) if isinstance(node, dict) for key in FILE_KEYS if node.get(key)]
    files = [str(file) for file in files if file != GRIPPER]
    if own is None and not files:
        return registry.read_task(document)
    if own is None and data.get("id") not in registry.ids():
        raise UserError(
            f"The task of {path} uses asset files ({', '.join(files)}), and a trajectory may not open other files. "
            "Name your own copy of the task with --task FILE_OR_RUN."
        )
    task = select(own or data["id"]).task
    if not isinstance(task, DeclaredTask):
        raise UserError(f"{task.id} is written in Python, so {path} cannot be a recording of it.")
    require_same_task(data, task.deployment, path)
    return task


def task_of(env: Any) -> DeclaredTask:
    if not hasattr(env, "listeners"):
        raise UserError(f"Recording and replay need a declared task, and {type(env).__name__} is written in Python.")
    data = json.loads(env.cfg.deployment)
    # A registered task knows the modules that were given to config_to_cfg.
    known = registry.find(data["id"]) if data["id"] in registry.ids() else None
    terms = known.terms if isinstance(known, DeclaredTask) else TermTable()
    return DeclaredTask(load_deployment(from_python(data, Place(data["id"])), terms), terms)


def require_same_task(recorded: dict[str, Any], deployment: Deployment, path: Path) -> None:
    ours, theirs = _comparable(deployment.resolved()), _comparable(from_python(recorded, Place(str(path))))
    for key in RUN_TIME_KEYS:
        ours.pop(key, None), theirs.pop(key, None)  # pyright: ignore[reportUnusedExpression]
    if difference := first_difference(theirs, ours):
        raise UserError(f"{path} was recorded in another task than {deployment.id}. First difference: {difference}.")


def _comparable(value: Any, key: str = "") -> Any:
    """With files by their name alone, so that a task may move, and with the order that gives actions their meaning."""
    if isinstance(value, dict):
        order = {"order": list(value)} if key == "actions" else {}
        return {name: _comparable(item, name) for name, item in value.items()} | {f"({k})": v for k, v in order.items()}
    if isinstance(value, list):
        return [_comparable(item, key) for item in value]
    return Path(value).name if key in FILE_KEYS and isinstance(value, str) else value
