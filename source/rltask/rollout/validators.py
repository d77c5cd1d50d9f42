"""A task program's own acceptance, which takes no part in the environment's outcome."""

import numpy as np
import torch
from torch import Tensor

from rltask.env.endings import Endings
from rltask.env.listener import Listener
from rltask.env.managers.conditions import ConditionManager
from rltask.env.managers.events import to_device
from rltask.env.task import DeclaredTask
from rltask.env.term_cfgs import TermAssembler
from rltask.mdp.result import ConditionResult
from rltask.simulation.protocol import Env

VERDICTS = ["program.rejected", "program.accepted"]
"""The cause of an episode whose program has finished."""


class Validators(Listener):
    """Measured on every step, so that a condition with a history works. Only the last step's result counts."""

    def __init__(self, env: Env, task: DeclaredTask) -> None:
        assert task.deployment.task_program is not None
        terms = TermAssembler(task.deployment, task.terms).argument(task.deployment.task_program.validators)
        self._device = env.device
        self._manager = ConditionManager({f"validators.{name}": term for name, term in terms.items()}, env)
        never = torch.zeros(env.num_envs, dtype=torch.bool, device=env.device)
        self.satisfied = dict.fromkeys(self._manager.active_terms, never)
        self.results: dict[str, ConditionResult] = {}
        env.listeners.append(self)
        env.validators = self

    @property
    def accepted(self) -> Tensor:
        return torch.stack(list(self.satisfied.values())).all(dim=0)

    def after_reset(self, envs: np.ndarray) -> None:
        self._manager.reset(to_device(envs, self._device))

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        self.results = self._manager.compute()
        self.satisfied = {name: result.satisfied & result.valid for name, result in self.results.items()}
