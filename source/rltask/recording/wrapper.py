"""The Gymnasium wrapper that plays a trajectory."""

import bisect
import os
from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor

from rltask.env.endings import Endings
from rltask.env.listener import Listener
from rltask.env.registry import task_of
from rltask.errors import UserError, suggest
from rltask.recording.divergence import Divergence, divergence
from rltask.recording.exactness import EnvMover
from rltask.recording.format import EXHAUSTED, STOPPED
from rltask.recording.playback import Playback
from rltask.recording.properties import Properties
from rltask.recording.quantities import SceneQuantities
from rltask.recording.recorded_task import require_fixed_goals, require_same_task
from rltask.recording.trajectory import Trajectory
from rltask.rollout.scores import EpisodeResult
from rltask.rollout.validators import VERDICTS, Validators
from rltask.simulation.stock_io import StockIO

Mode = Literal["dynamic", "kinematic", "control"]


@dataclass(frozen=True)
class EpisodeReport:
    """``measured`` and ``outcome_match`` are None where nothing was measured, as in kinematic and control playback."""

    episode: int
    recorded: EpisodeResult
    measured: EpisodeResult | None
    outcome_match: bool | None
    replay_exhausted: bool
    divergence: Divergence

    def summary(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "divergence"} | asdict(self.divergence)


class ReplayWrapper(gym.Wrapper, Listener):
    """``reset`` restores an episode, and ``step`` plays its next step whatever action it is given.

    Playback stops when ``terminated`` or ``truncated`` is set. If that is only because the recorded steps have run out,
    ``info["replay_exhausted"]`` is set too. :meth:`report` then compares the replay with the recording.
    """

    def __init__(self, env: gym.Env, trajectory: Trajectory | str | os.PathLike[str], mode: Mode = "dynamic") -> None:
        super().__init__(env)
        check_mode(mode)
        self.trajectory = trajectory if isinstance(trajectory, Trajectory) else Trajectory(trajectory)
        self.mode = mode
        base: Any = env.unwrapped
        self.base, task = base, task_of(base)
        self._deployment = task.deployment
        require_same_task(self.trajectory, task)
        require_fixed_goals(task)
        self._is_measured = mode == "dynamic" and task.deployment.rl_task is not None
        if self._is_measured and base.num_envs != 1:
            raise UserError(
                f"A measured replay needs one environment, and this environment has {base.num_envs}. Use num_envs=1."
            )
        if any(isinstance(listener, ReplayWrapper) for listener in base.listeners):
            raise UserError("This environment is already replaying. Call detach() on that wrapper first.")
        self._scene, self._properties = SceneQuantities(base), Properties(base)
        self._validators = Validators(base, task) if task.deployment.task_program and mode == "dynamic" else None
        self._mover = EnvMover(base)
        self._own_physics = self._properties.read(self._properties.changed_by_events(("startup",)))
        self._playback: Playback | None = None
        self._envs = base.select_envs(None)
        self._steps = torch.zeros_like(self._envs)
        self._stopped = torch.ones_like(self._envs, dtype=torch.bool)
        self._seen: list[tuple[Tensor, Tensor]] = []
        self._ending: EpisodeResult | None = None
        # First, so that a recorder sees the recorded events rather than new ones.
        base.listeners.insert(0, self)

    @property
    def steps(self) -> int:
        """How many have been played since the last full reset."""
        return len(self._seen)

    def reset(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, env_ids: Any = None, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start ``options["episode"]``. By default that is the next one, and after the last the first."""
        options = dict(options or {})
        index, ids = options.pop("episode", None), self.base.select_envs(options.pop("env_ids", env_ids))
        if options:
            raise UserError(f"Unknown option {next(iter(options))!r}. Valid: episode, env_ids.")
        if not self._is_measured and len(ids) < len(self._envs) and index is None and self._playback:
            observations, info = self.base.reset(ids, seed=seed)
        elif len(ids) < len(self._envs):
            raise UserError("A measured replay, or another episode, starts with a full reset. Leave out env_ids.")
        else:
            self._playback, self._seen = self._load(index), []
            self._mover.move_to(self._playback.episode.origin)
            observations, info = self.env.reset(seed=seed)
        self._stopped, self._ending = self._stopped.index_fill(0, ids, False), None
        return observations, self._info(info if self.mode == "dynamic" else {}, torch.zeros_like(self._stopped))

    def step(self, action: Any = None) -> tuple[Any, Tensor, Tensor, Tensor, dict[str, Any]]:  # pyright: ignore[reportIncompatibleMethodOverride]
        if self._playback is None or self._stopped.any():
            raise gym.error.ResetNeeded("Playback has stopped, or has not begun. Call reset().")
        steps = self._steps = self._steps + 1
        if self.mode == "dynamic":
            result: Any = self.env.step(self._playback.actions[steps - 1])
            observations, reward, terminated, truncated, info = result
        else:
            observations, info = self._play_unmeasured(self._playback), {}
            reward, terminated = torch.zeros_like(steps, dtype=torch.float32), torch.zeros_like(self._stopped)
            truncated = terminated.clone()
        exhausted = (steps == self._playback.length) & ~terminated & ~truncated
        self._stopped = terminated | truncated | exhausted
        return observations, reward, terminated, truncated | exhausted, self._info(info, exhausted)

    def report(self) -> EpisodeReport:
        """Compare the episode that has just stopped with its recording."""
        if self._playback is None or not self._stopped.any():
            raise UserError("Play the episode until it stops before asking for its report.")
        episode = self._playback.episode
        steps, states = map(torch.cat, zip(*self._seen, strict=True))
        errors = divergence(self.base.layout, self._scene, steps, self._playback.states[steps], states)
        measured, recorded = self._measured(self._playback), episode.result
        match = None
        if measured is not None and recorded.cause == STOPPED:
            match = measured.cause == EXHAUSTED
        elif measured is not None:
            match = (measured.cause, measured.success) == (recorded.cause, recorded.success)
        return EpisodeReport(episode.index, recorded, measured, match, self._ending is None, errors)

    def detach(self) -> None:
        """Give the environment back, with its own resets and events. Reset it before its next step."""
        self._mover.move_to(self._mover.home)
        for env_id in range(len(self._envs)):
            own = {path: values[env_id] for path, values in self._own_physics.items()}
            self._properties.restore(self._envs[env_id : env_id + 1], own)
        for listener in (self, self._validators):
            if listener in self.base.listeners:
                self.base.listeners.remove(listener)
        self._playback = None
        self.base.validators = None if self._validators else self.base.validators

    def after_reset_events(self, env_ids: Tensor) -> None:
        if self._playback is not None:
            self._playback.restore(env_ids)
            self._steps = self._steps.index_fill(0, env_ids, 0)

    def before_physics(self) -> None:
        if self._playback is not None:
            self._playback.undo_rounding(self._steps)

    def before_interval_events(self) -> None:
        if self._playback is not None:
            self._before_events = self._scene.read()

    def after_interval_events(self, touched: np.ndarray | None) -> None:
        if self._playback is not None and touched is not None:
            self._playback.apply_events(self._steps, self._before_events)

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        if self._playback is not None:
            self._seen.append((self._steps, self._scene.read()))
            self._ending = EpisodeResult.of(endings, 0, self.base.has_success) if len(endings.envs) else None

    def _load(self, index: int | None) -> Playback:
        trajectory = self.trajectory
        if index is None:
            last = self._playback.episode.index if self._playback else -1
            index = trajectory.indices[bisect.bisect(trajectory.indices, last) % len(trajectory)]
        episode = trajectory.episode(index)
        if self.mode == "dynamic":
            trajectory.require_goals(episode, self._deployment)
        shapes = trajectory.shapes(episode, self._deployment)
        if any(self.base.shape_names(env_id) != shapes for env_id in range(len(self._envs) if shapes else 0)):
            raise UserError(
                f"Episode {index} was recorded with other shapes than this environment has. Make one whose "
                f"configuration has `shapes = {shapes}`, or use rltask.replay, which does that for each episode."
            )
        return Playback(self.base, self._scene, self._properties, episode, trajectory.path)

    def _play_unmeasured(self, playback: Playback) -> Any:
        """Outside the environment's step, so that no condition is evaluated and no environment is reset."""
        env = self.base
        if self.mode == "control":
            playback.drive(self._envs, self._steps)
            StockIO(env).advance(applies_actions=False)
        with env.store.caching():
            if self.mode == "control":
                playback.apply_events(self._steps, self._scene.read())
            else:
                playback.place(self._envs, self._steps)
            env.store.forget()
            env.sim.forward()
            self._seen.append((self._steps, self._scene.read()))
            for listener in env.listeners:
                listener.after_unmeasured_step()
            observations = env.observation_manager.compute(update_history=True)
        if env.sim.is_rendering:
            env.sim.render()
        return {group: values.clone() for group, values in observations.items()}

    def _measured(self, playback: Playback) -> EpisodeResult | None:
        if self.mode != "dynamic" or self._ending is not None:
            return self._ending
        steps = int(self._steps.max())
        if self._validators is None or playback.episode.result.cause not in VERDICTS:
            return EpisodeResult(EXHAUSTED, steps, None)
        if self.trajectory.goal_problem(playback.episode, self._deployment):
            return None
        # The recorded steps end where the program ended, which is where its validators decide.
        accepted = bool(self._validators.accepted[self._stopped].all())
        return EpisodeResult(VERDICTS[accepted], steps, accepted)

    def _info(self, info: dict[str, Any], exhausted: Tensor) -> dict[str, Any]:
        assert self._playback is not None
        return info | {"replay_episode": self._playback.episode.index, EXHAUSTED: exhausted}


def check_mode(mode: str) -> None:
    if mode not in get_args(Mode):
        raise UserError(f"'{mode}' is not a mode of replay. {suggest(mode, get_args(Mode))}")
