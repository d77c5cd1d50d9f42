"""What a command's TASK or RUN argument stands for."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rltask.declaration.agent import AGENT_PREFIX, Agent, is_agent_document, load_agent, refuse_foreign_agent
from rltask.declaration.documents import Place, Table, is_file, locate, read_document
from rltask.declaration.paths import no_such_file
from rltask.env import registry
from rltask.env.task import SUFFIXES, Task
from rltask.errors import DeclarationError, Problem, UserError
from rltask.runs.overrides import refuse_training_only, sets
from rltask.runs.run_folder import RunFolder, RunInfo

PolicyChoice = str | os.PathLike[str] | Callable[..., Any] | None
"""A built-in policy's name, an ONNX or TorchScript file, a function, or None for the run's checkpoint."""
BUILTIN_POLICIES = ("zero", "random", "demonstration")
PRETRAINED = registry.CONFIG / "pretrained"
"""Holds ``ID.onnx`` for each shipped task."""
POLICY_SUFFIXES = (".onnx", ".pt", ".pth", ".jit", ".ts")


@dataclass(frozen=True)
class Selection:
    task: Task
    agent: Agent
    run: RunFolder | None = None
    checkpoint: Path | None = None
    repeats: RunInfo | None = None
    """The run whose agent file was named, which a training repeats with the same environments and workers."""
    agent_folder: Path | None = None
    """That run's folder."""
    overrides: Sequence[str] = ()

    def evaluation_cfg(self, device: str | None, policy: PolicyChoice = None) -> Any:
        """An observation has noise only where an override asks for it, and no images for a policy that reads none."""
        terms = (
            self.task.declared("").deployment.env.observations
            if self.overrides and self.task.observation_groups
            else {}
        )
        noisy = [
            term.name or key for key, term in terms.items() if sets(self.overrides, f"env.observations.{key}.noise")
        ]
        cfg = self.task.evaluation_cfg(device, noisy)
        if hasattr(cfg, "images") and (policy in BUILTIN_POLICIES or (policy is None and self.checkpoint is None)):
            cfg.images = {}
        return cfg

    def policy_file(self, choice: str | os.PathLike[str]) -> Path:
        return PRETRAINED / f"{self.task.id}.onnx" if choice == "pretrained" else Path(choice)

    def policy_name(self, choice: PolicyChoice) -> str:
        """What will act. It raises before the simulator starts if nothing can, or if an override would be ignored."""
        refuse_training_only(self.overrides, choice, self.checkpoint is not None)
        if callable(choice):
            return getattr(choice, "__name__", type(choice).__name__)
        if choice == "demonstration" and not self.task.has_demonstration:
            raise UserError(f"{self.task.id} has no `demonstration`. Add one, or choose another --policy.")
        if choice == "pretrained":
            if not is_file(self.policy_file(choice)):
                raise UserError(f"No policy is shipped for {self.task.id}. Train one, and name its run folder.")
        elif choice is not None and choice not in BUILTIN_POLICIES:
            if Path(choice).suffix.lower() not in POLICY_SUFFIXES:
                raise UserError(
                    f"'{choice}' is not a policy. Valid: {', '.join(BUILTIN_POLICIES)}, pretrained, FILE.onnx, FILE.pt."
                )
            if not is_file(Path(choice)):
                raise UserError(f"There is no policy file {choice}. `rltask export` writes one.")
        if name := choice or (self.checkpoint.name if self.checkpoint else "task_program" * self.task.has_program):
            return os.fspath(name)
        found = f"{self.run.path} has no checkpoint yet" if self.run else f"{self.task.id} is not a run"
        others = "--policy demonstration" if self.task.has_demonstration else "--policy zero or --policy random"
        others = f"--policy pretrained, {others}" if is_file(self.policy_file("pretrained")) else others
        raise UserError(f"{found}. Name a trained run's folder, or use {others}.")


def select(source: str | os.PathLike[str], overrides: Sequence[str] = ()) -> Selection:
    """``source`` is a task id, a task file, an agent file, a run folder or a checkpoint in one."""
    if sets(overrides, "agent.deployment"):
        raise UserError("'agent.deployment=' would have no effect. Name that task file in place of this one.")
    return replace(_select(source, overrides), overrides=tuple(overrides))


def _select(source: str | os.PathLike[str], overrides: Sequence[str]) -> Selection:
    of_agent = [override for override in overrides if override.startswith(AGENT_PREFIX)]
    of_task = [override for override in overrides if override not in of_agent]
    path = Path(source)
    if RunFolder.is_run(path) or (path.suffix == ".pt" and path.is_file()):
        run = RunFolder(path if path.is_dir() else path.parent)
        return Selection(
            run.task(of_task), run.agent(of_agent), run, run.latest_checkpoint() if path.is_dir() else path
        )
    if not _names_a_file(path):
        return _pair(lambda: registry.find(str(source), of_task), lambda task: _own_agent(task, of_agent))
    if path.is_dir():
        raise UserError(f"{path} is a folder without run.json. Name a run folder, a task file or an agent file.")
    document = read_document(path)
    if is_agent_document(document):
        refuse_foreign_agent(document)
        selection = _pair(
            lambda: _task_named_by(document, of_task),
            lambda task: load_agent(
                document, of_agent, task and task.observation_groups, task.copying if task else "none"
            ),
        )
        is_of_run = path.name == "agent.yaml" and RunFolder.is_run(path.parent)
        has_num_envs = any(override.startswith("num_envs=") for override in of_task)
        repeats = RunFolder(path.parent).info if is_of_run and not has_num_envs else None
        return replace(selection, repeats=repeats, agent_folder=path.parent if is_of_run else None)
    return _pair(lambda: registry.read_task(path, of_task), lambda task: _own_agent(task, of_agent))


def _pair(read_task: Callable[[], Task], read_agent: Callable[[Task | None], Agent]) -> Selection:
    """Reads the agent even if the task has problems, so that one run reports those of both."""
    problems: list[Problem] = []
    task = None
    try:
        task = read_task()
    except DeclarationError as error:
        problems += error.problems
    try:
        agent = read_agent(task)
    except DeclarationError as error:
        raise DeclarationError(problems + error.problems) from None
    if task is None:
        raise DeclarationError(problems)
    return Selection(task, agent)


def _own_agent(task: Task | None, overrides: Sequence[str]) -> Agent:
    return task.agent(overrides) if task else load_agent(Table(Place("the default agent")), overrides)


def _task_named_by(agent: Table, overrides: Sequence[str]) -> Task:
    named = agent.get("deployment")
    message = "expected the path of a task file, relative to this file, or a task id."
    if isinstance(named, str):
        if is_file(path := Path(agent.place.file).parent / named):
            return registry.read_task(path, overrides)
        message = no_such_file(path)
        if Path(named).suffix not in SUFFIXES:
            try:
                return registry.find(named, overrides)
            except DeclarationError:
                raise
            except UserError as error:
                message = str(error)
    raise DeclarationError([locate(agent, ["deployment"], message)])


def _names_a_file(path: Path) -> bool:
    is_id = str(path) in registry.ids()
    return path.is_file() or (path.exists() and not is_id) or path.suffix in (*SUFFIXES, ".pt")
