"""One step of differential IK for a tool centre point."""

from typing import Literal

import torch
from isaaclab.managers import SceneEntityCfg
from isaaclab.utils.math import compute_pose_error, matrix_from_quat
from torch import Tensor

from rltask.simulation.frames import Turns
from rltask.simulation.state import SceneState

Held = Literal["orientation", "approach", "position"]
"""What follows the wanted pose besides the position: all of the orientation, only its z axis, or nothing."""

MAX_TILT = 0.2
"""Radians by which one step turns the approach. The position stays put only to first order."""
TILT_DAMPING = 0.15
EXACT_DAMPING = 0.003


def _least_squares(jacobian: Tensor, wanted: Tensor, damping: float) -> Tensor:
    """Without ``torch.inverse``, which waits for the GPU to check its result."""
    system = jacobian @ jacobian.mT
    system.diagonal(dim1=1, dim2=2).add_(damping**2)
    return jacobian.mT @ torch.linalg.solve_ex(system, wanted).result


class TcpSolver:
    """Finds joint targets that bring a frame to a pose in the environment's frame."""

    def __init__(
        self,
        state: SceneState,
        frame: SceneEntityCfg,
        joints: SceneEntityCfg,
        damping: float,
        held: Held = "orientation",
    ) -> None:
        self._state, self._frame, self._joints, self._damping, self._held = state, frame, joints, damping, held
        self.start_rotation = state.pose(frame)[:, 3:].clone()
        """The frame's orientation at ``init_qpos``, where the robot stands while terms are built."""
        self._turns = Turns(str(self.start_rotation.device))

    def solve(self, position: Tensor, quaternion: Tensor) -> Tensor:
        state = self._state
        pose, qpos = state.pose(self._frame), state.joint_pos(self._joints)
        jacobian = state.jacobian(self._frame, self._joints)
        if self._held == "orientation":
            error = torch.cat(self._errors(pose[:, :3], pose[:, 3:], position, quaternion), dim=1)
            return qpos + _least_squares(jacobian, error.unsqueeze(2), self._damping).squeeze(2)
        offset, (lower, upper) = (position - pose[:, :3]).unsqueeze(2), state.joint_limits(self._joints)
        first = qpos + self._position_first(jacobian, offset, quaternion)
        # A short arm has no joint to spare, so the others make up for one that its limit stops.
        is_free = (bounded := first.clamp(lower, upper)) == first
        forced = (bounded - qpos).masked_fill(is_free, 0.0)
        offset = offset - jacobian[:, :3] @ forced.unsqueeze(2)
        return qpos + forced + self._position_first(jacobian * is_free.unsqueeze(1), offset, quaternion)

    def _errors(self, position: Tensor, rotation: Tensor, *wanted: Tensor) -> tuple[Tensor, Tensor]:
        if self._state.physics_version == 1:
            # The trajectories of that time replay exactly only with its rounding.
            return compute_pose_error(position, rotation, wanted[0], wanted[1])
        return wanted[0] - position, self._turns.between(rotation, wanted[1])

    def _position_first(self, jacobian: Tensor, offset: Tensor, quaternion: Tensor) -> Tensor:
        """The step to the position, plus one towards the approach that leaves the position alone."""
        linear, angular = jacobian[:, :3], jacobian[:, 3:]
        step = _least_squares(linear, offset, self._damping)
        if self._held == "approach":
            axes = self._state.transform(self._frame)[:, :3, :3]
            across = axes[:, :, :2].mT
            tilt = across @ torch.linalg.cross(axes[:, :, 2], matrix_from_quat(quaternion)[:, :, 2]).unsqueeze(2)
            tilting = across @ angular
            tilt = (tilt - tilting @ step).renorm(2, 0, MAX_TILT)
            spare = tilting - tilting @ _least_squares(linear, linear, EXACT_DAMPING)
            step = step + _least_squares(spare, tilt, TILT_DAMPING)
        return step.squeeze(2)
