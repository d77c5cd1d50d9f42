"""Holds each condition to the shape of its result."""

from typing import Any

import torch

from rltask.errors import UserError
from rltask.mdp.result import ConditionResult


class ResultChecker:
    """Checks one condition's results, and copies them so that later writes cannot change them."""

    def __init__(self, name: str, num_envs: int, device: torch.device) -> None:
        self._name, self._num_envs, self._device = name, num_envs, device
        self._layout: dict[str, tuple[torch.Size, torch.dtype]] | None = None

    def __call__(self, result: Any) -> ConditionResult:
        if not isinstance(result, ConditionResult):
            raise self._error(f"returned {type(result).__name__}, not a ConditionResult")
        for label, mask in (("satisfied", result.satisfied), ("valid", result.valid)):
            self._check_tensor(label, mask)
            if mask.dtype != torch.bool or mask.dim() != 1:
                found = f"{mask.dtype} of shape {tuple(mask.shape)}"
                raise self._error(f"returned `{label}` as {found}, not torch.bool of shape ({self._num_envs},)")
        if not isinstance(result.metrics, dict) or not all(isinstance(name, str) for name in result.metrics):
            raise self._error("returned `metrics` that are not a dict from names to tensors")
        for name, metric in result.metrics.items():
            self._check_tensor(name, metric)
        layout = {name: (metric.shape, metric.dtype) for name, metric in result.metrics.items()}
        if self._layout is None:
            self._layout = layout
        elif layout != self._layout:
            raise self._error(f"changed the name, shape or dtype of its metrics, from {self._layout} to {layout}")
        metrics = {name: metric.clone() for name, metric in result.metrics.items()}
        return ConditionResult(result.satisfied & result.valid, result.valid.clone(), metrics)

    def _check_tensor(self, label: str, value: Any) -> None:
        if not isinstance(value, torch.Tensor):
            raise self._error(f"returned `{label}` as {type(value).__name__}, not a tensor")
        if value.dim() == 0 or value.shape[0] != self._num_envs:
            raise self._error(f"returned `{label}` with shape {tuple(value.shape)}, not ({self._num_envs}, ...)")
        if value.device != self._device:
            raise self._error(f"returned `{label}` on device {value.device}, not {self._device}")

    def _error(self, fault: str) -> UserError:
        return UserError(f"The condition '{self._name}' {fault}.")
