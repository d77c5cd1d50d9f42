"""Records the episodes of a running environment."""

import json
import logging
import os
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from rltask.declaration.paths import AssetBundle
from rltask.env.endings import Endings
from rltask.env.registry import task_of
from rltask.errors import UserError
from rltask.mdp.functor import term_inputs
from rltask.recording import format as names
from rltask.recording.exactness import isolates_envs
from rltask.recording.format import Arrays, DatasetSlice, EpisodeArrays
from rltask.recording.properties import Properties
from rltask.recording.quantities import SceneQuantities
from rltask.recording.recorded_task import FIXED_GOALS, require_recordable
from rltask.recording.writer import TrajectoryWriter
from rltask.rollout.buffer import EpisodeBuffer, EpisodeFrames, to_host
from rltask.rollout.scores import EpisodeResult
from rltask.runs.run_folder import PACKAGES
from rltask.simulation.protocol import Env

logger = logging.getLogger(__name__)

Keep = Callable[[int, EpisodeResult], bool]
"""Whether to save the episode that has ended in an environment."""


class _Frame(NamedTuple):
    lines: np.ndarray
    """The state, the targets, the action, the observation and the reward."""
    properties: Arrays
    """At a reset all that events may have changed, and otherwise those that interval events may have."""
    touched: np.ndarray | None = None
    """The mask of the environments in which an interval event ran."""
    before_events: np.ndarray | None = None


class Recorder(EpisodeBuffer[_Frame]):
    """Saves every episode that begins after it is made, until it is closed. It changes nothing in the environment.

    An episode that a ``reset`` or ``close`` cuts short is dropped, unless :meth:`finish` saves it first.
    """

    def __init__(
        self,
        env: Env,
        path: str | os.PathLike[str],
        *,
        force: bool = False,
        keep: Keep | None = None,
        policy: str = "",
    ) -> None:
        self._env = env = env.unwrapped
        self._task, self._keep, self._policy = task_of(env), keep, policy
        require_recordable(self._task)
        self._assets = AssetBundle()
        self._deployment = self._assets.add_task(json.loads(env.cfg.deployment))
        if env.num_envs > 1 and not isolates_envs(env.cfg):
            logger.warning(
                "Several environments replay exactly only on the CPU, "
                "with `physics_config: {enhanced_determinism: true}`."
            )
        self._scene, self._properties = SceneQuantities(env), Properties(env)
        self._randomised = self._properties.changed_by_events(("startup", "reset", "interval"))
        self._randomised_later = self._properties.changed_by_events(("interval",))
        self._has_interval_events = any(term.mode == "interval" for term in env.cfg.events.values())
        self._touched: np.ndarray | None = None
        self._has_begun, self._gravity = False, self._task.deployment.physics_config.gravity
        self._writer = TrajectoryWriter(Path(path), force)
        super().__init__(env, self._frame)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def saved(self) -> int:
        """How many episodes are safely in the file. It catches up within seconds, and on ``close``."""
        return self._writer.saved

    def close(self) -> None:
        super().close()
        self._writer.close()

    def finish(self, env_ids: Any = None, cause: str = names.STOPPED, success: bool | None = None) -> None:
        """Save the running episodes of some environments, by default all, as they stand.

        Recording resumes at their reset.
        """
        chosen = [self.running.get(env_id) for env_id in self._env.select_envs(env_ids).tolist()]
        begun = [self.running.pop(episode.env_id) for episode in chosen if episode and len(episode.frames) > 1]
        for episode in begun:
            episode.result = EpisodeResult(cause, len(episode.frames) - 1, success)
        self._save([(episode, {}) for episode in begun])

    def before_interval_events(self) -> None:
        if self._has_interval_events:
            self._before_events = self._scene.read()

    def after_interval_events(self, touched: np.ndarray | None) -> None:
        self._touched = touched

    def after_verdicts(self, endings: Endings) -> None:
        super().after_verdicts(endings)
        flags = ("physical_success", "success_at_end") if self._env.cfg.rl_task else ()
        ended = [
            (index, env_id)
            for index, env_id in enumerate(endings.envs.tolist())
            if endings.counted[index] and env_id in self.ended
        ]
        self._save(
            [
                (self.ended[env_id], {key: bool(getattr(endings, key)[index]) for key in flags})
                for index, env_id in ended
            ]
        )

    def _begin_file(self) -> None:
        """Only now, after the first reset events, are all targets known."""
        env, start, later = self._env, slice(0, 1), slice(1, None)
        self._has_begun = True
        self._targets = [key for key, value in env.targets.items() if getattr(value, "shape", ()) == (env.num_envs, 7)]
        datasets = [
            DatasetSlice(f"{group}/{quantity.path}", lines, quantity.columns)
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
            datasets.append(DatasetSlice(path, lines, slice(width, width := width + columns)))
        datasets.append(DatasetSlice("rewards", later, width))
        about = {"policy": self._policy, "seed": env.cfg.seed, "num_envs": env.num_envs, "device": str(env.device)}
        attributes = {
            "deployment": json.dumps(self._deployment),
            "user_terms": json.dumps(self._task.user_terms),
            "targets": json.dumps([key for key in self._targets if env.targets[key].isfinite().all()]),
            "columns": json.dumps(self._column_names()),
            "enhanced_determinism": isolates_envs(env.cfg),
            "recorded_with": json.dumps(about | {"versions": {package: version(package) for package in PACKAGES}}),
        }
        self._writer.begin(self._task.id, attributes, datasets, self._assets.files)

    def _column_names(self) -> dict[str, Any]:
        observations, actions = self._env.observation_manager, self._env.action_manager
        sizes = zip(observations.active_terms["policy"], observations.group_obs_term_dim["policy"], strict=True)
        inputs = [each for name in actions.active_terms for each in term_inputs(name, actions.get_term(name))]
        return {"obs": {name: int(size) for name, (size,) in sizes}, "actions": [each.name for each in inputs]}

    def _frame(self, reward: Tensor | None) -> _Frame:
        """Until the step's end, ``obs_buf`` is still what the policy saw when it chose the action."""
        if not self._has_begun:
            self._begin_file()
        env = self._env
        # A user's event can change it without the task file showing that.
        if not np.allclose(
            getattr(env.sim.physics_manager, "get_gravity", lambda: env.cfg.sim.gravity)(), self._gravity
        ):
            raise UserError(
                "Gravity has changed, which a replay cannot restore. Record without the event that does so."
            )
        paid = torch.zeros(env.num_envs, device=env.device) if reward is None else reward
        targets = [env.targets[key] for key in self._targets]
        lines = to_host(
            torch.column_stack([self._scene.read(), *targets, env.action_manager.action, env.obs_buf["policy"], paid])
        )
        if reward is None or self._touched is None:
            return _Frame(lines, self._properties.read(self._randomised if reward is None else ()))
        return _Frame(lines, self._properties.read(self._randomised_later), self._touched, to_host(self._before_events))

    def _save(self, ended: list[tuple[EpisodeFrames[_Frame], dict[str, bool]]]) -> None:
        episodes = []
        for episode, flags in ended:
            env_id, lines = episode.env_id, np.stack([frame.lines[episode.env_id] for frame in episode.frames])
            self._require_unchanged_targets(lines)
            assert episode.result is not None
            if self._keep is None or self._keep(env_id, episode.result):
                arrays = {
                    f"{names.PHYSICS}/{path}": values[env_id] for path, values in episode.start.properties.items()
                }
                arrays |= {f"{names.SHAPES}/{uid}": ids[[env_id]] for uid, ids in self._env.shape_ids.items()}
                arrays |= self._event_arrays(episode, lines)
                episodes.append(
                    EpisodeArrays(
                        episode.result, env_id, to_host(self._env.scene.env_origins[env_id]), lines, arrays, flags
                    )
                )
        if episodes:
            self._writer.add(episodes)

    def _require_unchanged_targets(self, frames: np.ndarray) -> None:
        """A user's term can move a goal without the task file showing it."""
        bits = frames[:, self._scene.width : self._scene.width + 7 * len(self._targets)].view(np.int32)
        if (changed := bits != bits[0]).any():
            step, column = np.argwhere(changed)[0]
            raise UserError(f"The target '{self._targets[column // 7]}' changed on step {step}. {FIXED_GOALS}")

    def _event_arrays(self, episode: EpisodeFrames[Any], lines: np.ndarray) -> Arrays:
        """What each quantity that events changed was before them. The states hold what it was after."""
        env_id = episode.env_id
        events = {
            step: frame
            for step, frame in enumerate(episode.frames)
            if frame.touched is not None and frame.touched[env_id]
        }
        if not events:
            return {}
        arrays = {names.EVENT_STEPS: np.array(list(events))}
        before = np.stack([frame.before_events[env_id] for frame in events.values()])
        changed = (before != lines[list(events), : self._scene.width]).any(axis=0)
        for quantity in self._scene.all:
            if changed[quantity.columns].any():
                arrays[f"{names.BEFORE_EVENTS}/{quantity.path}"] = before[:, quantity.columns]
        for path in self._randomised_later:
            arrays[f"{names.EVENT_PHYSICS}/{path}"] = np.stack(
                [frame.properties[path][env_id] for frame in events.values()]
            )
        return arrays
