"""What a condition returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, slots=True)
class ConditionResult:
    """Two bool masks of shape ``(num_envs,)``, and tensors whose leading dimension is ``num_envs``.

    ``valid`` is false where the evidence cannot be trusted. Such an environment is never satisfied.
    """

    satisfied: Tensor
    valid: Tensor
    metrics: dict[str, Tensor] = field(default_factory=dict)


def is_finite(values: Tensor) -> Tensor:
    """Which environments hold only finite numbers."""
    # x - x is 0 for a finite x and NaN otherwise, in fewer operations than isfinite().all().
    zeros = values - values
    return (zeros.flatten(1).sum(1) if zeros.dim() > 1 else zeros) == 0
