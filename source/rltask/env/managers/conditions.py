"""Measures each condition once per step."""

from typing import Any

from isaaclab.managers import ManagerBase, ManagerTermBase

from rltask.env.managers.cfgs import ConditionCfg
from rltask.mdp.result import ConditionResult
from rltask.mdp.result_checker import ResultChecker
from rltask.simulation import internals


class ConditionManager(internals.PlainTermsHooks, ManagerBase):
    """Its configuration maps ``group.name`` to a :class:`ConditionCfg`."""

    cfg: dict[str, ConditionCfg]

    def __init__(self, cfg: dict[str, ConditionCfg], env: Any) -> None:
        super().__init__(cfg, env)
        self._checkers = {name: ResultChecker(name, env.num_envs, env.episode_step.device) for name in cfg}

    @property
    def active_terms(self) -> list[str]:
        return list(self.cfg)

    def get_term_cfg(self, name: str) -> ConditionCfg:
        return self.cfg[name]

    def compute(self) -> dict[str, ConditionResult]:
        return {name: self._checkers[name](term.func(self.env, **term.params)) for name, term in self.cfg.items()}

    def reset(self, env_ids: Any = None) -> dict[str, float]:
        for term in self.cfg.values():
            if isinstance(term.func, ManagerTermBase):
                term.func.reset(env_ids)
        return {}
