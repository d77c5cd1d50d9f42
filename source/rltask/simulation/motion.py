"""The velocity of an object that barely moves, taken from its poses.

PhysX ends each step with the velocity that undoes the last overlap. An object that is squeezed between two fingers and
does not move at all thus reports centimetres and radians per second.
"""

import contextlib
from collections.abc import Iterator

import torch
from isaaclab.utils.math import quat_conjugate, quat_mul
from torch import Tensor

from rltask.simulation.store import StateStore

SLOW_LINEAR, SLOW_ANGULAR = 0.02, 0.2
"""In m/s and rad/s. Above either, the mean over a control step would lag behind a falling or bouncing object."""


class Motion:
    def __init__(self, store: StateStore, watched: list[str], step_dt: float) -> None:
        self._store, self._watched, self._step_dt = store, watched, step_dt
        self._last_step: dict[str, tuple[Tensor, Tensor, Tensor]] = {}

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """The block in which physics runs one control step."""
        store = self._store
        before = {uid: store.read(uid, "pose") for uid in self._watched}
        store.forget()
        yield
        self._last_step = {
            uid: (pose, store.read(uid, "pose"), store.read(uid, "velocity")) for uid, pose in before.items()
        }

    def velocity(self, uid: str) -> Tensor:
        if uid not in self._last_step:
            return self._store.read(uid, "velocity")
        return self._store.remember(("settled velocity", uid), lambda: self._settled(uid))

    def _settled(self, uid: str) -> Tensor:
        (before, after, reported), present = self._last_step[uid], self._store.read(uid, "velocity")
        turn = quat_mul(after[:, 3:], quat_conjugate(before[:, 3:]))
        linear, angular = (
            (after - before)[:, :3] / self._step_dt,
            turn[:, :3] * turn[:, 3:].sign() * (2 / self._step_dt),
        )
        is_slow = (linear.norm(dim=1) < SLOW_LINEAR) & (angular.norm(dim=1) < SLOW_ANGULAR)
        # A velocity that a reset or an event has set since then stands.
        is_slow &= (present == reported).all(1)
        return torch.where(is_slow.unsqueeze(1), torch.cat([linear, angular], dim=1), present)
