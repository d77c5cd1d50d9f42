"""Keeps each step of the running episodes, the last one too, which the environment resets before it returns."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rltask.monitor.goals import find_goals
from rltask.monitor.meshes import body_poses
from rltask.outcome.episodes import Endings
from rltask.programs.runner import ProgramRunner
from rltask.programs.validators import Validators
from rltask.recording.format import Result
from rltask.recording.recorder import ending_result
from rltask.tasks.listener import Listener
from rltask.tasks.task import DeclaredTask


@dataclass(frozen=True)
class Frame:
    """All rows at one moment, on the host. Positions are from each row's origin."""

    steps: np.ndarray
    bodies: np.ndarray
    """``(rows, bodies, 7)``, in the order of ``scene_bodies``."""
    goals: np.ndarray
    """``(rows, goals, 3)``, in the order of ``find_goals``."""
    measured: dict[str, np.ndarray]
    """Masks and metrics by dotted name. Empty at a reset, where nothing is measured."""
    valid: dict[str, np.ndarray]
    rewards: np.ndarray
    returns: np.ndarray
    """``(rows, terms)``, as ``rewards``: what each term has paid in the episode."""
    segments: list[str] | None
    """Where each row's program is."""


@dataclass(eq=False)
class Episode:
    number: int
    """Its row, or its number in a trajectory."""
    row: int
    frames: deque[Frame]
    result: Result | None = None
    note: str = ""


class History(Listener):
    """Make it before the first reset, and after the program, whose segment it reads."""

    def __init__(self, env: Any, task: DeclaredTask, kept: int | None, program: ProgramRunner | None = None) -> None:
        self._env, self._deployment, self._program, self._kept = env, task.deployment, program, kept
        self._goals = find_goals(task)
        self._validators = program.validators if program else task.deployment.task_program and Validators(env, task)
        self._returns = _host(env.reward_manager.step_rewards) * 0
        self.running: dict[int, Episode] = {}
        """By row."""
        self.ended: list[Episode] = []
        """Since the last step began."""
        env.listeners.append(self)

    def end(self, row: int, result: Result) -> None:
        self.running[row].result = result
        self.ended.append(self.running[row])

    def after_reset(self, rows: np.ndarray) -> None:
        self._returns = self._returns.copy()
        self._returns[rows] = 0
        frame = self._frame({}, np.zeros_like(self._returns))
        self.running |= {row: Episode(row, row, deque([frame], self._kept)) for row in rows.tolist()}

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        rewards = _host(self._env.reward_manager.step_rewards)
        self._returns = self._returns + rewards
        frame = self._frame(
            self._env.outcome.conditions | (self._validators.results if self._validators else {}), rewards
        )
        for episode in self.running.values():
            episode.frames.append(frame)
        self.ended = []
        for index, row in enumerate(endings.rows.tolist()):
            self.end(row, ending_result(endings, index, self._deployment))

    def _frame(self, conditions: dict[str, Any], rewards: np.ndarray) -> Frame:
        env, program, measured = self._env, self._program, {}
        for name, result in conditions.items():
            measured[name] = _host(result.satisfied)
            measured |= {f"{name}.{key}": _host(values) for key, values in result.metrics.items()}
        goals = [goal.positions(env) for goal in self._goals]
        return Frame(
            steps=_host(env.episode_step),
            bodies=_host(body_poses(env)),
            goals=_host(torch.stack(goals, dim=1)) if goals else np.zeros((env.num_envs, 0, 3)),
            measured=measured,
            valid={name: _host(result.valid) for name, result in conditions.items()},
            rewards=rewards,
            returns=self._returns,
            segments=program
            and ["" if done else program.unmet(row)[0] for row, done in enumerate(program.finished.tolist())],
        )


def _host(values: Tensor) -> np.ndarray:
    return values.to("cpu", copy=True).numpy()
