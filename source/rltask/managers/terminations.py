"""The termination manager, whose terms hold the measured masks and whose flags are Gym's."""

from typing import Any

import torch
from isaaclab.managers import TerminationManager
from torch import Tensor


class OutcomeTerminationManager(TerminationManager):
    """The flags are not an OR of the terms: a failure outranks a time-out, and settings can suppress an ending."""

    _env: Any
    _term_cfgs: list[Any]

    def compute(self) -> Tensor:
        outcome = self._env.outcome
        torch.stack([term.func(self._env, **term.params) for term in self._term_cfgs], dim=1, out=self._term_dones)
        self._terminated_buf.copy_(outcome.terminated)
        self._truncated_buf.copy_(outcome.truncated)
        return self.dones

    def reset(self, env_ids: Any = None) -> dict[str, Tensor]:
        """Isaac Lab's ``Episode_Termination`` shares are not rates, so they are not logged."""
        return {}
