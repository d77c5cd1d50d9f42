"""The shapes by which conditions show where they want something to be."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from rltask.mdp.params import Env, torch

THICKNESS, PLATE, DOT = 0.004, 0.16, 0.02
"""Metres: across a flat shape, along one that has no edge, and across a target that has no tolerance."""
HALF = 0.5**0.5
UPRIGHT = (0.0, 0.0, 0.0, 1.0)
FACING = {0: (0.0, HALF, 0.0, HALF), 1: (HALF, 0.0, 0.0, HALF), 2: UPRIGHT}
"""Quaternions that lay a cylinder's z along each axis."""


@dataclass(frozen=True)
class Goal:
    """One shape, the same in every environment. Only its pose differs."""

    kind: Literal["tolerance", "region", "height", "target"]
    shape: Literal["sphere", "cylinder", "box"]
    size: tuple[float, ...]
    """The full extents along the shape's own axes. A cylinder's axis is its z."""
    rotation: tuple[float, ...] = UPRIGHT
    """A quaternion, xyzw."""
    tolerance: float | None = None
    axes: tuple[int, ...] = (0, 1, 2)
    """The axes that the condition measures."""
    target: str | None = None
    entity: Any = None
    centre: tuple[float, ...] = (0.0, 0.0, 0.0)
    """Where it is, unless it is around a ``target`` or an ``entity``.

    A height takes x and y from its entity, and a region is in its entity's frame.
    """
    name: str = field(default="", compare=False)
    """The condition, such as ``success.task.placed.near``, or ``targets.KEY`` if none gives that target a tolerance."""

    def poses(self, env: Env) -> torch.Tensor:
        """``(num_envs, 7)``: its centre now, from each environment's origin, and its quaternion."""
        if self.kind == "region" and self.entity is not None:
            centre = env.state.transform(self.entity) @ env.state.constant([*self.centre, 1.0])
            return torch.cat([centre[:, :3], env.state.pose(self.entity)[:, 3:]], dim=1)
        return torch.cat([self._positions(env), env.state.constant(self.rotation).expand(env.num_envs, 4)], dim=1)

    def _positions(self, env: Env) -> torch.Tensor:
        if self.target is not None:
            return env.targets[self.target][:, :3]
        centre = env.state.constant(self.centre).expand(env.num_envs, 3)
        if self.entity is None:
            return centre
        position = env.state.position(self.entity)
        return torch.cat([position[:, :2], (centre if self.kind == "height" else position)[:, 2:]], dim=1)


def around(key: str) -> Callable[[dict[str, Any]], Goal]:
    """A ball over three axes, a disc over two or a slab over one, around the target or entity in this parameter."""

    def draw(params: dict[str, Any]) -> Goal:
        axes, width, centre = tuple(params["axes"]), 2 * params["tolerance"], params[key]
        measured = {"tolerance": width / 2, "axes": axes, "target" if isinstance(centre, str) else "entity": centre}
        if len(axes) == 3:
            return Goal("tolerance", "sphere", (width,) * 3, **measured)
        if len(axes) == 2:
            return Goal("tolerance", "cylinder", (width, width, THICKNESS), FACING[3 - sum(axes)], **measured)
        return Goal("tolerance", "box", tuple(width if axis in axes else PLATE for axis in range(3)), **measured)

    return draw


def region(params: dict[str, Any]) -> Goal:
    sides = list(zip(*params["region"], strict=True))
    size = tuple(max(high - low, THICKNESS) for low, high in sides)
    return Goal(
        "region", "box", size, entity=params.get("frame_cfg"), centre=tuple((low + high) / 2 for low, high in sides)
    )


def plate(params: dict[str, Any]) -> Goal:
    size, centre = (PLATE, PLATE, THICKNESS), (0.0, 0.0, params["height"])
    return Goal("height", "box", size, axes=(2,), entity=params["entity_cfg"], centre=centre)
