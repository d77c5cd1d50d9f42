"""The built-in curriculum. Evaluation runs without any curriculum, so it measures the task as declared."""

from __future__ import annotations

from typing import Any

import numpy as np
from pydantic import JsonValue

from rltask.declaration.fields import Count, Index
from rltask.declaration.survey import section
from rltask.errors import suggest
from rltask.mdp.functor import Functor, checked_by
from rltask.mdp.params import Env, torch

_ROOTS = {"rewards": "env", "events": "env", "success": "rl_task", "failure": "rl_task", "truncation": "rl_task"}


def _numbers_shape(value: Any) -> tuple[int, ...] | None:
    try:
        array = np.array(value)
    except ValueError:
        return None
    return array.shape if array.dtype.kind in "if" else None


def _names_a_value(params: dict[str, Any], scope: Any) -> None:
    first, *rest = params["value"].split(".")
    if first not in _ROOTS or len(rest) < 2:
        raise ValueError(f"`value` is a path such as rewards.NAME.weight. {suggest(first, _ROOTS)}")
    node: Any = section(scope.raw, _ROOTS[first], first)
    for key in rest:
        if key not in section(node):
            raise ValueError(f"`value` names '{key}', which the file does not set. {suggest(key, section(node))}")
        node = node[key]
    if _numbers_shape(node) is None or _numbers_shape(node) != _numbers_shape(params["start"]):
        raise ValueError(f"`start` must be numbers of the same shape as the declared value, {node}.")


@checked_by(_names_a_value)
class ramp(Functor):
    """Moves a number or list linearly from `start` to its declared value, over `num_steps` control steps of training.

    `value` is a dotted path: `rewards.NAME.weight`, `events.NAME.params.position_range`,
    `success.NAME.params.tolerance` and the like. The ramp begins after `delay_steps`. It logs its progress.
    """

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        first, name, *keys, self._key = cfg.params["value"].split(".")
        if first in ("rewards", "events"):
            node = (env.reward_manager if first == "rewards" else env.event_manager).get_term_cfg(name)
        else:
            node = env.condition_manager.get_term_cfg(f"{first}.{name}")
        for key in keys:
            node = (node if isinstance(node, dict) else vars(node))[key]
        self._holder = node if isinstance(node, dict) else vars(node)
        self._start, self._end = np.array(cfg.params["start"]), np.array(self._holder[self._key])

    def __call__(
        self, env: Env, env_ids: torch.Tensor, value: str, start: JsonValue, num_steps: Count, delay_steps: Index = 0
    ) -> float:
        progress = min(max((env.common_step_counter - delay_steps) / num_steps, 0.0), 1.0)
        self._holder[self._key] = (self._start * (1 - progress) + self._end * progress).tolist()
        return progress
