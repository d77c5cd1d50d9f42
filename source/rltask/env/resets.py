"""Begins new episodes: in the environments that a step ended, or in those that a caller names."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rltask.env.endings import Endings
from rltask.env.info import LatestEndings
from rltask.env.judge import Judge
from rltask.env.managers.events import to_device
from rltask.env.managers.observations import Observations
from rltask.errors import UserError
from rltask.simulation.protocol import Env

Restore = Callable[[], None]
"""Changes the scene after the reset events."""


class Resetter:
    """Both ways in return the caller's copy of the observations, and leave the ``info`` in ``env.extras``."""

    def __init__(self, env: Env, judge: Judge, has_own_events: bool) -> None:
        self._env, self._judge, self._has_own_events = env, judge, has_own_events
        self.has_reset = False
        self._latest = LatestEndings(env.num_envs, has_success=env.cfg.rl_task is not None)

    def after_step(self, endings: Endings) -> Observations:
        """Reset the ended environments, and observe."""
        env = self._env
        envs, fresh = endings.envs, env.reset_buf
        env.extras["log"] = self._latest.log(endings)
        if env.sim.consume_reset_request():
            # A viewer's reset button. Learners must see the boundary.
            env.reset_time_outs.logical_or_(~fresh)
            envs, fresh = np.arange(env.num_envs), torch.ones_like(fresh)
        if len(envs):
            env.extras["log"] |= self._restart(to_device(envs, env.device), envs, fresh, None)
        env.command_manager.compute(dt=env.step_dt)
        for recorder in env.video_recorders:
            recorder.step()
        try:
            return self._begin(envs, env.observation_manager.observe())
        finally:
            self._judge.fresh_envs = None

    def on_request(self, env_ids: Tensor, seed: int | None, restore: Restore | None = None) -> Observations:
        env = self._env
        if not self.has_reset and len(env_ids) < env.num_envs:
            raise UserError("The first reset must be of all environments.")
        if seed is not None:
            env.seed(seed)
        envs = env_ids.cpu().numpy()
        with env.store.caching():
            fresh = torch.zeros_like(env.reset_buf).index_fill_(0, env_ids, True)
            if len(envs):
                self._restart(env_ids, envs, fresh, restore)
            self._judge.keep_cleared()
            env.endings = None
            env.targets.check(env_ids)
            env.termination_manager.compute()
            env.sim.forward()
            # The other environments have not stepped, so they keep their observation, with its noise and history.
            others = (~fresh).nonzero()[:, 0]
            with env.observation_manager.unchanged(others):
                observed = env.observation_manager.observe()
            for group, values in observed.items() if len(others) else ():
                values[others] = env.obs_buf[group][others]
            observations = self._begin(envs, observed)
        self.has_reset = True
        env.extras = self._judge.info() | {"log": {}}
        return observations

    def _restart(self, env_ids: Tensor, envs: np.ndarray, mask: Tensor, restore: Restore | None) -> dict[str, Any]:
        """The same environments come as indices on the device, indices on the host and a mask.

        Returns the managers' logs.
        """
        env = self._env
        env.recorder_manager.record_pre_reset(env_ids)
        env.curriculum_manager.compute(env_ids=env_ids)
        env.store.io.reset_buffers(env_ids)
        env.state.restore(env_ids)
        env.event_manager.run("reset", env_ids)
        log = env.command_manager.reset(env_ids)
        if restore is not None:
            restore()
        for listener in env.listeners:
            listener.after_reset_events(env_ids)
        env.store.flush()
        if self._has_own_events:
            # A built-in event cannot store a bad target, and this check waits for the device.
            env.targets.check(env_ids)
        env.episode_length_buf.index_fill_(0, env_ids, 0)
        env.episode_step.index_fill_(0, env_ids, 0)
        self._judge.episodes.restart(envs)
        self._judge.fresh_envs = mask
        env.store.forget_derived()
        for manager in (
            env.observation_manager,
            env.action_manager,
            env.reward_manager,
            env.curriculum_manager,
            env.event_manager,
            env.condition_manager,
            env.recorder_manager,
        ):
            log |= manager.reset(env_ids)
        env.recorder_manager.record_post_reset(env_ids)
        return log

    def _begin(self, envs: np.ndarray, observed: Observations) -> Observations:
        """Keep the observation, in which ``environments`` start an episode, and return the caller's copy."""
        self._env.obs_buf = observed
        for listener in self._env.listeners if len(envs) else ():
            listener.after_reset(envs)
        return {group: values.clone() for group, values in observed.items()}
