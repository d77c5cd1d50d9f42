"""Tells physics that has run away, which it does long before any number is infinite."""

import torch
from torch import Tensor

from rltask.declaration.scene import Scene
from rltask.simulation.state import SceneState

LARGEST = torch.finfo(torch.float32).max
MAX_SPEED = 1e3
"""In m/s or rad/s, of a body or a joint."""
MAX_DISTANCE = 1e5
"""Metres from the environment's origin, or radians and metres for a joint without limits."""
BEYOND_LIMITS = {"revolute": 1.0, "prismatic": 0.1}
"""How far a joint may be pushed past its limits."""


class PhysicsBounds:
    """Takes what :meth:`SceneState.physics` returns. Under physics version 1, any finite number is within bounds."""

    def __init__(self, state: SceneState, layout: Scene, limits_can_change: bool) -> None:
        self._state, self._layout, self._limits_can_change = state, layout, limits_can_change
        self._joined: tuple[Tensor, Tensor] | None = None

    def hold(self, physics: dict[str, Tensor]) -> Tensor:
        """The mask of the environments in which everything is within its bounds."""
        if self._joined is None or self._limits_can_change:
            lows, highs = zip(*(self._bounds(name, values) for name, values in physics.items()), strict=True)
            self._joined = torch.cat(lows, dim=1), torch.cat(highs, dim=1)
        return _within(torch.cat(list(physics.values()), dim=1), *self._joined)

    def hold_by_name(self, physics: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: _within(values, *self._bounds(name, values)) for name, values in physics.items()}

    def _bounds(self, name: str, values: Tensor) -> tuple[Tensor, Tensor]:
        uid, _, quantity = name.rpartition(".")
        most = MAX_SPEED if quantity in ("velocity", "joint_vel") else MAX_DISTANCE
        if self._layout.robot.physics_version == 1:
            most = LARGEST
        elif quantity == "joint_pos":
            lower, upper = self._state.joint_limits(uid)
            margin = self._state.constant(
                [BEYOND_LIMITS[joint.kind] for joint in self._layout.jointed[uid].description.joints]
            )
            return (lower - margin).clamp_min(-most), (upper + margin).clamp_max(most)
        return torch.full_like(values, -most), torch.full_like(values, most)


def _within(values: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """NaN equals nothing, so it is never within."""
    return (values.clamp(low, high) == values).all(1)
