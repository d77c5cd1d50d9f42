"""The one loop that steps episodes. Evaluation, recording, video, the viewer and the trial listen to it."""

import numpy as np
import torch

from rltask.env.endings import Endings
from rltask.errors import UserError
from rltask.rollout.policies import Policy
from rltask.simulation.protocol import EpisodicEnv


class Rollout:
    """A policy acting in an environment. Making it resets the environment, so add the listeners first."""

    def __init__(self, env: EpisodicEnv, policy: Policy, seed: int | None = None) -> None:
        self.env, self.policy = env, policy
        self.restart(seed)

    @torch.no_grad()
    def restart(self, seed: int | None = None) -> None:
        self.observations, _ = self.env.reset(seed=seed)
        self._reset_policy(np.arange(self.env.num_envs))

    @torch.no_grad()
    def step(self) -> list[Endings]:
        """Returns the episodes that the environment has ended, and those that the policy's program has."""
        env, policy = self.env, self.policy
        self.action = policy.act(self.observations)
        if not self.action.isfinite().all():
            raise UserError(f"The actions of {policy.name} are not finite.")
        self.observations, *_ = env.step(self.action.clone())
        assert env.endings is not None
        ended = [env.endings]
        # The environment knows nothing of a program, so episodes that finish it are ended from here.
        if policy.program is not None and (verdicts := policy.program.verdicts()) is not None:
            ended.append(verdicts)
            for listener in env.listeners:
                listener.after_verdicts(verdicts)
            self.observations, _ = env.reset(verdicts.envs)
        self._reset_policy(np.concatenate([endings.envs for endings in ended]))
        return ended

    def _reset_policy(self, envs: np.ndarray) -> None:
        if len(envs):
            self.policy.reset(torch.from_numpy(envs).to(self.env.device))


class Quota:
    """Gives each environment a fixed number of episodes, so that quick episodes cannot crowd out slow ones."""

    def __init__(self, episodes: int, num_envs: int) -> None:
        self.left = episodes // num_envs + (np.arange(num_envs) < episodes % num_envs)

    @property
    def is_met(self) -> bool:
        return not self.left.any()

    def admit(self, envs: np.ndarray) -> np.ndarray:
        """Returns a mask of the ended environments whose episode counts."""
        wanted = self.left[envs] > 0
        self.left[envs] -= wanted
        return wanted
