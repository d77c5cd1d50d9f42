"""Conditions made of conditions.

Every part is measured once on every step. The whole is invalid where any part is. A part's mask is a metric under its
name, and its own metrics are kept below that name.
"""

from __future__ import annotations

from functools import reduce
from typing import Any

from rltask.declaration.fields import Count
from rltask.mdp.functor import Functor, known_for
from rltask.mdp.params import Child, Children, Env, torch
from rltask.mdp.result import ConditionResult

OWN_METRICS = ("count", "held_steps", "stage", "advanced")


def _names_are_free(params: dict[str, Any], _scope: Any) -> None:
    if taken := [name for name in params.get("conditions", ()) if name in OWN_METRICS]:
        raise ValueError(f"'{taken[0]}' is the name of a combinator's metric. Give the condition another name.")


@known_for(check=_names_are_free)
class _Combinator(Functor):
    def __init__(self, cfg: Any, env: Env) -> None:
        from rltask.mdp.result_checker import ResultChecker

        super().__init__(cfg, env)
        self._parts = cfg.params.get("conditions") or {"condition": cfg.params["condition"]}
        self._checkers = {
            name: ResultChecker(f"{name} ({part.func.__name__})", env.num_envs, env.episode_step.device)
            for name, part in self._parts.items()
        }
        self._begun: torch.Tensor | None = None

    def reset(self, env_ids: torch.Tensor | None = None) -> None:
        for part in self._parts.values():
            if hasattr(part.func, "reset"):
                part.func.reset(env_ids=env_ids)

    def _if_begun(self, mask: torch.Tensor) -> torch.Tensor:
        """Without the environments in which an enclosing sequence has not yet reached this condition."""
        return mask if self._begun is None else mask & self._begun

    def _begun_for(self, index: int) -> torch.Tensor | None:
        return self._begun

    def _measure(self, env: Env) -> dict[str, ConditionResult]:
        for index, part in enumerate(self._parts.values()):
            if isinstance(part.func, _Combinator):
                part.func._begun = self._begun_for(index)
        return {name: self._checkers[name](part.func(env, **part.params)) for name, part in self._parts.items()}

    def _measure_all(self, env: Env) -> tuple[torch.Tensor, torch.Tensor, dict[str, torch.Tensor]]:
        """The parts' masks as the lines of one tensor, where all parts are valid, and their metrics."""
        results = self._measure(env)
        metrics = {}
        for name, result in results.items():
            metrics[name] = result.satisfied
            metrics |= {f"{name}.{key}": value for key, value in result.metrics.items()}
        valid = reduce(torch.logical_and, (result.valid for result in results.values()))
        return torch.stack([result.satisfied for result in results.values()]), valid, metrics


class _Counting(_Combinator):
    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._count = torch.zeros_like(env.episode_step)

    def reset(self, env_ids: torch.Tensor | None = None) -> None:
        super().reset(env_ids)
        self._count.zero_() if env_ids is None else self._count.index_fill_(0, env_ids, 0)


class all_(_Combinator):
    """Every one of `conditions` holds. They are a list, or a mapping that names them."""

    def __call__(self, env: Env, conditions: Children) -> ConditionResult:
        holds, valid, metrics = self._measure_all(env)
        return ConditionResult(holds.all(0), valid, metrics)


class any_(_Combinator):
    """Some one of `conditions` holds."""

    def __call__(self, env: Env, conditions: Children) -> ConditionResult:
        holds, valid, metrics = self._measure_all(env)
        return ConditionResult(holds.any(0), valid, metrics)


def _count_is_reachable(params: dict[str, Any], scope: Any) -> None:
    _names_are_free(params, scope)
    if params["count"] > len(params["conditions"]):
        raise ValueError(f"count is {params['count']}, but there are only {len(params['conditions'])} conditions.")


@known_for(check=_count_is_reachable)
class at_least(_Combinator):
    """At least `count` of `conditions` hold. Metric: `count`."""

    def __call__(self, env: Env, count: Count, conditions: Children) -> ConditionResult:
        holds, valid, metrics = self._measure_all(env)
        holding = holds.sum(0)
        return ConditionResult(holding >= count, valid, metrics | {"count": holding})


@known_for(negates=True)
class not_(_Combinator):
    """`condition` is valid and does not hold. Its metrics pass through."""

    def __call__(self, env: Env, condition: Child) -> ConditionResult:
        result = self._measure(env)["condition"]
        return ConditionResult(~result.satisfied, result.valid, result.metrics)


class held_for(_Counting):
    """`condition` has held on each of the last `steps` steps. Metric: `held_steps`, beside its own."""

    def __call__(self, env: Env, steps: Count, condition: Child) -> ConditionResult:
        result = self._measure(env)["condition"]
        self._count.add_(1).mul_(self._if_begun(result.satisfied))
        return ConditionResult(self._count >= steps, result.valid, result.metrics | {"held_steps": self._count})


@known_for(remembers="")
class ever(_Counting):
    """`condition` has held on some step of this episode. Its metrics pass through."""

    def __call__(self, env: Env, condition: Child) -> ConditionResult:
        result = self._measure(env)["condition"]
        self._count.add_(self._if_begun(result.satisfied))
        return ConditionResult(self._count > 0, result.valid, result.metrics)


@known_for(has_stages=True, remembers=".stage")
class sequence(_Counting):
    """`conditions` have held in order, and the last holds now. Metrics: `stage` (how many are passed), `advanced`.

    An environment passes at most one stage per step. Within a stage, `held_for`, `ever` and `sequence` count from its
    start.
    """

    def _begun_for(self, index: int) -> torch.Tensor | None:
        return self._if_begun(self._count >= index) if index else self._begun

    def __call__(self, env: Env, conditions: Children) -> ConditionResult:
        holds, valid, metrics = self._measure_all(env)
        stages = len(self._parts)
        current_holds = self._if_begun(holds.gather(0, self._count.clamp_max(stages - 1).unsqueeze(0))[0] & valid)
        advanced = current_holds & (self._count < stages)
        self._count.add_(advanced)
        satisfied = current_holds & (self._count == stages)
        return ConditionResult(satisfied, valid, metrics | {"stage": self._count, "advanced": advanced})
