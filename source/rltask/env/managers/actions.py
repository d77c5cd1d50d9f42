"""Runs an :class:`rltask.Action` as one of Isaac Lab's action terms."""

from typing import Any

import torch
from isaaclab.managers import ActionTerm, SceneEntityCfg
from torch import Tensor

from rltask.simulation import internals


class HeldAction(internals.ManagerHooks, ActionTerm):
    """Sets targets once per control step, so there is nothing to do on a substep."""

    def __init__(self, cfg: Any, env: Any) -> None:
        super().__init__(cfg, env)
        for entity in cfg.params.values():
            if isinstance(entity, SceneEntityCfg):
                entity.resolve(env.scene)
                entity.finalize(env.device)
        self.action, self._params = cfg.func(cfg, env), cfg.params
        self._delayed = env.settings.delay_line("action_delay")
        self._raw = torch.zeros(env.num_envs, self.action.dim, device=env.device)

    @property
    def action_dim(self) -> int:
        return self.action.dim

    @property
    def raw_actions(self) -> Tensor:
        return self._raw

    @property
    def processed_actions(self) -> Tensor:
        return self._raw

    def process_actions(self, actions: Tensor) -> None:
        self._raw = actions
        self.action(self.env, self._delayed(actions) if self._delayed else actions, **self._params)

    def apply_actions(self) -> None:
        pass

    def reset(self, env_ids: Any = None) -> None:
        self._raw = self._raw.index_fill(0, env_ids, 0.0)
        self.action.reset(env_ids)
