"""The reward manager: a step's reward is the sum of weight times value."""

from typing import Any

import torch
from isaaclab.managers import RewardManager
from torch import Tensor

from rltask.errors import UserError
from rltask.managers.adapters import per_row


class SumRewardManager(RewardManager):
    """It does not multiply by the step's duration, and pays nothing where a value is not finite."""

    def measure(self) -> Tensor:
        """Each term's weight times value, ``(num_envs, terms)``."""
        for name, term, column in zip(self._term_names, self._term_cfgs, self._step_reward.unbind(1), strict=True):
            value = per_row(self._env, term.func(self._env, **term.params), f"reward '{name}'")
            if value.dim() != 1:
                raise UserError(f"The reward '{name}' returned shape {tuple(value.shape)}, not ({self.num_envs},).")
            torch.mul(value, term.weight, out=column)
        return self._step_reward

    def pay(self, finite: Tensor) -> Tensor:
        """The sum of what was measured, with 0 in the rows that are not ``finite``."""
        self._step_reward.masked_fill_(~finite.unsqueeze(1), 0.0)
        self._episode_sum_buf.add_(self._step_reward)
        return torch.sum(self._step_reward, dim=1, out=self._reward_buf)

    @property
    def step_rewards(self) -> Tensor:
        """What each term paid on the last step, ``(num_envs, terms)``."""
        return self._step_reward.clone()

    def reset(self, env_ids: Any = None) -> dict[str, Tensor]:
        """Logs one sum per ended episode, so that a mean over steps weighs episodes equally."""
        sums = self._episode_sum_buf[env_ids].unbind(1)
        self._episode_sum_buf.index_fill_(0, env_ids, 0.0)
        for term in self._class_term_cfgs:
            term.func.reset(env_ids=env_ids)  # pyright: ignore[reportFunctionMemberAccess]
        return {f"Episode_Reward/{name}": total for name, total in zip(self._term_names, sums, strict=True)}
