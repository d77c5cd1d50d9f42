"""A task program's own acceptance, which takes no part in the environment's outcome."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rltask.assembly.terms import TermAssembler
from rltask.managers.conditions import ConditionManager
from rltask.managers.events import to_device
from rltask.outcome.episodes import Endings
from rltask.outcome.result import ConditionResult
from rltask.tasks.listener import Listener
from rltask.tasks.task import DeclaredTask

VERDICTS = {True: "program.accepted", False: "program.rejected"}
"""The cause of an episode whose program has finished."""


class Validators(Listener):
    """Measured on every step, so that a condition with a history works. Only the last step's result counts."""

    def __init__(self, env: Any, task: DeclaredTask) -> None:
        assert task.deployment.task_program is not None
        terms = TermAssembler(task.deployment, task.terms).argument(task.deployment.task_program.validators)
        self._device = env.device
        self._manager = ConditionManager({f"validators.{name}": term for name, term in terms.items()}, env)
        never = torch.zeros(env.num_envs, dtype=torch.bool, device=env.device)
        self.satisfied = dict.fromkeys(self._manager.active_terms, never)
        self.results: dict[str, ConditionResult] = {}
        env.listeners.append(self)

    @property
    def accepted(self) -> Tensor:
        return torch.stack(list(self.satisfied.values())).all(dim=0)

    def after_reset(self, rows: np.ndarray) -> None:
        self._manager.reset(to_device(rows, self._device))

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        self.results = self._manager.compute()
        self.satisfied = {name: result.satisfied & result.valid for name, result in self.results.items()}
