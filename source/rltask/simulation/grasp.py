"""Works out from the shapes where and how the hand best holds an object or a handle."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rltask.assets.solids import Solid, handle_approach, handle_points
from rltask.assets.transforms import transform
from rltask.simulation.entity import entity_key
from rltask.simulation.hand import Hand
from rltask.simulation.protocol import Env
from rltask.simulation.solids import Solids, solids_of

DOWN = (0.0, 0.0, -1.0)
ROOM = 0.004
"""Metres that the fingertips keep from the support, and the palm from the object."""
FINGER_ROOM, FIXED_JAW_ROOM = 0.02, 0.01
"""Metres between an open finger and the object, where the gripper opens that far."""
FINGER_RADIUS = 0.022
"""Metres around the middle of an open finger in which another object is in its way."""
WIDTH_COST, CROWD_COST, TWIST_COST, MISFIT_COST = 100.0, 3.0, 2.0, 100.0
"""What counts against a grasp, in radians of turning: each metre of width, a neighbour, a twisted wrist, no fit."""


class Aim(NamedTuple):
    """The best grasp, in the environment's axes."""

    offset: Tensor
    turn: Tensor
    """The vector and the rotation vector that take the hand there."""
    approach: Tensor
    width: Tensor
    depth: Tensor
    """How far the shape extends from the grasp against the approach."""


class Grasp:
    """It keeps no history. Of the grasps that are equally good it takes the one that the hand is nearest to."""

    def __init__(self, env: Env, hand: Hand, entity: Any, approach: list[float] | None = None) -> None:
        self._env, self._hand = env, hand
        uid, link, offset = entity_key(entity)
        start = env.state.declared_axes(hand.frame)[:, 2]
        self._is_handle = link is not None
        if link is None:
            ((_, solid),) = solids_of(env, uid)
            entity, direction = uid, np.array(approach or (DOWN if hand.tilts or start[2] < -0.87 else start))
        else:
            further = transform(offset[:3], offset[3:]) if offset else None
            own, body = handle_points(env.layout.jointed[uid].description, link, further)
            solid, axes = (
                Solid.around(own if len(own) else np.zeros((1, 3))),
                env.state.declared_axes(entity),
            )
            direction = (
                np.array(approach) @ axes
                if approach
                else handle_approach(solid, body, start @ axes, hand.tilts, hand.widest)
            )
        self._approach = env.state.constant((direction / np.linalg.norm(direction)).tolist())
        # Along the axis that the approach mostly follows, since a slanted bar would count with its length.
        self._handle_depth = float(solid.half[np.abs(direction).argmax()]) if self._is_handle else None
        self.shape = Solids(env, [(entity, solid)])
        others = [
            each
            for other in (*env.layout.objects, *env.layout.jointed)
            if other not in (uid, env.layout.robot.uid)
            for each in solids_of(env, other)
        ]
        self.surroundings = Solids(env, others) if others else None

    def opening(self, width: Tensor) -> Tensor:
        """The gap with which the fingers pass the shape."""
        room = FINGER_ROOM if self._hand.jaws.fixed_face is None else FIXED_JAW_ROOM
        return (width + 2 * room).clamp_max(self._hand.widest)

    def aim(self) -> Aim:
        return self._env.store.remember(self, self._find)

    def _find(self) -> Aim:
        hand, jaws = self._hand, self._hand.jaws
        own = self._env.state.transform(hand.frame)
        centre, axes = (values[:, 0] for values in self.shape.poses())
        approach = axes @ self._approach if self._is_handle else self._approach.expand_as(centre)
        across = _carried(own[:, :3, 1], own[:, :3, 2], approach)
        closing, width, spin = self._closing(centre, axes, approach, across)
        turn = approach * spin.unsqueeze(1)
        if hand.tilts:
            normal = torch.linalg.cross(own[:, :3, 2], approach)
            sine = normal.norm(dim=1, keepdim=True).clamp_min(1e-6)
            turn = turn + normal / sine * torch.atan2(sine, _dot(own[:, :3, 2], approach))
        else:
            turn = turn * self._env.state.constant((0.0, 0.0, 1.0))
        half = self.shape.reach((approach.unsqueeze(1) @ axes).unsqueeze(1))[:, 0]
        half = half if self._handle_depth is None else torch.full_like(half, self._handle_depth)
        # A handle has no support behind it, so the fingers go past it.
        back = (
            (half + ROOM - jaws.depth).clamp_min(-ROOM)
            if self._is_handle
            else torch.maximum(half + ROOM - jaws.depth, jaws.tip + ROOM - half).relu()
        )
        point = centre - approach * back
        if jaws.fixed_face is not None:
            # Midway between the jaws, so that the fixed one meets the object as the other closes.
            room = ((hand.gap() - width) / 2).clamp(0, FIXED_JAW_ROOM)
            point = point - closing * (jaws.fixed_face + width / 2 + room).unsqueeze(1)
        return Aim(point - own[:, :3, 3], turn, approach, width, (half - back)[:, 0])

    def _closing(self, centre: Tensor, axes: Tensor, approach: Tensor, across: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The direction in which to close, the shape's width along it, and the angle from ``across`` to it."""
        hand, normal, ways = self._hand, approach.unsqueeze(1), across.unsqueeze(1)
        if hand.yaws:
            round_ways = [torch.linalg.cross(normal, axes.mT[:, 2:]), ways] if self.shape.is_round else []
            ways = torch.cat([axes.mT, *round_ways], dim=1)
            ways = torch.cat([ways, -ways], dim=1)
        ways = ways - normal * _dot(ways, normal)
        lengths = ways.norm(dim=2, keepdim=True).clamp_min(1e-6)
        ways = ways / lengths
        widths = 2 * self.shape.reach((ways @ axes).unsqueeze(1))[:, 0]
        if not hand.yaws:
            return ways[:, 0], widths[:, 0], torch.zeros_like(widths[:, 0])
        sideways = torch.linalg.cross(approach, across).unsqueeze(1)
        spins = torch.atan2(_dot(ways, sideways), _dot(ways, across.unsqueeze(1)))[..., 0]
        at_start = _carried(hand.start_axes[:, 1], hand.start_axes[:, 2], approach).unsqueeze(1)
        costs = spins.abs() + WIDTH_COST * widths + TWIST_COST * (_dot(ways, at_start)[..., 0] < -0.2)
        costs = costs + MISFIT_COST * ((lengths[..., 0] < 0.5) | (widths > hand.widest - ROOM))
        if self.surroundings is not None:
            fingers = centre.unsqueeze(1) + ways * (self.opening(widths) / 2 + 0.01).unsqueeze(2)
            crowding = (1 - self.surroundings.distances(fingers) / FINGER_RADIUS).relu().sum(1)
            costs = costs + CROWD_COST * (crowding + crowding.roll(ways.shape[1] // 2, dims=1))
        best = costs.argmin(1, keepdim=True)
        return (
            ways.take_along_dim(best.unsqueeze(2), dim=1)[:, 0],
            widths.gather(1, best)[:, 0],
            spins.gather(1, best)[:, 0],
        )


def _dot(one: Tensor, other: Tensor) -> Tensor:
    return (one * other).sum(-1, keepdim=True)


def _carried(vector: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """A vector at right angles to ``start``, after the shortest turn of ``start`` onto ``end``."""
    return vector - (start + end) * (_dot(vector, end) / (1 + _dot(start, end)).clamp_min(1e-3))
