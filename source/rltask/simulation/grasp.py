"""Works out from the shapes where and how the hand best holds an object or a handle."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rltask.assets.grasp_plan import planned_grasps
from rltask.assets.solids import Solid, handle_approach, handle_points
from rltask.assets.transforms import transform
from rltask.simulation.entity import entity_key
from rltask.simulation.hand import Hand
from rltask.simulation.protocol import Env
from rltask.simulation.solids import Solids, by_env, outline_of, solids_of

DOWN = (0.0, 0.0, -1.0)
ROOM = 0.004
"""Metres that the fingertips keep from the support, and the palm from the object."""
FINGER_ROOM, FIXED_JAW_ROOM = 0.02, 0.01
"""Metres between an open finger and the object, where the gripper opens that far."""
FINGER_RADIUS = 0.022
"""Metres around the middle of an open finger in which another object is in its way."""
WIDTH_COST, CROWD_COST, TWIST_COST, MISFIT_COST = 100.0, 3.0, 2.0, 100.0
"""What counts against a grasp, in radians of turning: each metre of width, a neighbour, a twisted wrist, no fit."""
DISTANCE_COST = 10.0
"""Of each metre to a planned grasp, so that the hand keeps to one of two that are alike."""
END_ROOM = 0.025
"""Metres from an object's end at which a hand holds it in a handover."""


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
    """It keeps no history. Of the grasps that are equally good it takes the one that the hand is nearest to.

    Args:
        partner: The other hand of a handover. Each takes one end of the object.
    """

    def __init__(
        self, env: Env, hand: Hand, entity: Any, approach: list[float] | None = None, partner: Hand | None = None
    ) -> None:
        self._env, self._hand = env, hand
        uid, link, offset = entity_key(entity)
        start = env.state.declared_axes(hand.frame)[:, 2]
        self._is_handle = link is not None
        if link is None:
            solid = outline_of(env, uid)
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
            if other != uid and other not in env.layout.all_robots
            for each in solids_of(env, other)
        ]
        self.surroundings = Solids(env, others) if others else None
        self._planned = self.homeward = None
        if partner is not None:
            homeward = (hand.start_position - partner.start_position) * [1, 1, 0]
            self.homeward = env.state.constant((homeward / max(np.linalg.norm(homeward), 1e-6)).tolist())
            """The level direction from the partner's side to this hand's."""
        elif link is None and hand.yaws and any(each.fpath or each.parts for each in env.layout.objects[uid].shapes):
            version = env.layout.robot.physics_version
            self._planned = env.state.tensor(
                by_env(env, uid, lambda each: planned_grasps(each.mesh(version), hand.jaws))
            )

    def opening(self, width: Tensor) -> Tensor:
        """The gap with which the fingers pass the shape."""
        room = FINGER_ROOM if self._hand.jaws.fixed_face is None else FIXED_JAW_ROOM
        return (width + 2 * room).clamp_max(self._hand.widest)

    def aim(self) -> Aim:
        return self._env.store.remember(self, self._find)

    def to_end(self) -> Tensor:
        """In a handover: the vector from the object's centre to this hand's grasp, on its longest axis."""
        assert self.homeward is not None
        centre, axes = (values[:, 0] for values in self.shape.poses())
        half, longest = self.shape.reach(torch.eye(3, device=centre.device))[..., 0, :].expand_as(centre).max(1)
        end = axes.take_along_dim(longest.view(-1, 1, 1), dim=2)[..., 0] * (half - END_ROOM).relu().unsqueeze(1)
        hand = (self._env.state.position(self._hand.frame) - centre) * self._env.state.constant((1.0, 1.0, 0.0))
        # A hand that is over one end keeps to it.
        is_over = torch.minimum((hand - end).norm(dim=1), (hand + end).norm(dim=1)).unsqueeze(1) < END_ROOM
        return torch.where(_dot(end, torch.where(is_over, hand, self.homeward)) < 0, -end, end)

    def _find(self) -> Aim:
        hand, jaws = self._hand, self._hand.jaws
        own = self._env.state.transform(hand.frame)
        centre, axes = (values[:, 0] for values in self.shape.poses())
        approach = axes @ self._approach if self._is_handle else self._approach.expand_as(centre)
        across = _carried(own[:, :3, 1], own[:, :3, 2], approach)
        centre = centre if self.homeward is None else centre + self.to_end()
        centre, closing, width, spin = self._closing(centre, axes, approach, across)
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

    def _closing(self, centre: Tensor, axes: Tensor, approach: Tensor, across: Tensor) -> tuple[Tensor, ...]:
        """Where and in which direction to close, the shape's width there, and the angle from ``across`` to that."""
        hand, normal, ways = self._hand, approach.unsqueeze(1), across.unsqueeze(1)
        if self._planned is not None:
            ways = self._planned[..., 3:6] @ axes.mT
        elif hand.yaws:
            round_ways = [torch.linalg.cross(normal, axes.mT[:, 2:]), ways] if self.shape.is_round else []
            ways = torch.cat([axes.mT, *round_ways], dim=1)
        ways = torch.cat([ways, -ways], dim=1) if hand.yaws else ways
        ways = ways - normal * _dot(ways, normal)
        lengths = ways.norm(dim=2, keepdim=True).clamp_min(1e-6)
        ways, centres = ways / lengths, centre.unsqueeze(1).expand_as(ways)
        if self._planned is None:
            widths = 2 * self.shape.reach((ways @ axes).unsqueeze(1))[:, 0]
            own_costs = WIDTH_COST * widths
        else:
            centres, widths, own_costs = self._planned_options(centre, axes, normal)
        if not hand.yaws:
            return centre, ways[:, 0], widths[:, 0], torch.zeros_like(widths[:, 0])
        sideways = torch.linalg.cross(approach, across).unsqueeze(1)
        spins = torch.atan2(_dot(ways, sideways), _dot(ways, across.unsqueeze(1)))[..., 0]
        at_start = _carried(hand.start_axes[:, 1], hand.start_axes[:, 2], approach).unsqueeze(1)
        costs = spins.abs() + own_costs + TWIST_COST * (_dot(ways, at_start)[..., 0] < -0.2)
        costs = costs + MISFIT_COST * ((lengths[..., 0] < 0.5) | (widths > hand.widest - ROOM))
        if self.surroundings is not None:
            fingers = centres + ways * (self.opening(widths) / 2 + 0.01).unsqueeze(2)
            crowding = (1 - self.surroundings.distances(fingers) / FINGER_RADIUS).relu().sum(1)
            costs = costs + CROWD_COST * (crowding + crowding.roll(ways.shape[1] // 2, dims=1))
        best = costs.argmin(1, keepdim=True)
        return (
            centres.take_along_dim(best.unsqueeze(2), dim=1)[:, 0],
            ways.take_along_dim(best.unsqueeze(2), dim=1)[:, 0],
            widths.gather(1, best)[:, 0],
            spins.gather(1, best)[:, 0],
        )

    def _planned_options(self, centre: Tensor, axes: Tensor, normal: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The centre, the width and the cost of each planned grasp, once for each way round."""
        assert self._planned is not None
        planned = self._planned.repeat(1, 2, 1)
        shifts = (planned[..., :3] - self.shape.centre) @ axes.mT
        centres = centre.unsqueeze(1) + shifts - normal * _dot(shifts, normal)
        away = centres - self._env.state.position(self._hand.frame).unsqueeze(1)
        distances = (away - normal * _dot(away, normal)).norm(dim=2)
        askew = 1 - _dot(planned[..., 6:9] @ axes.mT, normal)[..., 0]
        return centres, planned[..., 9], planned[..., 10] + DISTANCE_COST * distances + MISFIT_COST * askew


def _dot(one: Tensor, other: Tensor) -> Tensor:
    return (one * other).sum(-1, keepdim=True)


def _carried(vector: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """A vector at right angles to ``start``, after the shortest turn of ``start`` onto ``end``."""
    return vector - (start + end) * (_dot(vector, end) / (1 + _dot(start, end)).clamp_min(1e-3))
