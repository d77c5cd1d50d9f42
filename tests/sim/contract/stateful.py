"""A user's terms that keep state, or lean on their defaults."""

from collections import deque

import torch

from rltask import Action, Functor


class calls_seen(Functor):
    """Counts its calls since an environment's reset: in place, by rebinding, and over all environments in a queue."""

    def __init__(self, cfg, env):
        super().__init__(cfg, env)
        self.in_place, self.rebound, self.queue = torch.zeros(env.num_envs), torch.zeros(env.num_envs), deque()
        self.live = env.episode_step

    def reset(self, env_ids=None):
        self.in_place[env_ids] = self.rebound[env_ids] = 0

    def __call__(self, env):
        self.in_place += 1
        self.rebound = self.rebound + 1
        self.queue.append(None)
        return torch.stack([self.in_place, self.rebound, self.live, torch.full_like(self.live, len(self.queue))], 1)


class Spin(Action):
    drive = "velocity"

    def __init__(self, cfg, env):
        super().__init__(cfg, env)
        self.dim = cfg.params["width"]

    def __call__(self, env, action, part_name: str = "hand", width: int = 2):
        pass
