"""What a command's TASK or RUN argument stands for."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rltask.declaration.agent import AGENT_PREFIX, Agent, is_agent_document, load_agent, refuse_foreign_agent
from rltask.declaration.documents import Place, Table, is_file, locate, read_document
from rltask.declaration.paths import no_such_file
from rltask.errors import DeclarationError, Problem, UserError, suggest
from rltask.tasks import registry
from rltask.tasks.task import SUFFIXES, DeclaredTask, Task
from rltask.workflows.run_folder import RunFolder


@dataclass(frozen=True)
class Selection:
    task: Task
    agent: Agent
    run: RunFolder | None = None
    checkpoint: Path | None = None

    def register(self) -> None:
        if isinstance(self.task, DeclaredTask):
            registry.register(self.task)


def select(source: str | os.PathLike[str], overrides: Sequence[str] = ()) -> Selection:
    """``source`` is a task id, a deployment file, an agent file, a run folder or a checkpoint in one."""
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
        raise UserError(f"{path} is a folder without run.json. Name a run folder, a deployment file or an agent file.")
    document = read_document(path)
    if is_agent_document(document):
        refuse_foreign_agent(document)
        return _pair(lambda: _task_named_by(document, of_task), lambda _: load_agent(document, of_agent))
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
    _check_groups(task, agent)
    return Selection(task, agent)


def _own_agent(task: Task | None, overrides: Sequence[str]) -> Agent:
    return task.agent(overrides) if task else load_agent(Table(Place("the default agent")), overrides)


def _task_named_by(agent: Table, overrides: Sequence[str]) -> Task:
    named = agent.get("deployment")
    message = "expected the path of a deployment file, relative to this file, or a task id."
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


def _check_groups(task: Task, agent: Agent) -> None:
    if isinstance(task, DeclaredTask):
        groups = sorted({"policy", *(term.group for term in task.deployment.env.observations.values())})
        for network, names in (agent.obs_groups or {}).items():
            if unknown := [name for name in names if name not in groups]:
                raise UserError(
                    f"obs_groups.{network}: {task.id} has no group '{unknown[0]}'. {suggest(unknown[0], groups)}"
                )


def _names_a_file(path: Path) -> bool:
    is_id = str(path) in registry.ids()
    return path.is_file() or (path.exists() and not is_id) or path.suffix in (*SUFFIXES, ".pt")
