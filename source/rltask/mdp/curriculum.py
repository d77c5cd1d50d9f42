"""The built-in curriculum. Evaluation runs without any curriculum, so it measures the task as declared."""

from __future__ import annotations

from typing import Any

import numpy as np
from pydantic import JsonValue, ValidationError

from rltask.declaration.fields import Count, Index, explain
from rltask.declaration.scope import Scope
from rltask.declaration.terms import CONDITION_GROUPS, Term
from rltask.errors import suggest
from rltask.mdp.functor import Functor, known_for
from rltask.mdp.params import Env, torch

_KINDS = {"rewards": "reward", "events": "event"} | dict.fromkeys(CONDITION_GROUPS, "condition")


def _numbers_shape(value: Any) -> tuple[int, ...] | None:
    try:
        array = np.array(value)
    except ValueError:
        return None
    return array.shape if array.dtype.kind in "if" else None


def _names_a_value(params: dict[str, Any], deployment: Any, terms: Any) -> None:
    first, *rest = params["value"].split(".")
    is_weight = first == "rewards" and rest[1:] == ["weight"]
    if first not in _KINDS or not (is_weight or rest[1:2] == ["params"]):
        raise ValueError(f"`value` is rewards.NAME.weight, or SECTION.NAME.params.KEY. {suggest(first, _KINDS)}")
    term = node = getattr(deployment.rl_task if first in CONDITION_GROUPS else deployment.env, first, {})
    for key in rest:
        term, node = node if isinstance(node, Term) else term, dict(node) if isinstance(node, dict | Term) else {}
        if key not in node:
            raise ValueError(f"`value` names '{key}', which the file does not set. {suggest(key, node)}")
        node = node[key]
    if _numbers_shape(node) is None or _numbers_shape(node) != _numbers_shape(params["start"]):
        raise ValueError(f"`start` must be numbers of the same shape as the declared value, {node}.")
    if sum(other.params.get("value") == params["value"] for other in deployment.env.curriculum.values()) > 1:
        raise ValueError(f"two ramps move {params['value']}, so only the last would count.")
    if is_weight or not isinstance(term, Term):
        return
    spec = terms.find(_KINDS[first], term.func)
    if spec.reads_params_once or getattr(term, "mode", None) == "startup":
        raise ValueError(f"{spec.name} reads this value only at start-up, so a ramp would have no effect.")
    keys = rest[len(rest) - rest[::-1].index("params") :]
    try:
        spec.check_params(_replaced(term.model_dump()["params"], keys, params["start"]), Scope(terms))
    except ValidationError as error:
        raise ValueError(f"{spec.name} does not load with `start`: {explain(error.errors()[0], ())}") from None


def _replaced(node: Any, keys: list[str], value: Any) -> Any:
    return {**node, keys[0]: _replaced(node[keys[0]], keys[1:], value)} if keys else value


def _unwrapped(term: Any) -> Any:
    """The term that the file declared. A gate or another adapter holds it as its parameter ``term``."""
    while "term" in term.params and term.func.__module__.startswith("rltask."):
        term = term.params["term"]
    return term


def _fields(node: Any) -> dict[str, Any]:
    return node if isinstance(node, dict) else vars(node)


@known_for(check_in_task=_names_a_value)
class ramp(Functor):
    """Moves a number or list linearly from `start` to its declared value, over `num_steps` control steps of training.

    `value` is a dotted path: `rewards.NAME.weight`, `events.NAME.params.position_range`,
    `success.NAME.params.tolerance` and the like. The ramp begins after `delay_steps`. The value changes for all
    environments whenever an environment resets, and the progress is logged.
    """

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        first, name, *keys, self._key = cfg.params["value"].split(".")
        if first in CONDITION_GROUPS:
            node = env.condition_manager.get_term_cfg(f"{first}.{name}")
        else:
            node = (env.reward_manager if first == "rewards" else env.event_manager).get_term_cfg(name)
        for key in keys:
            node = _fields(_unwrapped(node) if key == "params" else node)[key]
        self._holder = _fields(node)
        self._start, self._end = np.array(cfg.params["start"]), np.array(self._holder[self._key])

    def __call__(
        self, env: Env, env_ids: torch.Tensor, value: str, start: JsonValue, num_steps: Count, delay_steps: Index = 0
    ) -> float:
        progress = min(max((env.common_step_counter - delay_steps) / num_steps, 0.0), 1.0)
        self._holder[self._key] = (self._start * (1 - progress) + self._end * progress).tolist()
        return progress
