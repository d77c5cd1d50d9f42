"""The parts of a step's ``info`` that RL libraries read."""

from typing import Any

import numpy as np
import torch
from torch.utils import _pytree

from rltask.env.endings import Endings


class ByEnvironment(dict[Any, Any]):
    """An environment's index gives its own values, as Stable-Baselines3's wrapper expects of everything in ``info``."""

    def __missing__(self, key: Any) -> dict[str, Any]:
        if not isinstance(key, int):
            raise KeyError(key)
        return {name: (ByEnvironment(value) if isinstance(value, dict) else value)[key] for name, value in self.items()}


# So that torch's tree_map, with which people move or copy an `info`, still looks inside.
_pytree.register_pytree_node(
    ByEnvironment,
    lambda node: (list(node.values()), list(node)),
    lambda values, keys: ByEnvironment(zip(keys, values, strict=True)),
)


class LatestEndings:
    """Rates over each environment's latest whole episode, so that quick episodes count no more than slow ones."""

    def __init__(self, num_envs: int, has_success: bool) -> None:
        self._has_success = has_success
        self._causes, self._accepted = np.full(num_envs, -1), np.zeros(num_envs, dtype=bool)

    def log(self, endings: Endings) -> dict[str, torch.Tensor]:
        """Empty until every environment has ended one, since the first to end are the quick ones."""
        envs = endings.envs[endings.counted]
        self._causes[envs], self._accepted[envs] = endings.cause[endings.counted], endings.accepted[endings.counted]
        if self._causes.min() < 0:
            return {}
        names = [f"Endings/{name}" for name in endings.cause_names] + ["Metrics/success_rate"] * self._has_success
        counts = [*np.bincount(self._causes, minlength=len(endings.cause_names)), self._accepted.sum()]
        return dict(
            zip(names, torch.from_numpy(np.array(counts, np.float32) / len(self._causes)).unbind(), strict=False)
        )
