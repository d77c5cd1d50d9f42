"""The skills with which arms wait for each other, and pass an object."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from rltask.declaration.cues import Arm, Cue
from rltask.rollout.paths import RISE_FIRST, UP
from rltask.rollout.skills import NEAR, Advice, Context, Delivery, Pick, Skill, either
from rltask.simulation.hand import Hand

if TYPE_CHECKING:
    from rltask.rollout.arm_script import ArmScript

Arms = Mapping[Arm, "ArmScript"]
AT_REST = 0.1
"""Metres from its start within which a hand is out of the way."""
BELOW_START = 0.1
"""Metres below the lower hand's start at which an object is passed, unless the step says where."""
OFFERED = 0.04
"""Metres from there within which the other hand comes for it."""
MOST_TILT = 0.45
"""The sine of the slope at which an object can still be passed."""
LEAST_SPAN = 0.1
"""Metres between two grasps, below which hands are likely to meet."""


def _to_start(context: Context) -> Advice:
    """Open, and back to the start pose."""
    hand, state = context.hand, context.env.state
    offset = state.constant(hand.start_position.tolist()) - state.position(hand.frame)
    gap = torch.full_like(offset[:, 0], hand.widest)
    return Advice(offset, hand.turn_to_start(), gap, offset.norm(dim=1) < AT_REST)


def _meeting_point(context: Context, cue: Cue) -> Tensor:
    own, other = context.hand.start_position, Hand(context.env, cue.partner).start_position
    midway = [*((own + other)[:2] / 2).tolist(), min(own[2], other[2]) - BELOW_START]
    return context.env.state.constant((cue.step.hand_over and cue.step.hand_over.offset) or midway)


class Wait(Skill):
    """An empty hand goes back to its start, and one that holds something stays. It ends when the others are ready."""

    def __init__(self, context: Context, cue: Cue, arms: Arms) -> None:
        super().__init__(context)
        self._cue, self._arms = cue, arms

    def advise(self) -> Advice:
        advice = _to_start(self._context)
        if self._cue.carrier is not None:
            advice = Advice(*map(torch.zeros_like, advice))
        ready = [self._arms[arm].has_done(count) for arm, count in self._cue.awaited.items()]
        return advice._replace(is_done=torch.stack(ready).all(0)) if ready else advice


class Offer(Delivery):
    """Holds the object out with its free end towards the other hand, and lets go once that has it."""

    def __init__(self, context: Context, cue: Cue, picking: Pick, arms: Arms) -> None:
        super().__init__(context, picking)
        self._cue, self._arms, self._goal = cue, arms, _meeting_point(context, cue)

    def is_delivered(self) -> Tensor:
        return self._taking().is_held()

    def hindrance(self, env_id: int) -> str | None:
        if (span := 2 * float(self.grasp.to_end()[env_id].norm())) < LEAST_SPAN:
            return f"'{self.entity.name}' is too short for two hands: their grasps are {span:.3f} m apart"
        return super().hindrance(env_id)

    def advise(self) -> Advice:
        state, end, homeward = self._state, self.grasp.to_end(), self.grasp.homeward
        assert homeward is not None
        up, aim = state.constant(UP), self.grasp.aim()
        yaw = torch.atan2(torch.linalg.cross(end, homeward.expand_as(end))[:, 2], end @ homeward) * self._hand.yaws
        # From the held end, about which the hand turns.
        goal = self._goal + (homeward * end.norm(dim=1, keepdim=True) if self._hand.yaws else end)
        offset = goal - self.grasp.shape.poses()[0][:, 0] - end
        is_up = (1 + (BELOW_START - offset[:, 2:]) / RISE_FIRST).clamp(0, 1)
        shift = torch.lerp(offset * up, offset, is_up)
        carry = Advice(shift, up * yaw.unsqueeze(1), torch.zeros_like(yaw), torch.zeros_like(yaw, dtype=torch.bool))
        is_released = self.is_delivered() & ~self._is_squeezed(aim, 1.0)
        # What has turned between the fingers is out of the other hand's reach, so it is dropped and picked again.
        hangs = end[:, 2].abs() > MOST_TILT * end.norm(dim=1)
        return either(self._taking().is_grasped() | is_released | hangs, self._let_go(aim), carry)

    def _taking(self) -> Pick:
        return self._arms[self._cue.partner].handover(self._cue.index)[1]


class Take(Pick):
    """Waits until the object is held out, grasps its free end, and ends when the other hand has opened."""

    def __init__(self, context: Context, cue: Cue, partner: Hand | None, arms: Arms) -> None:
        assert cue.pick is not None and partner is not None
        super().__init__(context, cue.pick.model_copy(update={"lift": None}), True, partner)
        self._cue, self._arms, self._partner, self._goal = cue, arms, partner, _meeting_point(context, cue)

    def advise(self) -> Advice:
        giver, aim = self._arms[self._cue.partner], self.grasp.aim()
        offer, is_grasped = giver.handover(self._cue.index)[0], self.is_grasped()
        end, homeward = self.grasp.to_end(), self.grasp.homeward
        assert homeward is not None
        # At this hand's end, which is in place only once the object is turned too.
        wanted = homeward * end.norm(dim=1, keepdim=True) if self._partner.yaws else end
        is_near = (self.grasp.shape.poses()[0][:, 0] + end - self._goal - wanted).norm(dim=1) < OFFERED
        is_offered = giver.has_done(offer + 1) | (giver.has_done(offer) & is_near)
        is_free = giver.has_done(offer + 1) | (self._partner.gap() > aim.width + NEAR)
        waiting = _to_start(self._context)._replace(is_done=torch.zeros_like(is_free))
        return either(is_offered | is_grasped, self._reach(aim, is_grasped & is_free), waiting)
