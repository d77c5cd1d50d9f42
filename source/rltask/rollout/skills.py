"""The skills of a demonstration. Each steers by the present state, so it can take over from any other policy."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from rltask.declaration import steps
from rltask.mdp.conditions import object_grasped
from rltask.rollout.paths import UP, clearance_over, floor_under, travel
from rltask.simulation.grasp import DOWN, Aim, Grasp
from rltask.simulation.hand import Hand
from rltask.simulation.protocol import Env
from rltask.simulation.solids import Solids, outline_of
from rltask.simulation.symmetry import turn_between

MARGIN = 0.025
"""Metres by which the fingertips, or what they hold, pass over things."""
NEAR, NEAR_TURN = 0.008, 0.2
"""Metres and radians from a grasp within which the fingers close. Closing ones keep on within twice that."""
LEVER = 0.03
"""Metres of misalignment that a radian counts as."""
CONTACT_SPEED = 0.5
"""Metres a second while it pushes an object or pulls a handle."""


class Advice(NamedTuple):
    shift: Tensor
    turn: Tensor
    """The vector and the rotation vector by which the hand should move."""
    gap: Tensor
    """Between the fingers. At 0 they squeeze."""
    is_done: Tensor


class Context(NamedTuple):
    env: Env
    hand: Hand
    entity: Callable[[Any], Any]
    """Turns a file's reference into the entity that ``env.state`` takes."""

    def goal(self, reference: Any, offset: list[float] | None) -> Tensor:
        """The pose of a target, an entity or the origin, moved along the environment's axes."""
        state, shift = (
            self.env.state,
            self.env.state.constant([*(offset or [0.0] * 3), 0.0, 0.0, 0.0, float(not reference)]),
        )
        if isinstance(reference, str):
            return self.env.targets[reference] + shift
        return state.pose(self.entity(reference)) + shift if reference else shift.expand(self.env.num_envs, 7)


class Skill:
    def __init__(self, context: Context) -> None:
        self._context, self._state, self._hand = context, context.env.state, context.hand

    def advise(self) -> Advice:
        raise NotImplementedError

    def hindrance(self, env_id: int) -> str | None:
        """What keeps it from ever working, if the shapes show that."""
        return None


class _Grasping(Skill):
    def __init__(
        self, context: Context, entity: Any, approach: list[float] | None = None, partner: Hand | None = None
    ) -> None:
        super().__init__(context)
        self.entity = context.entity(entity)
        self.grasp = Grasp(context.env, context.hand, self.entity, approach, partner)

    def hindrance(self, env_id: int) -> str | None:
        if (width := float(self.grasp.aim().width[env_id])) < (opening := self._hand.widest):
            return None
        return f"'{self.entity.name}' is {width:.3f} m wide, and the fingers open to {opening:.3f} m"

    def _is_squeezed(self, aim: Aim, within: float) -> Tensor:
        return (self._hand.commanded_gap() < aim.width - 0.002) & (aim.offset.norm(dim=1) < within)

    def _reach(self, aim: Aim, is_done: Tensor) -> Advice:
        """Onto the grasp with open fingers, and close there."""
        hand, opening, angle = self._hand, self.grasp.opening(aim.width), aim.turn.norm(dim=1)
        gap, position = hand.gap(), self._state.position(hand.frame)
        is_closing = self._is_squeezed(aim, 2 * NEAR) & (gap > aim.width / 3) & (angle < 3 * NEAR_TURN)
        closes = is_closing | ((aim.offset.norm(dim=1) < NEAR) & (angle < NEAR_TURN) & (gap > aim.width / 3))
        slack = ((opening - aim.width) / 2).clamp_min(NEAR)
        unready = (LEVER * angle + (aim.width + slack - gap).relu()).masked_fill(closes, 0.0)
        standoff = aim.depth + hand.jaws.tip + MARGIN
        over = clearance_over(self.grasp.surroundings, position, position + aim.offset, hand.widest / 2 + MARGIN)
        standoff = torch.where(
            aim.approach[:, 2] < -0.87, torch.maximum(standoff, over + hand.jaws.tip + MARGIN), standoff
        )
        shift = travel(aim.offset, aim.approach, standoff, slack / 2, 2 * slack, unready)
        return Advice(shift, aim.turn, opening.masked_fill(closes, 0.0), is_done)

    def _let_go(self, aim: Aim, meanwhile: Tensor | float = 0.0) -> Advice:
        """Open, and then draw back until the fingers are clear.

        The hand keeps its course until they part. If it stopped where it opens, a copy would stop just short of there.
        """
        left = aim.depth + self._hand.jaws.tip + MARGIN - (aim.offset * aim.approach).sum(1)
        is_open = ((self._hand.gap() - aim.width) / NEAR).clamp(0, 1).unsqueeze(1)
        shift = -aim.approach * (left + NEAR).relu().unsqueeze(1) * is_open + meanwhile * (1 - is_open)
        return Advice(shift, torch.zeros_like(shift), self.grasp.opening(aim.width), left < 0)

    def _half_height(self) -> Tensor:
        return self.grasp.shape.bounds()[1][:, 0, 2]


def either(mask: Tensor, one: Advice, other: Advice) -> Advice:
    return Advice(*(torch.where(mask.view(-1, *[1] * (a.dim() - 1)), a, b) for a, b in zip(one, other, strict=True)))


def carrying_height(half_height: Tensor) -> Tensor:
    return (2 * half_height + MARGIN + 0.005).clamp(0.05, 0.1)


class Pick(_Grasping):
    def __init__(self, context: Context, pick: steps.Pick, is_placed_next: bool, partner: Hand | None = None) -> None:
        super().__init__(context, pick.entity, pick.approach, partner)
        self._lift = 0.0 if pick.lift is None and is_placed_next else pick.lift
        self._resting_height = self._state.position(self.entity)[:, 2].clone()

    def is_held(self) -> Tensor:
        """A contact can vanish for a step, so fingers that squeeze something at the grasp count too."""
        aim = self.grasp.aim()
        return self.is_grasped() | (self._is_squeezed(aim, 2.5 * NEAR) & (self._hand.gap() > aim.width / 3))

    def advise(self) -> Advice:
        aim, is_grasped = self.grasp.aim(), self.is_grasped()
        reach = self._reach(aim, torch.zeros_like(is_grasped))
        if self._lift == 0:
            return reach._replace(is_done=is_grasped)
        height = self._state.position(self.entity)[:, 2]
        self._resting_height.copy_(torch.where(self.is_held(), self._resting_height, height))
        left = self._resting_height + (self._lift or carrying_height(self._half_height())) - height
        shift = left.unsqueeze(1) * self._state.constant(UP)
        return either(is_grasped, Advice(shift, torch.zeros_like(shift), torch.zeros_like(left), left < NEAR), reach)

    def is_grasped(self) -> Tensor:
        env, part = self._context.env, str(self._hand.part)
        return env.store.remember((self, "grasped"), lambda: object_grasped(env, self.entity, part).satisfied)


class Delivery(_Grasping):
    """A skill that takes the object of a pick somewhere, and lets go of it there."""

    def __init__(self, context: Context, picking: Pick) -> None:
        Skill.__init__(self, context)
        self._picking, self.entity, self.grasp = picking, picking.entity, picking.grasp

    def is_delivered(self) -> Tensor:
        """Where the object counts as there, and not as lost, when the hand does not hold it."""
        raise NotImplementedError

    def _carry(self, offset: Tensor, turn: Tensor, tolerance: float) -> Advice:
        """Over what is in the way, and down onto the goal."""
        centres, extents = (values[:, 0] for values in self.grasp.shape.bounds())
        over = clearance_over(self.grasp.surroundings, centres, centres + offset, self._hand.widest / 2 + MARGIN)
        height = torch.maximum(carrying_height(extents[:, 2]), over + extents[:, 2] + MARGIN)
        angle, down = turn.norm(dim=1), self._state.constant(DOWN).expand_as(offset)
        shift = travel(offset, down, height, tolerance / 2, 5 * tolerance, LEVER * angle)
        return Advice(shift, turn, torch.zeros_like(angle), torch.zeros_like(angle, dtype=torch.bool))

    def _let_go_where(self, is_there: Tensor, carry: Advice) -> Advice:
        aim = self.grasp.aim()
        is_released = self.is_delivered() & ~self._is_squeezed(aim, 1.0)
        return either(is_there | is_released | ~self._picking.is_held(), self._let_go(aim, carry.shift), carry)


class Place(Delivery):
    def __init__(self, context: Context, place: steps.Place, picking: Pick) -> None:
        super().__init__(context, picking)
        self._place, self._symmetry = place, context.env.layout.objects[self.entity.name].symmetry
        on = place.entity
        is_on_top = on and on.uid in context.env.layout.objects and not (place.offset or on.offset)
        self._support = Solids(context.env, [(on.uid, outline_of(context.env, on.uid))]) if on and is_on_top else None

    def is_delivered(self) -> Tensor:
        return self._way()[0].norm(dim=1) < 2.5 * self._place.tolerance

    def advise(self) -> Advice:
        (offset, turn), tolerance = self._way(), self._place.tolerance
        is_there = (offset.norm(dim=1) < tolerance) & (turn.norm(dim=1) < NEAR_TURN / 2)
        return self._let_go_where(is_there, self._carry(offset, turn, tolerance))

    def _way(self) -> tuple[Tensor, Tensor]:
        """The vector and the rotation vector that take the object to its place."""
        return self._context.env.store.remember(self, self._find_way)

    def _find_way(self) -> tuple[Tensor, Tensor]:
        env, goal = self._context.env, self._context.goal(self._place.goal, self._place.offset)
        pose, (centres, extents) = self._state.pose(self.entity), self.grasp.shape.bounds()
        underside = pose[:, 2] - centres[:, 0, 2] + extents[:, 0, 2]
        floor = floor_under(env, self.grasp.surroundings, goal[:, :3], extents[:, 0, 2])
        if self._support is not None:
            floor = sum(self._support.bounds())[:, 0, 2]  # pyright: ignore[reportIndexIssue]
        offset = (
            torch.cat([goal[:, :2], torch.maximum(goal[:, 2], floor + underside).unsqueeze(1)], dim=1) - pose[:, :3]
        )
        if not (self._place.align and self._hand.yaws):
            return offset, torch.zeros_like(offset)
        return offset, turn_between(env, pose[:, 3:], goal[:, 3:], self._symmetry) * self._state.constant(UP)


class Push(_Grasping):
    def __init__(self, context: Context, push: steps.Push) -> None:
        super().__init__(context, push.entity)
        self._push = push

    def hindrance(self, env_id: int) -> None:
        return None

    def advise(self) -> Advice:
        state, tip, level = self._state, self._hand.jaws.tip, self._state.constant((1.0, 1.0, 0.0))
        (centre, extents), hand = (
            (values[:, 0] for values in self.grasp.shape.bounds()),
            state.position(self._hand.frame),
        )
        left = (self._context.goal(self._push.goal, self._push.offset)[:, :3] - state.position(self.entity)) * level
        distance = left.norm(dim=1)
        forward = left / distance.clamp_min(1e-6).unsqueeze(1)
        radius = self.grasp.shape.reach((forward.unsqueeze(1) @ self.grasp.shape.poses()[1][:, 0]).unsqueeze(1))[
            :, 0, 0
        ]
        # Low on a tall object, which would otherwise tip over.
        below = (extents[:, 2] - (radius / 2).clamp_min(tip + NEAR)).clamp_min(-tip)
        contact = centre - below.unsqueeze(1) * state.constant(UP)
        is_down = hand[:, 2] - tip < centre[:, 2] + extents[:, 2] - NEAR
        behind = radius + MARGIN + 0.01
        along = torch.where(is_down, ((contact - hand) * forward).sum(1).clamp(radius / 2, behind), behind)
        offset = contact - forward * along.unsqueeze(1) - hand
        slack = radius.clamp_min(2 * NEAR)
        down = state.constant(DOWN).expand_as(offset)
        shift = travel(offset, down, below + extents[:, 2] + tip + MARGIN, 0.7 * slack, 1.5 * slack, 0.0)
        speed = distance.clamp_max(CONTACT_SPEED * self._context.env.step_dt) * (1 - offset.norm(dim=1) / slack).relu()
        is_done = distance < self._push.tolerance
        shift = torch.where(is_done.unsqueeze(1), 0.0, shift + forward * speed.unsqueeze(1))
        return Advice(shift, self._hand.turn_to_start(), torch.zeros_like(distance), is_done)


class MoveJoint(_Grasping):
    def __init__(self, context: Context, move: steps.MoveJoint) -> None:
        super().__init__(context, move.handle, move.approach)
        description = context.env.layout.jointed[move.handle.uid].description
        self._joint, self._position = move.moved_joint(description), move.position
        self._index = description.joint_names.index(self._joint.name)
        self._hinge = context.entity(
            move.handle.model_copy(
                update={"link_names": [self._joint.child], "offset": self._joint.anchor.tolist(), "rotation": None}
            )
        )
        self._last_gap = context.hand.gap().clone()

    def advise(self) -> Advice:
        state, aim, gap = self._state, self.grasp.aim(), self._hand.gap()
        hinge = state.transform(self._hinge)
        axis = hinge[:, :3, :3] @ state.constant(self._joint.axis.tolist())
        spin = axis * (self._joint.kind == "revolute")
        sweep = (
            torch.linalg.cross(axis, state.position(self._hand.frame) - hinge[:, :3, 3])
            if self._joint.kind == "revolute"
            else axis
        )
        lever = sweep.norm(dim=1).clamp_min(0.1)
        left = self._position - state.joint_pos(self.entity.name)[:, self._index]
        stride = CONTACT_SPEED * self._context.env.step_dt / lever
        step = left.clamp(-stride, stride).unsqueeze(1)
        has_shut = (gap < aim.width + NEAR / 2) | (gap > self._last_gap - 0.0005)
        is_held = self._is_squeezed(aim, 4 * NEAR) & has_shut & (gap > aim.width / 3)
        self._last_gap.copy_(gap)
        never = torch.zeros_like(is_held)
        pull = Advice(sweep * step + aim.offset / 2, spin * step + aim.turn / 2, torch.zeros_like(gap), never)
        is_there = left.abs() * lever < torch.where(is_held, NEAR / 2, 2 * NEAR)
        return either(is_there, self._let_go(aim), either(is_held, pull, self._reach(aim, never)))
