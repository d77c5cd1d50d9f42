"""A task that can be run: declared in a file, or written in Python."""

import contextlib
import logging
import os
import traceback
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rltask.declaration.agent import Agent, Copying, load_agent
from rltask.declaration.blind_spots import unobserved
from rltask.declaration.deployment import Deployment
from rltask.declaration.documents import Place, Table, locate, read_document
from rltask.declaration.shape_sets import ShapeGroup
from rltask.declaration.terms import Term, nested
from rltask.env.python_task import PythonTask, RunDefaults
from rltask.errors import DeclarationError, UserError
from rltask.mdp.table import HOW_TO_ADD, TermTable
from rltask.mdp.user_modules import source_hash
from rltask.quiet import quiet
from rltask.simulation.workarounds import allow_running_without_cuda

logger = logging.getLogger(__name__)

USUAL_STEPS = 3
SUFFIXES = (".yaml", ".yml", ".json")


@dataclass
class DeclaredTask:
    deployment: Deployment
    terms: TermTable = field(repr=False)
    file: Path | None = None
    stored_fingerprint: str | None = None
    """That of a run from a release which computed it differently."""
    enhanced_determinism: bool | None = None
    """That of a recording, in place of the file's."""

    @property
    def id(self) -> str:
        return self.deployment.id

    @property
    def portable(self) -> dict[str, Any]:
        """Plain data from which another process loads this task: the resolved task."""
        return self.deployment.resolved()

    @property
    def fingerprint(self) -> str:
        return self.stored_fingerprint or self.deployment.fingerprint

    @property
    def run_defaults(self) -> RunDefaults:
        return RunDefaults(self.deployment.seed, self.deployment.device, self.deployment.num_envs)

    @property
    def observation_groups(self) -> list[str]:
        return self.deployment.env.observation_groups

    @property
    def has_program(self) -> bool:
        return self.deployment.task_program is not None

    @property
    def has_demonstration(self) -> bool:
        return self.deployment.demonstration is not None

    @property
    def has_teacher(self) -> bool:
        """Whether its policy sees images, and there is a state from which another can learn first."""
        return bool(self.deployment.env.images) and "critic" in self.observation_groups

    @property
    def copying(self) -> Copying:
        """Which defaults its demonstration needs. Errors add up over many steps, and a tight fit forgives none."""
        steps = self.deployment.demonstration or []
        if self.deployment.env.images and (steps or self.has_teacher):
            return "distilling"
        is_exacting = len(steps) > USUAL_STEPS or any(step.insert or step.hand_over for step in steps)
        return "exacting" if is_exacting else "usual" if steps else "none"

    @property
    def blind_spots(self) -> list[str]:
        """A warning for each thing that the demonstration goes by and the policy cannot see."""
        advice = "Add an observation of it, or remove `env.observations` to get all that are needed."
        return [
            f"The demonstration depends on {gap}, which the policy does not observe. {advice}"
            for gap in unobserved(self.deployment, self.terms)
        ]

    @property
    def unread_cameras(self) -> list[str]:
        """A note for each camera that is no observation."""
        read = {term.params["camera"] for term in self.deployment.env.images.values()}
        return [
            f"No observation reads the camera '{uid}', so it is only recorded and shown. To learn from it, add "
            f"`{{func: camera_image, params: {{camera: {uid}}}}}` under `env.observations`."
            for uid in self.deployment.cameras
            if uid not in read
        ]

    def shape_groups(self, default: ShapeGroup) -> dict[str, str]:
        """Which shapes a command uses of each object that has several, unless the task's ``shapes`` says."""
        group = self.deployment.shapes or default
        return {uid: group if entity.held_out else "all" for uid, entity in self.deployment.varied.items()}

    def warn_of_unused_shapes(self, default: ShapeGroup, num_envs: int) -> None:
        if num_envs < (count := self.shape_count(default)):
            logger.warning(
                "An environment keeps its shape, so only %d of the %d shapes are used here.", num_envs, count
            )

    def shape_count(self, default: ShapeGroup) -> int:
        """How many environments it takes to have each of those once."""
        group = self.deployment.shapes or default
        return max((len(entity.shape_group(group)) for entity in self.deployment.varied.values()), default=1)

    def declared(self, _purpose: str) -> "DeclaredTask":
        return self

    @property
    def user_terms(self) -> list[str]:
        """The names that a user's module has to supply."""
        names = (term.func for term in nested(self.deployment) if isinstance(term, Term) and term.func)
        return sorted({name for name in names if self.terms.is_users(name)})

    @property
    def term_hashes(self) -> dict[str, str]:
        """For each of the user's terms, a hash of the module that defines it."""
        return {name: source_hash(self.terms.users_module(name)) for name in self.user_terms}

    def env_cfg(self, device: str | None = None) -> Any:
        """A new configuration. ``device`` also decides the default number of environments."""
        from rltask.env.env_cfg import env_cfg
        from rltask.env.physics_cfg import isolate_envs
        from rltask.simulation.machine import resolve_device

        update = {} if device is None else {"device": resolve_device(device)}
        cfg = env_cfg(self.deployment.model_copy(update=update), self.terms)
        if self.enhanced_determinism is not None:
            isolate_envs(cfg.sim.physics, self.enhanced_determinism)
        return cfg

    def evaluation_cfg(self, device: str | None, noisy_entries: Collection[str] = ()) -> Any:
        """Without the curriculum, and with noise only on these entries of the observation."""
        with quiet():
            cfg = self.env_cfg(device or "auto")
        cfg.evaluation_mode(noisy_entries)
        return cfg

    def make_env(self, cfg: Any, _stack: contextlib.ExitStack) -> Any:
        from rltask.env.task_env import TaskEnv

        try:
            return TaskEnv(cfg)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            origin = traceback.extract_tb(error.__traceback__)[-1].filename
            if isinstance(error, UserError) or f"{os.sep}isaaclab" not in origin:
                raise
            raise UserError(f"Isaac Lab cannot build {self.id}: {error}") from error

    def agent(self, overrides: Sequence[str] = ()) -> Agent:
        """From ``agents/ppo.yaml`` beside the task file if that names it, and otherwise the defaults."""
        groups, copying = self.observation_groups, self.copying
        if self.file is not None and (path := self.file.parent / "agents" / "ppo.yaml").is_file():
            document = read_document(path)
            named = document.get("deployment")
            if not isinstance(named, str) or (named.endswith(SUFFIXES) and not (path.parent / named).is_file()):
                message = f"expected the task file's path from this file, such as ../{self.file.name}, or a task id."
                # A file for another trainer has a message of its own.
                load_agent(document)
                raise DeclarationError([locate(document, ["deployment"], message)])
            if named == self.id or (path.parent / named).resolve() == self.file.resolve():
                return load_agent(document, overrides, groups, copying)
            if not self.has_program:
                logger.warning("%s is for %r, so %s has the default agent.", path, named, self.id)
        return load_agent(Table(Place("the default agent")), overrides, groups, copying)


Task = DeclaredTask | PythonTask


@contextlib.contextmanager
def open_env(task: Task, cfg: Any, num_envs: int, seed: int) -> Iterator[Any]:
    """The environment of a configuration from ``task.env_cfg``, started quietly and closed when the block ends."""
    with contextlib.ExitStack() as stack:
        with quiet():
            from rltask.env.run_options import checked_num_envs

            cfg.scene.num_envs, cfg.seed = checked_num_envs(num_envs), seed
            allow_running_without_cuda()
            env = task.make_env(cfg, stack)
        try:
            yield env
        finally:
            with quiet():
                env.close()


def require_user_terms(names: Sequence[str], owner: str) -> None:
    """Refuse something saved whose own terms are not loaded, even where a built-in has the same name."""
    terms = TermTable()
    if missing := [name for name in names if not terms.is_users(name)]:
        raise UserError(f"{owner} uses terms that are not loaded: {', '.join(missing)}. {HOW_TO_ADD}")
