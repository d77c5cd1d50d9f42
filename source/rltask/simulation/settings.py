"""``env.settings``: what events draw for each environment outside of physics, such as colours and delays."""

from collections.abc import Sequence

import torch
from torch import Tensor

from rltask.simulation.protocol import Env


class Settings(dict[str, Tensor]):
    """Each has one line for each environment. A trajectory stores them with the episode."""

    def __init__(self, env: Env) -> None:
        super().__init__()
        self._env, self._longest = env, dict[str, int]()

    def allocate(self, name: str, default: Sequence[float]) -> Tensor:
        return self.setdefault(name, self._env.state.tensor([default] * self._env.num_envs))

    def allocate_delay(self, name: str, longest: int) -> Tensor:
        self._longest[name] = max(longest, self._longest.get(name, 0))
        return self.allocate(name, [0.0])

    def delay_line(self, name: str) -> "DelayLine | None":
        """None unless an event sets this delay."""
        return DelayLine(self._env, self[name], self._longest[name]) if name in self._longest else None


class DelayLine:
    """Returns each environment's value of some steps ago, or the first one of its episode."""

    def __init__(self, env: Env, steps: Tensor, longest: int) -> None:
        self._env, self._steps, self._length = env, steps, longest + 1
        self._past: Tensor | None = None

    def __call__(self, values: Tensor) -> Tensor:
        """It goes by each episode's step, so a second call within one step changes nothing."""
        if self._past is None:
            with torch.inference_mode(False):
                self._past = torch.zeros(
                    len(values), self._length, *values.shape[1:], dtype=values.dtype, device=values.device
                )
        now, envs = self._env.episode_step, torch.arange(len(values), device=values.device)
        self._past[envs, now % self._length] = values
        return self._past[envs, (now - self._steps[:, 0].long()).clamp_min(0) % self._length]
