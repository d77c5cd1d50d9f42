"""How a hand gets to a place without hitting what is on the way."""

import torch
from torch import Tensor

from rltask.simulation.protocol import Env
from rltask.simulation.solids import Solids

UP = (0.0, 0.0, 1.0)
RISE_FIRST = 0.03
"""Metres below its safe height at which the hand stops moving sideways."""
HIGHEST_DETOUR = 0.25


def travel(
    offset: Tensor,
    approach: Tensor,
    standoff: Tensor,
    inner: Tensor | float,
    outer: Tensor | float,
    unready: Tensor | float,
) -> Tensor:
    """The vector to move by, down a funnel that ends at ``offset``.

    It keeps ``standoff`` short of the end while it is more than ``outer`` to the side, and goes all the way within
    ``inner``. ``unready`` counts as further metres to the side.
    """
    ahead = (offset * approach).sum(1)
    sideways = offset - approach * ahead.unsqueeze(1)
    forward = ahead - standoff * ((sideways.norm(dim=1) + unready - inner) / (outer - inner)).clamp(0, 1)
    return sideways * (1 + forward / RISE_FIRST).clamp(0, 1).unsqueeze(1) + approach * forward.unsqueeze(1)


def clearance_over(things: Solids | None, start: Tensor, end: Tensor, radius: float) -> Tensor:
    """How far above ``end`` the highest thing within ``radius`` of the way reaches, and at least 0."""
    if things is None:
        return torch.zeros_like(end[:, 2])
    (centres, extents), way = things.bounds(), (end - start)[:, None, :2]
    towards = centres[..., :2] - start[:, None, :2]
    share = ((towards * way).sum(2, keepdim=True) / way.square().sum(2, keepdim=True).clamp_min(1e-9)).clamp(0, 1)
    is_near = ((towards - share * way).abs() < extents[..., :2] + radius).all(2)
    heights = centres[..., 2] + extents[..., 2] - end[:, 2:]
    return (heights * (is_near & (heights < HIGHEST_DETOUR))).amax(1).relu()


def floor_under(env: Env, things: Solids | None, point: Tensor, allowance: Tensor) -> Tensor:
    """The height of what an object would rest on at a point. A surface may be ``allowance`` above the point."""
    ground = torch.full_like(allowance, env.layout.ground.height if env.layout.ground else -torch.inf)
    if things is None:
        return ground
    centres, extents = things.bounds()
    tops = centres[..., 2] + extents[..., 2]
    is_under = ((centres - point.unsqueeze(1)).abs() < extents)[..., :2].all(2) & (
        tops < (point[:, 2] + allowance).unsqueeze(1)
    )
    return torch.maximum(ground, tops.masked_fill(~is_under, -torch.inf).amax(1))
