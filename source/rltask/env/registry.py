"""Which task each Gym id stands for, in this process."""

import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium as gym
from pydantic import TypeAdapter, ValidationError

from rltask.declaration.documents import Place, Table, from_python, read_document
from rltask.declaration.fields import Identifier
from rltask.declaration.fingerprint import first_difference, identity
from rltask.declaration.loader import load_deployment
from rltask.declaration.terms import Term, nested
from rltask.env import gym_ids
from rltask.env.python_task import PythonTask
from rltask.env.task import SUFFIXES, DeclaredTask, Task
from rltask.errors import UserError, suggest
from rltask.mdp.table import TermTable
from rltask.mdp.user_modules import ModuleSource
from rltask.simulation.protocol import Env

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[1]
CONFIG = _PACKAGE / "config" if (_PACKAGE / "config").is_dir() else _PACKAGE.parents[1] / "config"
"""The shipped files: inside the package in a wheel, and at the top of a checkout."""

Source = str | os.PathLike[str] | Mapping[str, Any]

defaults: dict[str, Path] = {}
"""Shipped tasks and those on ``RLTASK_PATH``. Each is read in full only when it is used."""
_explicit: dict[str, DeclaredTask] = {}


def read_task(source: Source, overrides: Sequence[str] = (), modules: Iterable[ModuleSource] = ()) -> DeclaredTask:
    """Check a task file, without registering it."""
    terms = TermTable(modules)
    if isinstance(source, Mapping):
        document = source if isinstance(source, Table) else from_python(source, Place("the mapping"))
        return DeclaredTask(load_deployment(document, terms, overrides), terms)
    return DeclaredTask(load_deployment(read_document(Path(source)), terms, overrides), terms, Path(source).absolute())


def register(task: DeclaredTask) -> None:
    """An explicit load. It replaces a default, and must agree with an earlier explicit load."""
    earlier = _explicit.get(task.id)
    if earlier and (difference := first_difference(_identity(earlier), _identity(task))):
        raise UserError(
            f"'{task.id}' is already registered as a different task. First difference: {difference}. "
            "Give one of them another id."
        )
    gym_ids.register(task.id)
    # The latest load's run-time defaults hold. A mapping has no file, beside which the agent's is found.
    _explicit[task.id] = replace(task, file=task.file or (earlier.file if earlier else None))


def find(task_id: str, overrides: Sequence[str] = ()) -> Task:
    """The task with this id. Overrides apply to a copy, which is not registered."""
    if task_id in _explicit:
        task = _explicit[task_id]
        if not overrides:
            return task
        document = from_python(task.deployment.resolved(), Place(task_id))
        return DeclaredTask(load_deployment(document, task.terms, overrides), task.terms, task.file)
    if task_id in defaults:
        return read_task(defaults[task_id], overrides)
    if task_id not in gym.registry:
        gym_ids.import_python_tasks()
    if task_id not in gym.registry or "env_cfg_entry_point" not in gym.registry[task_id].kwargs:
        raise UserError(f"'{task_id}' is not a file, a run folder or a task id. {suggest(task_id, ids())}")
    if overrides:
        raise UserError(
            f"{task_id} is written in Python, so only `agent.` overrides apply to it, not '{overrides[0]}'."
        )
    return PythonTask(task_id)


def task_of(env: Env) -> DeclaredTask:
    """The task that a running environment was built from."""
    if not hasattr(env, "layout"):
        raise UserError(f"This needs a declared task, and {type(env).__name__} is written in Python.")
    data = json.loads(env.cfg.deployment)
    # An explicit load knows the modules that were given to config_to_cfg.
    terms = _explicit[data["id"]].terms if data["id"] in _explicit else TermTable()
    return DeclaredTask(load_deployment(from_python(data, Place(data["id"])), terms), terms)


def ids() -> list[str]:
    return list(dict.fromkeys([*defaults, *_explicit, gym_ids.BASELINE]))


def register_defaults() -> None:
    """Never raises for a file, since Isaac Lab imports this for every task of every package."""
    gym_ids.register(gym_ids.BASELINE, "rltask.env.baseline.env:make")
    own = [Path(entry).expanduser() for entry in os.environ.get("RLTASK_PATH", "").split(os.pathsep) if entry]
    shipped = sorted(CONFIG.glob("tasks/*/*.yaml"))
    for path in (*shipped, *(file for entry in own for file in _files(entry))):
        try:
            if (task_id := read_document(path).get("id")) is None:
                continue
            TypeAdapter(Identifier).validate_python(task_id)
            if defaults.get(task_id, path) not in (path, *shipped):
                raise UserError(f"{defaults[task_id]} already has the id '{task_id}'.")
            gym_ids.register(task_id)
            defaults[task_id] = path
        except (UserError, ValidationError) as error:
            reason = "its id is not valid." if isinstance(error, ValidationError) else error
            logger.warning("rltask skips %s: %s", path, reason)


def _identity(task: DeclaredTask) -> dict[str, Any]:
    """The declaration, and whose code each of the user's term names stands for."""
    sources, own = {}, task.user_terms
    for term in nested(task.deployment):
        if isinstance(term, Term) and term.func in own and (kind := term.kind_of(dict(term))):
            target = task.terms.find(kind, term.func).target
            module = getattr(sys.modules.get(target.__module__), "__file__", target.__module__)
            sources[term.func] = f"{target.__qualname__} in {module}"
    return identity(task.portable) | {"terms": sources}


def _files(entry: Path) -> Iterator[Path]:
    if not entry.is_dir():
        yield entry.absolute()
    for folder, folders, names in entry.absolute().walk():
        # A run folder holds a copy of its task, which is not a second task.
        is_run = "run.json" in names
        folders[:] = [] if is_run else sorted(name for name in folders if not name.startswith("."))
        yield from (folder / name for name in sorted(names) if name.endswith(SUFFIXES) and not is_run)
