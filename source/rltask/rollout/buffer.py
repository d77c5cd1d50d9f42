"""The one place that keeps the steps of running episodes."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from rltask.env.endings import Endings
from rltask.env.listener import Listener
from rltask.rollout.scores import EpisodeResult
from rltask.simulation.protocol import EpisodicEnv


@dataclass(eq=False)
class EpisodeFrames[Frame]:
    """One episode of one environment. Each frame holds all environments, and is shared between their episodes."""

    env_id: int
    start: Frame
    frames: deque[Frame]
    """The start, then one for each step. Under a limit, only the latest."""
    result: EpisodeResult | None = None
    number: int = 0
    """What a viewer calls it: its environment, or its number in a trajectory."""
    note: str = ""


class EpisodeBuffer[Frame](Listener):
    """Captures a frame at each reset and each step, the last step too, which the environment resets before it returns.

    Args:
        capture: Gets the step's reward, or None where nothing was measured, as at a reset.
        limit: How many frames of an episode are kept.
    """

    def __init__(self, env: EpisodicEnv, capture: Callable[[Tensor | None], Frame], limit: int | None = None) -> None:
        self._env, self._capture, self._limit = env, capture, limit
        self.running: dict[int, EpisodeFrames[Frame]] = {}
        self.ended: dict[int, EpisodeFrames[Frame]] = {}
        """The episodes that the last step ended, by environment."""
        env.listeners.append(self)

    def close(self) -> None:
        if self in self._env.listeners:
            self._env.listeners.remove(self)

    def after_reset(self, envs: np.ndarray) -> None:
        frame = self._capture(None)
        self.running |= {
            env_id: EpisodeFrames(env_id, frame, deque([frame], self._limit), number=env_id) for env_id in envs.tolist()
        }

    def after_unmeasured_step(self) -> None:
        self._append(None)

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        self._append(reward)
        self.after_verdicts(endings)

    def after_verdicts(self, endings: Endings) -> None:
        for index, env_id in enumerate(endings.envs.tolist()):
            if env_id in self.running:
                self.ended[env_id] = episode = self.running.pop(env_id)
                episode.result = EpisodeResult.of(endings, index, self._env.has_success)

    def _append(self, reward: Tensor | None) -> None:
        frame, self.ended = self._capture(reward) if self.running else None, {}
        for episode in self.running.values():
            episode.frames.append(frame)  # pyright: ignore[reportArgumentType]


def to_host(values: Tensor) -> np.ndarray:
    return values.to("cpu", copy=True).numpy()
