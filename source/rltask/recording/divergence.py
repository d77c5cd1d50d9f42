"""How far a replay is from its recording."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from isaaclab.utils.math import quat_error_magnitude
from torch import Tensor

from rltask.recording.quantities import SceneQuantities

THRESHOLD = 1e-3
"""In metres or radians."""


@dataclass(frozen=True)
class Divergence:
    """Over positions, orientations and joint positions. The error is None if only one side stayed finite."""

    max_state_error: float | None
    max_error_in: str | None
    first_divergent_step: int | None
    first_divergent_in: str | None


def divergence(layout: Any, scene: SceneQuantities, steps: Tensor, recorded: Tensor, measured: Tensor) -> Divergence:
    """Each argument has one line for each of ``steps``."""
    both_lost = ~recorded.isfinite().all(dim=1) & ~measured.isfinite().all(dim=1)
    labels, errors = zip(*_errors(layout, scene, recorded.double(), measured.double()), strict=True)
    table = torch.stack(errors, dim=1).nan_to_num(math.inf, math.inf).masked_fill(both_lost.unsqueeze(1), 0.0)
    largest, column = table.max(dim=1)
    worst, over = int(largest.argmax()), (largest > THRESHOLD).nonzero()[:, 0]
    first = int(over[steps[over].argmin()]) if len(over) else None
    return Divergence(
        float(largest[worst]) if largest[worst].isfinite() else None,
        labels[column[worst]] if largest[worst] else None,
        None if first is None else int(steps[first]),
        None if first is None else labels[column[first]],
    )


def _errors(layout: Any, scene: SceneQuantities, recorded: Tensor, measured: Tensor) -> Iterator[tuple[str, Tensor]]:
    for quantity in scene.all:
        old, new = recorded[:, quantity.columns], measured[:, quantity.columns]
        if quantity.name == "root_pose":
            yield f"{quantity.uid} position", (new[:, :3] - old[:, :3]).norm(dim=1)
            angle = quat_error_magnitude(new[:, 3:], old[:, 3:])
            yield f"{quantity.uid} orientation", angle.masked_fill((new[:, 3:] == old[:, 3:]).all(dim=1), 0.0)
        elif quantity.name == "joint_position":
            joints = layout.jointed[quantity.uid].description.joint_names
            yield from zip((f"{quantity.uid} {joint}" for joint in joints), (new - old).abs().unbind(1), strict=True)
