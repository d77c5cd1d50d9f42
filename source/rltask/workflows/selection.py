"""What a command's TASK or RUN argument stands for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rltask.declaration.agent import AGENT_PREFIX, Agent, is_agent_document, load_agent
from rltask.declaration.documents import locate, read_document
from rltask.errors import DeclarationError, Problem, UserError
from rltask.tasks import registry
from rltask.tasks.task import DeclaredTask, Task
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
        task = registry.find(str(source), of_task)
        return Selection(task, task.agent(of_agent))
    if path.is_dir():
        raise UserError(f"{path} is a folder without run.json. Name a run folder, a deployment file or an agent file.")
    document = read_document(path)
    problems: list[Problem] = []
    agent = task = None
    named = document.get("deployment") if is_agent_document(document) else str(path.absolute())
    try:
        if isinstance(named, str) and (path.parent / named).is_file():
            task = registry.read_task(path.parent / named if is_agent_document(document) else path, of_task)
        elif isinstance(named, str) and not _names_a_file(Path(named)):
            task = registry.find(named, of_task)
        elif "trainer" not in document:
            message = "expected the path of a deployment file, relative to this file, or a task id."
            problems.append(locate(document, ["deployment"], message))
    except DeclarationError as error:
        problems += error.problems
    try:
        agent = load_agent(document, of_agent) if is_agent_document(document) else task and task.agent(of_agent)
    except DeclarationError as error:
        problems += error.problems
    if task is None or agent is None:
        raise DeclarationError(problems)
    return Selection(task, agent)


def _names_a_file(path: Path) -> bool:
    is_id = str(path) in registry.ids()
    return path.is_file() or (path.exists() and not is_id) or path.suffix in (*registry.SUFFIXES, ".pt")
