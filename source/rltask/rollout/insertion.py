"""The skill that puts a held object into a tight opening."""

import torch
from torch import Tensor

from rltask.declaration import steps
from rltask.rollout.skills import NEAR, Advice, Context, Delivery, Pick
from rltask.simulation.fit import Fit

STANDOFF = 0.015
"""Metres in front of the opening at which the object is lined up."""
IN_LINE = 0.012
"""Metres from the way in within which it stops coming from above. It begins to at twice that."""
ENTERED = 0.004
"""Metres within the opening from which its walls guide the object."""
SPEED = 0.4
"""Metres a second on the way in."""


class Insert(Delivery):
    """Carries the object to the front of the opening, and goes in only while it is in line. Otherwise it backs off."""

    def __init__(self, context: Context, insert: steps.Insert, picking: Pick) -> None:
        super().__init__(context, picking)
        self._tolerance = insert.tolerance
        self._fit = Fit(context.env, context.hand, self.entity.name, context.entity(insert.entity), insert.direction)

    def is_delivered(self) -> Tensor:
        return self._fit.way().offset.norm(dim=1) < NEAR

    def advise(self) -> Advice:
        way, (lead, mouth), tolerance = self._fit.way(), self._fit.lengths(), self._tolerance
        side, standoff = way.across.norm(dim=1), mouth + STANDOFF
        carry = self._carry(way.offset - way.direction * standoff.unsqueeze(1), way.turn, 2 * NEAR)
        miss = (side + lead * way.turn.norm(dim=1)).masked_fill(way.ahead < mouth - ENTERED, 0.0)
        unready = ((miss - tolerance) / (3 * tolerance)).clamp(0, 1)
        stride = SPEED * self._context.env.step_dt
        forward = torch.lerp(way.ahead.clamp(-stride, stride), (way.ahead - standoff).clamp(-stride, None), unready)
        share = (2 - (side + lead * (way.turn.norm(dim=1) - 0.2).relu()) / IN_LINE).clamp(0, 1) * (
            way.ahead > -2 * NEAR
        )
        shift = torch.lerp(carry.shift, way.across + way.direction * forward.unsqueeze(1), share.unsqueeze(1))
        return self._let_go_where(way.offset.norm(dim=1) < NEAR / 2, carry._replace(shift=shift))
