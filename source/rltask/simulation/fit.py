"""Works out how a held object has to move to go into an opening."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rltask.simulation.entity import entity_key
from rltask.simulation.hand import Hand
from rltask.simulation.protocol import Env
from rltask.simulation.solids import Solids, outline_of, solids_of
from rltask.simulation.symmetry import turn_between

TURN_COST = 0.3
"""What a radian of turning counts against a radian of the wrist's final twist."""


class Way(NamedTuple):
    """In the environment's axes."""

    offset: Tensor
    turn: Tensor
    """The vector and the rotation vector that take the object to its goal."""
    direction: Tensor
    ahead: Tensor
    across: Tensor
    """The offset along the way in, and what is left of it."""


class Fit:
    def __init__(self, env: Env, hand: Hand, uid: str, frame: Any, direction: list[float]) -> None:
        self._env, self._hand, self._uid, self._frame = env, hand, uid, frame
        self._direction = env.state.constant((np.array(direction) / np.linalg.norm(direction)).tolist())
        self._symmetry = env.layout.objects[uid].symmetry
        self._own, self._opening = (
            Solids(env, [(uid, outline_of(env, uid))]),
            Solids(env, solids_of(env, entity_key(frame)[0])),
        )

    def way(self) -> Way:
        return self._env.store.remember(self, self._find)

    def lengths(self) -> tuple[Tensor, Tensor]:
        """How far the object's leading end is from its origin, and how far from the goal it first meets the opening."""
        state, direction = self._env.state, self.way().direction
        lead = _extent(self._own, state.position(self._uid), direction)
        return lead, lead + _extent(self._opening, state.position(self._frame), -direction)

    def _find(self) -> Way:
        state = self._env.state
        goal, pose = state.pose(self._frame), state.pose(self._uid)
        direction, offset = state.transform(self._frame)[:, :3, :3] @ self._direction, goal[:, :3] - pose[:, :3]
        ahead, up = (offset * direction).sum(1), state.constant((0.0, 0.0, 1.0))
        turn = turn_between(self._env, pose[:, 3:], goal[:, 3:], self._symmetry)
        if self._symmetry is not None:
            turn = turn + up * (self._easier_yaw(turn[:, 2]) - turn[:, 2]).unsqueeze(1)
        turn = turn if self._hand.tilts else turn * up * self._hand.yaws
        return Way(offset, turn, direction, ahead, offset - direction * ahead.unsqueeze(1))

    def _easier_yaw(self, yaw: Tensor) -> Tensor:
        """The object fits either way round, so take the way that leaves the wrist further from its limits."""
        now, start = self._env.state.transform(self._hand.frame)[:, :2, 1], self._hand.start_axes[:2, 1]
        twist = torch.atan2(start[0] * now[:, 1] - start[1] * now[:, 0], now @ start)
        other = yaw - math.pi * yaw.sign()
        costs = [(twist + each).abs() + TURN_COST * each.abs() for each in (yaw, other)]
        return torch.where(costs[1] < costs[0], other, yaw)


def _extent(solids: Solids, origin: Tensor, direction: Tensor) -> Tensor:
    """How far any of the solids reaches from a point in a direction."""
    centres, axes = solids.poses()
    reach = solids.reach(direction[:, None, None] @ axes)[..., 0]
    return (((centres - origin.unsqueeze(1)) * direction.unsqueeze(1)).sum(2) + reach).amax(1)
