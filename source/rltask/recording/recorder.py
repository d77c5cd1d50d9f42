"""Records the episodes of a running environment."""

import json
import logging
import os
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from rltask.declaration.deployment import Deployment
from rltask.errors import UserError
from rltask.outcome.episodes import Endings
from rltask.recording import format as names
from rltask.recording.exactness import isolates_rows
from rltask.recording.format import Arrays, Cut, Result, Take
from rltask.recording.properties import Properties
from rltask.recording.quantities import SceneQuantities
from rltask.recording.recorded_task import FIXED_GOALS, require_fixed_goals
from rltask.recording.writer import TrajectoryWriter
from rltask.tasks.listener import Listener
from rltask.tasks.registry import task_of
from rltask.workflows.run_folder import PACKAGES

logger = logging.getLogger(__name__)

Keep = Callable[[int, Result], bool]
"""Whether to save the episode that has ended in a row."""
FIRST_CAPACITY = 128


class Recorder(Listener):
    """Saves every episode that begins after it is made, until it is closed. It changes nothing in the environment.

    An episode that a ``reset`` or ``close`` cuts short is dropped, unless :meth:`finish` saves it first.
    """

    def __init__(
        self,
        env: Any,
        path: str | os.PathLike[str],
        *,
        force: bool = False,
        keep: Keep | None = None,
        policy: str = "",
    ) -> None:
        self._env = env = env.unwrapped
        self._task, self._keep, self._policy = task_of(env), keep, policy
        require_fixed_goals(self._task.deployment)
        if env.num_envs > 1 and not isolates_rows(env.cfg):
            logger.warning(
                "Several rows replay exactly only on the CPU, with `physics_config: {enhanced_determinism: true}`."
            )
        self._scene, self._properties = SceneQuantities(env), Properties(env)
        self._randomised = self._properties.changed_by_events(("startup", "reset", "interval"))
        self._randomised_later = self._properties.changed_by_events(("interval",))
        self._has_interval_events = any(term.mode == "interval" for term in env.cfg.events.values())
        self._steps = np.full(env.num_envs, -1)
        """-1 in a row whose episode is not being recorded."""
        self._frames = np.zeros((env.num_envs, 0, 0), np.float32)
        self._origins = np.zeros((env.num_envs, 3), np.float32)
        self._physics: list[Arrays] = [{} for _ in range(env.num_envs)]
        self._events: list[list[tuple[int, np.ndarray, Arrays]]] = [[] for _ in range(env.num_envs)]
        self._writer = TrajectoryWriter(Path(path), force)
        env.listeners.append(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def saved(self) -> int:
        """How many episodes are safely in the file. It catches up within seconds, and on ``close``."""
        return self._writer.saved

    def close(self) -> None:
        if self in self._env.listeners:
            self._env.listeners.remove(self)
        self._writer.close()

    def finish(self, env_ids: Any = None, cause: str = names.STOPPED, success: bool | None = None) -> None:
        """Save the running episodes of some rows, by default all, as they stand. Recording resumes at their reset."""
        rows = self._env.row_ids(env_ids).tolist()
        self._save([(row, Result(cause, int(self._steps[row]), success), {}) for row in rows if self._steps[row] > 0])

    def after_reset(self, rows: np.ndarray) -> None:
        if not self._frames.size:
            self._begin_file()
        self._steps[rows] = 0
        self._origins[rows] = self._env.scene.env_origins.cpu().numpy()[rows]
        self._frames[rows, 0] = self._frame(self._no_reward)[rows]
        physics = self._properties.read(self._randomised)
        for row in rows:
            self._physics[row] = {f"{names.PHYSICS}/{path}": values[row].copy() for path, values in physics.items()}
            self._events[row] = []

    def before_interval_events(self) -> None:
        if self._has_interval_events:
            self._before_events = self._scene.read()

    def after_interval_events(self, touched: np.ndarray | None) -> None:
        if touched is not None:
            before, physics = self._before_events.cpu().numpy(), self._properties.read(self._randomised_later)
            for row in np.flatnonzero(touched & (self._steps >= 0)):
                changed = {path: values[row].copy() for path, values in physics.items()}
                self._events[row].append((self._steps[row] + 1, before[row].copy(), changed))

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        rows = np.flatnonzero(self._steps >= 0)
        if not len(rows):
            return
        self._steps[rows] += 1
        if self._steps.max() == self._frames.shape[1]:
            self._frames = np.concatenate([self._frames, np.zeros_like(self._frames)], axis=1)
        self._frames[rows, self._steps[rows]] = self._frame(reward)[rows]
        ended = []
        for index in np.flatnonzero((self._steps[endings.rows] > 0) & endings.counted):
            flags = ("physical_success", "success_at_end") if self._env.cfg.rl_task else ()
            result = ending_result(endings, index, self._task.deployment)
            ended.append((int(endings.rows[index]), result, {key: bool(getattr(endings, key)[index]) for key in flags}))
        self._save(ended)

    def _begin_file(self) -> None:
        """Only now, after the first reset events, are all targets known."""
        env, start, later = self._env, slice(0, 1), slice(1, None)
        self._no_reward = torch.zeros(env.num_envs, device=env.device)
        self._targets = [key for key, value in env.targets.items() if getattr(value, "shape", ()) == (env.num_envs, 7)]
        cuts = [
            Cut(f"{group}/{quantity.path}", lines, quantity.columns)
            for group, lines in ((names.INITIAL_STATE, start), (names.STATES, later))
            for quantity in self._scene.all
        ]
        parts = [(f"{names.GOALS}/{key}", start, 7) for key in self._targets]
        parts += [
            ("actions", later, env.action_manager.total_action_dim),
            ("obs", later, env.obs_buf["policy"].shape[1]),
        ]
        width = self._scene.width
        for path, lines, columns in parts:
            cuts.append(Cut(path, lines, slice(width, width := width + columns)))
        cuts.append(Cut("rewards", later, width))
        self._frames = np.zeros((env.num_envs, min(env.max_episode_length + 1, FIRST_CAPACITY), width + 1), np.float32)
        about = {"policy": self._policy, "seed": env.cfg.seed, "num_envs": env.num_envs, "device": str(env.device)}
        attributes = {
            "deployment": env.cfg.deployment,
            "user_terms": json.dumps(self._task.user_terms),
            "targets": json.dumps([key for key in self._targets if env.targets[key].isfinite().all()]),
            "enhanced_determinism": isolates_rows(env.cfg),
            "recorded_with": json.dumps(about | {"versions": {package: version(package) for package in PACKAGES}}),
        }
        self._writer.begin(self._task.id, attributes, cuts)

    def _frame(self, reward: Tensor) -> np.ndarray:
        """Until the step's end, ``obs_buf`` is still what the policy saw when it chose the action."""
        env = self._env
        targets = [env.targets[key] for key in self._targets]
        parts = [self._scene.read(), *targets, env.action_manager.action, env.obs_buf["policy"], reward.unsqueeze(1)]
        return torch.cat(parts, dim=1).cpu().numpy()

    def _save(self, ended: list[tuple[int, Result, dict[str, bool]]]) -> None:
        takes = []
        for row, result, flags in ended:
            frames, self._steps[row] = self._frames[row, : self._steps[row] + 1], -1
            self._require_unchanged_targets(frames)
            if self._keep is None or self._keep(row, result):
                arrays = self._physics[row] | self._event_arrays(row, frames)
                takes.append(Take(result, row, self._origins[row], frames, arrays, flags))
        if takes:
            self._writer.add(takes)

    def _require_unchanged_targets(self, frames: np.ndarray) -> None:
        """A user's term can move a goal without the deployment showing it."""
        bits = frames[:, self._scene.width : self._scene.width + 7 * len(self._targets)].view(np.int32)
        if (changed := bits != bits[0]).any():
            step, column = np.argwhere(changed)[0]
            raise UserError(f"The target '{self._targets[column // 7]}' changed on step {step}. {FIXED_GOALS}")

    def _event_arrays(self, row: int, frames: np.ndarray) -> Arrays:
        """What each quantity that events changed was before them. The states hold what it was after."""
        if not self._events[row]:
            return {}
        steps, before, physics = zip(*self._events[row], strict=True)
        arrays, before = {names.EVENT_STEPS: np.array(steps)}, np.stack(before)
        changed = (before != frames[list(steps), : self._scene.width]).any(axis=0)
        for quantity in self._scene.all:
            if changed[quantity.columns].any():
                arrays[f"{names.BEFORE_EVENTS}/{quantity.path}"] = before[:, quantity.columns]
        for path in self._randomised_later:
            arrays[f"{names.EVENT_PHYSICS}/{path}"] = np.stack([values[path] for values in physics])
        return arrays


def ending_result(endings: Endings, index: Any, deployment: Deployment) -> Result:
    """A program that the environment ends has not finished, and so is not accepted."""
    success = bool(endings.accepted[index]) if deployment.rl_task or deployment.task_program else None
    return Result(endings.cause_names[int(endings.cause[index])], int(endings.steps[index]), success)
