"""Keeps what a picture needs from each step of every row, so that only chosen episodes are drawn, and later."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rltask.monitor.goals import Goal
from rltask.monitor.meshes import body_poses
from rltask.outcome.episodes import Endings
from rltask.tasks.listener import Listener

Readings = dict[str, float]
"""The success conditions' masks and one-number metrics, by name."""


@dataclass(frozen=True)
class Clip:
    """One episode. Line 0 is its start, and line k follows step k."""

    index: int
    cause: str
    success: bool | None
    remark: str
    poses: np.ndarray
    """``(steps + 1, bodies + goals, 7)``."""
    readings: list[Readings]
    """Empty where nothing was measured, as at the start."""


class Footage(Listener):
    """It only reads. It holds as many steps as the longest episode has."""

    def __init__(self, env: Any, goals: list[Goal]) -> None:
        self._env, self._goals = env, goals
        self._steps: deque[tuple[np.ndarray, list[str], np.ndarray]] = deque(maxlen=env.max_episode_length)
        self._starts = self._starts_at_last_step = np.zeros(0)
        env.listeners.append(self)

    def after_reset(self, rows: np.ndarray) -> None:
        poses = self._poses()
        # A copy, since the episodes that have just ended still need their own starts.
        self._starts = self._starts.copy() if self._starts.size else poses
        self._starts[rows] = poses[rows]

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        measured = {}
        for name, result in self._env.outcome.conditions.items():
            if name.startswith("success."):
                measured[name] = result.satisfied
                measured |= {f"{name}.{key}": value for key, value in result.metrics.items() if value.dim() == 1}
        self.add_step(measured)

    def add_step(self, measured: dict[str, Tensor] | None = None) -> None:
        """Call it after a step that the environment itself does not take."""
        values = torch.stack([value.float() for value in measured.values()], dim=1).cpu().numpy() if measured else None
        nothing = np.zeros((self._env.num_envs, 0))
        self._steps.append((self._poses(), list(measured or ()), nothing if values is None else values))
        self._starts_at_last_step = self._starts

    def cut(self, row: int, steps: int) -> tuple[np.ndarray, list[Readings]]:
        """The poses and readings of an episode that the last step ended."""
        kept = list(self._steps)[-steps:]
        poses = np.stack([self._starts_at_last_step[row], *(poses[row] for poses, _, _ in kept)])
        return poses, [{}, *(dict(zip(names, values[row].tolist(), strict=True)) for _, names, values in kept)]

    def _poses(self) -> np.ndarray:
        env = self._env
        goals = [
            torch.cat([goal.positions(env), env.state.constant(goal.rotation).expand(env.num_envs, 4)], dim=1)
            for goal in self._goals
        ]
        return torch.cat([body_poses(env), *(pose.unsqueeze(1) for pose in goals)], dim=1).cpu().numpy()
