"""The ended episodes of each step, for declared tasks and those written in Python alike."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rltask.outcome.episodes import Endings, EpisodeCounter


class EndingReader:
    """A Python task succeeds by a termination term called ``success``, or else by ``info["success"]``."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self._is_declared = hasattr(env, "endings")
        manager = getattr(env, "termination_manager", None)
        self._terms = [] if manager is None else sorted(manager.active_terms, key=lambda name: name == "success")
        self.has_success = env.cfg.rl_task is not None if self._is_declared else "success" in self._terms
        self._counter = EpisodeCounter(env.num_envs, self._terms or ["terminated", "time_limit"])
        self._is_shortened = env.episode_length_buf > 0

    def read(self, done: Tensor, truncated: Tensor, info: dict[str, Any]) -> Endings:
        if self._is_declared:
            return self._env.endings
        causes = [self._env.termination_manager.get_term(name) for name in self._terms] or [
            done & ~truncated,
            truncated,
        ]
        success = causes[-1] if "success" in self._terms else info.get("success")
        self.has_success = isinstance(success, Tensor) and success.shape == done.shape
        never = torch.zeros_like(done)
        success = success.bool() if isinstance(success, Tensor) and self.has_success else never
        self._counter.advance()
        status = torch.stack([success, success, never, done, ~self._is_shortened, *causes]).cpu().numpy()
        self._is_shortened = self._is_shortened & ~done
        endings = self._counter.collect(status)
        self._counter.restart(endings.rows)
        return endings


class Quota:
    """Gives each row a fixed number of episodes, so that quick episodes cannot crowd out slow ones."""

    def __init__(self, episodes: int, num_envs: int) -> None:
        self._left = episodes // num_envs + (np.arange(num_envs) < episodes % num_envs)

    @property
    def is_met(self) -> bool:
        return not self._left.any()

    def admit(self, rows: np.ndarray) -> np.ndarray:
        """A mask of the ended rows whose episode counts."""
        wanted = self._left[rows] > 0
        self._left[rows] -= wanted
        return wanted
