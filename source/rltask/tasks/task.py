"""A task that can be run: declared in a file, or written in Python."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium as gym

from rltask.declaration.agent import Agent, load_agent
from rltask.declaration.deployment import Deployment
from rltask.declaration.documents import Place, Table, from_python, locate, read_document
from rltask.declaration.terms import Term, nested
from rltask.errors import DeclarationError, UserError
from rltask.mdp.table import HOW_TO_ADD, TermTable

logger = logging.getLogger(__name__)

SUFFIXES = (".yaml", ".yml", ".json")


@dataclass
class DeclaredTask:
    deployment: Deployment
    terms: TermTable = field(repr=False)
    file: Path | None = None

    @property
    def id(self) -> str:
        return self.deployment.id

    @property
    def portable(self) -> dict[str, Any]:
        """Plain data from which another process loads this task: the resolved deployment."""
        return self.deployment.resolved()

    @property
    def user_terms(self) -> list[str]:
        """The names that a user's module has to supply."""
        names = (term.func for term in nested(self.deployment) if isinstance(term, Term) and term.func)
        return sorted({name for name in names if self.terms.is_users(name)})

    def env_cfg(self, device: str | None = None) -> Any:
        """A new configuration. ``device`` also decides the default number of rows."""
        from rltask.assembly.env_cfg import env_cfg
        from rltask.simulation.machine import resolve_device

        update = {} if device is None else {"device": resolve_device(device)}
        return env_cfg(self.deployment.model_copy(update=update), self.terms)

    def agent(self, overrides: Sequence[str] = ()) -> Agent:
        """From ``agents/ppo.yaml`` beside the deployment if that names it, and otherwise the defaults."""
        groups = observation_groups(self)
        if self.file is not None and (path := self.file.parent / "agents" / "ppo.yaml").is_file():
            document = read_document(path)
            named = document.get("deployment")
            if not isinstance(named, str) or (named.endswith(SUFFIXES) and not (path.parent / named).is_file()):
                message = f"expected the deployment's path from this file, such as ../{self.file.name}, or a task id."
                # A file for another trainer has a message of its own.
                load_agent(document)
                raise DeclarationError([locate(document, ["deployment"], message)])
            if named == self.id or (path.parent / named).resolve() == self.file.resolve():
                return load_agent(document, overrides, groups)
            if not named.endswith(SUFFIXES):
                # A path to another file is deliberate. An id goes stale when the task is renamed.
                logger.warning("%s is for %r, so %s has the default agent.", path, named, self.id)
        return load_agent(Table(Place("the default agent")), overrides, groups)


@dataclass
class PythonTask:
    """A task that is in Gym's registry with Isaac Lab's entry points."""

    id: str

    @property
    def portable(self) -> str:
        """Plain data from which another process loads this task: its id."""
        return self.id

    def env_cfg(self, device: str | None = None) -> Any:
        from isaaclab_tasks.utils.hydra import collect_presets, resolve_presets
        from isaaclab_tasks.utils.parse_cfg import load_cfg_from_registry

        from rltask.simulation.machine import resolve_device

        cfg: Any = load_cfg_from_registry(self.id, "env_cfg_entry_point")
        has_physx = any("physx" in choices for choices in collect_presets(cfg).values())
        cfg = resolve_presets(cfg, ["physx"] if has_physx else [])
        cfg.sim.device = resolve_device(device)
        return cfg

    def agent(self, overrides: Sequence[str] = ()) -> Agent:
        place = Place(f"the agent of {self.id}")
        if "rsl_rl_cfg_entry_point" not in gym.spec(self.id).kwargs:
            return load_agent(Table(place), overrides)
        from isaaclab_rl.rsl_rl import check_rsl_rl_version, handle_deprecated_rsl_rl_cfg
        from isaaclab_tasks.utils.hydra import resolve_presets
        from isaaclab_tasks.utils.parse_cfg import load_cfg_from_registry

        cfg: Any = resolve_presets(load_cfg_from_registry(self.id, "rsl_rl_cfg_entry_point"))
        current: Any = handle_deprecated_rsl_rl_cfg(cfg, check_rsl_rl_version())
        settings = _stated(current.to_dict())
        settings = {key: value for key, value in settings.items() if key in Agent.model_fields and key != "device"}
        try:
            load_agent(from_python(settings, place))
        except DeclarationError as error:
            raise UserError(
                f"{error}\nThese settings need Isaac Lab's own script: isaaclab train --task {self.id}"
            ) from None
        return load_agent(from_python({"clip_actions": None} | settings, place), overrides)


def _stated(settings: dict[str, Any]) -> dict[str, Any]:
    """Without what Isaac Lab's configuration leaves missing, empty or switched off by default."""
    return {
        key: _stated(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if value not in (None, {})
        and type(value).__name__ != "_MISSING_TYPE"
        and (key, value) != ("share_cnn_encoders", False)
    }


Task = DeclaredTask | PythonTask


def observation_groups(task: Task | None) -> list[str] | None:
    """None where only a running environment knows them."""
    return task.deployment.env.observation_groups if isinstance(task, DeclaredTask) else None


def require_user_terms(names: Sequence[str], owner: str) -> None:
    """Refuse something saved whose own terms are not loaded, even where a built-in has the same name."""
    terms = TermTable()
    if missing := [name for name in names if not terms.is_users(name)]:
        raise UserError(f"{owner} uses terms that are not loaded: {', '.join(missing)}. {HOW_TO_ADD}")
