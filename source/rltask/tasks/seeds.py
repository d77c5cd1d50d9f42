"""Which seed a training takes."""

from rltask.assembly.runner import DEFAULT_SEED
from rltask.declaration.agent import Agent
from rltask.tasks.task import DeclaredTask, Task


def training_seed(task: Task, agent: Agent, chosen: int | None = None) -> int:
    """The command's, or else the agent file's, the deployment's or the default."""
    declared = task.deployment.seed if isinstance(task, DeclaredTask) else None
    return next(seed for seed in (chosen, agent.seed, declared, DEFAULT_SEED) if seed is not None)
