"""The termination manager, whose terms hold the measured masks and whose flags are Gym's."""

from typing import Any

import torch
from isaaclab.managers import TerminationManager
from torch import Tensor

from rltask.simulation import internals


class OutcomeTerminationManager(internals.ManagerHooks, TerminationManager):
    """The flags are not an OR of the terms: a failure outranks a time-out, and settings can suppress an ending."""

    def compute(self) -> Tensor:
        masks = [term.func(self.env, **term.params) for term in internals.term_cfgs(self).values()]
        if not masks:
            return self.dones
        torch.stack(masks, dim=1, out=internals.termination_masks(self))
        self.terminated.copy_(self.env.outcome.terminated)
        self.time_outs.copy_(self.env.outcome.truncated)
        return self.dones

    def reset(self, env_ids: Any = None) -> dict[str, Tensor]:
        """Isaac Lab's ``Episode_Termination`` shares are not rates, so they are not logged."""
        return {}
