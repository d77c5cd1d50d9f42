"""The task of a trajectory, and what an environment's task needs to record or replay it.

No file that a trajectory names is ever opened. Its assets are those that it holds, or those of the user's own task.
"""

import os
from pathlib import Path
from typing import Any

from rltask.assets.cache import cache_folder, fill_once
from rltask.assets.packing import pack
from rltask.declaration.components import COMPONENT_KEYS
from rltask.declaration.documents import Place, Table, from_python
from rltask.declaration.fingerprint import first_difference, identity
from rltask.declaration.loader import load_deployment
from rltask.declaration.paths import asset_paths, with_assets
from rltask.env import registry
from rltask.env.task import DeclaredTask, require_user_terms
from rltask.errors import UserError
from rltask.files import write_tree
from rltask.runs.selection import select

FIXED_GOALS = "A replay restores only the goal that an episode starts with, so this task cannot be recorded."


def unpacked(data: dict[str, Any], files: dict[str, bytes], path: Path) -> dict[str, Any]:
    """The recorded task with the files that the trajectory holds, which are put in the cache."""
    contents = (part for name, content in sorted(files.items()) for part in (name.encode(), content))
    folder = fill_once(cache_folder([b"trajectory", *contents]), lambda out: write_tree(out, files))
    try:
        for name in asset_paths(data).values():
            pack(folder / name, inside=folder)
    except (UserError, OSError) as error:
        raise UserError(f"{path} is damaged: {error}.") from None
    return with_assets(data, lambda _, name: str(folder / name))


def recorded_task(trajectory: Any, own: str | os.PathLike[str] | None) -> DeclaredTask:
    data, path = trajectory.deployment, trajectory.path
    require_user_terms(trajectory.user_terms, f"The trajectory {path}")
    if own is None and (trajectory.has_assets or not asset_paths(data)):
        return registry.read_task(_document(trajectory, None))
    if own is None and data.get("id") not in registry.ids():
        files = ", ".join(repr(Path(name).name) for name in asset_paths(data).values())
        raise UserError(
            f"The task of {path} uses asset files that it does not hold ({files}), and a trajectory may not open "
            "other files. Name your own copy of the task with --task FILE_OR_RUN."
        )
    task = select(own or data["id"]).task.declared("replayed")
    return DeclaredTask(load_deployment(_document(trajectory, task), task.terms), task.terms)


def require_recordable(task: DeclaredTask) -> None:
    require_fixed_goals(task)
    for name, event in task.deployment.env.events.items():
        if what := task.terms.find("event", event.func).unrecorded_change(task.deployment.physics):
            raise UserError(f"The event '{name}' changes {what}, which a replay cannot restore. Record without it.")


def require_fixed_goals(task: DeclaredTask) -> None:
    changing = [f"the command '{name}'" for name in task.deployment.env.commands]
    for name, event in task.deployment.env.events.items():
        if event.mode == "interval" and hasattr(task.terms.find("event", event.func).target, "sets_target"):
            changing.append(f"the interval event '{name}'")
    if changing:
        raise UserError(f"In {task.id}, {changing[0]} changes a goal during an episode. {FIXED_GOALS}")


def require_same_task(trajectory: Any, task: DeclaredTask) -> None:
    # Loading it fills in the defaults of keys that are newer than the file.
    recorded = load_deployment(_document(trajectory, task), task.terms)
    if difference := first_difference(identity(recorded.resolved()), identity(task.portable)):
        raise UserError(
            f"{trajectory.path} was recorded in another task than this {task.id}. First difference: {difference}."
        )


def _document(trajectory: Any, own: DeclaredTask | None) -> Table:
    """The recorded task with its own files, or else with those of the same name and place in the user's task."""
    data, path = trajectory.deployment, trajectory.path
    if data.keys() & COMPONENT_KEYS:
        raise UserError(f"{path} is damaged: its task names a component file.")
    if own and data.get("id") != own.id:
        raise UserError(f"{path} was recorded in another task: {data.get('id')!r}, not {own.id!r}.")
    if trajectory.has_assets:
        data = unpacked(data, trajectory.assets(), path)
    mine = asset_paths(own.portable) if own else {}

    def choose(place: tuple[Any, ...], name: str) -> str:
        key = (lambda file: pack(Path(file)).digest) if trajectory.has_assets else (lambda file: Path(file).name)
        if own and (place not in mine or key(mine[place]) != key(name)):
            raise UserError(
                f"{path} was recorded in another task than this {own.id}, with another file {Path(name).name!r}."
            )
        return mine.get(place, name)

    return from_python(with_assets(data, choose), Place(f"{path} (its task)"))
