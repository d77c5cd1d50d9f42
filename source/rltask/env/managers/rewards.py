"""The reward manager: a step's reward is the sum of weight times value."""

from typing import Any

import torch
from isaaclab.managers import ManagerTermBase, RewardManager
from torch import Tensor

from rltask.env.managers.adapters import per_env
from rltask.errors import UserError
from rltask.simulation import internals


class SumRewardManager(internals.ManagerHooks, RewardManager):
    """It does not multiply by the step's duration, and pays nothing where a value is not finite."""

    def __init__(self, cfg: Any, env: Any) -> None:
        super().__init__(cfg, env)
        self._terms = internals.term_cfgs(self)
        self._values, self._sums, self._total = internals.reward_buffers(self)

    def measure(self) -> Tensor:
        """Each term's weight times value, ``(num_envs, terms)``."""
        for (name, term), column in zip(self._terms.items(), self._values.unbind(1), strict=True):
            value = per_env(self.env, term.func(self.env, **term.params), f"reward '{name}'")
            if value.dim() != 1:
                raise UserError(f"The reward '{name}' returned shape {tuple(value.shape)}, not ({self.num_envs},).")
            torch.mul(value, term.weight, out=column)
        return self._values

    def pay(self, finite: Tensor) -> Tensor:
        """The sum of what was measured, with 0 in the environments that are not ``finite``."""
        self._values.masked_fill_(~finite.unsqueeze(1), 0.0)
        self._sums.add_(self._values)
        return torch.sum(self._values, dim=1, out=self._total)

    @property
    def step_rewards(self) -> Tensor:
        """What each term paid on the last step, ``(num_envs, terms)``."""
        return self._values.clone()

    def reset(self, env_ids: Any = None) -> dict[str, Tensor]:
        """Logs each term's mean sum over the ended episodes."""
        sums = self._sums[env_ids].mean(0).unbind()
        self._sums.index_fill_(0, env_ids, 0.0)
        for term in self._terms.values():
            if isinstance(term.func, ManagerTermBase):
                term.func.reset(env_ids=env_ids)
        return {f"Episode_Reward/{name}": total for name, total in zip(self._terms, sums, strict=True)}
