"""Lets a task that is written in Python be trained and evaluated as a declared one is."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor

from rltask.env.endings import Endings, EpisodeCounter
from rltask.env.listener import Listener


class PythonEnv(gym.Wrapper):
    """An episode succeeds by a termination term called ``success``, or else by ``info["success"]``."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._base, manager = env, getattr(env, "termination_manager", None)
        self._terms = [] if manager is None else sorted(manager.active_terms, key=lambda name: name == "success")
        self._counter = EpisodeCounter(env.num_envs, self._terms or ["terminated", "time_limit"])
        self._is_past_ending = False
        self.has_success = "success" in self._terms
        self.listeners: list[Listener] = []
        self.endings: Endings | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.env, name)

    def positions(self) -> dict[str, Tensor]:
        """None is known for an ending, since Isaac Lab has reset the environment by then."""
        objects, origins = self._base.scene.rigid_objects, self._base.scene.env_origins
        starts = {name: asset.data.root_link_pos_w.torch - origins for name, asset in objects.items()}
        return {} if self._is_past_ending else starts

    def shape_names(self, env_id: int) -> dict[str, str]:
        return {}

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:  # pyright: ignore[reportIncompatibleMethodOverride]
        result = self._base.reset(**options)
        self._begin(np.arange(self._base.num_envs))
        return result

    def step(self, action: Tensor) -> Any:
        env = self._base
        # Training staggers the environments by moving Isaac Lab's counter ahead.
        is_whole = env.episode_length_buf <= torch.from_numpy(self._counter.steps).to(env.device)
        _, reward, terminated, truncated, info = result = env.step(action)
        causes = [env.termination_manager.get_term(name) for name in self._terms] or [terminated > truncated, truncated]
        success = causes[-1] if "success" in self._terms else info.get("success")
        never = torch.zeros_like(terminated)
        self.has_success = isinstance(success, Tensor) and success.shape == never.shape
        success = success.bool() if self.has_success else never
        self._counter.advance()
        status = torch.stack([success, success, never, terminated | truncated, is_whole, *causes])
        self.endings, self._is_past_ending = self._counter.collect(status.cpu().numpy()), True
        for listener in self.listeners:
            listener.after_outcome(reward, self.endings)
        self._begin(self.endings.envs)
        return result

    def _begin(self, envs: np.ndarray) -> None:
        self._is_past_ending = False
        self._counter.restart(envs)
        for listener in self.listeners if len(envs) else ():
            listener.after_reset(envs)
