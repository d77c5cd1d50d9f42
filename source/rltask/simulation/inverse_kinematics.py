"""One step of Isaac Lab's differential IK for a tool centre point."""

import torch
from isaaclab.controllers import DifferentialIKController, DifferentialIKControllerCfg
from isaaclab.managers import SceneEntityCfg
from torch import Tensor

from rltask.simulation.state import SceneState


class _Controller(DifferentialIKController):
    def _compute_delta_joint_pos(self, delta_pose: Tensor, jacobian: Tensor) -> Tensor:
        """The same damped least squares, without ``torch.inverse``, which waits for the GPU to check its result."""
        system = jacobian @ jacobian.mT
        system.diagonal(dim1=1, dim2=2).add_((self.cfg.ik_params or {})["lambda_val"] ** 2)
        return (jacobian.mT @ torch.linalg.solve_ex(system, delta_pose.unsqueeze(2)).result).squeeze(2)


class TcpSolver:
    """Finds joint targets that bring a frame to a pose in the row's frame."""

    def __init__(self, state: SceneState, frame: SceneEntityCfg, joints: SceneEntityCfg, damping: float) -> None:
        self._state, self._frame, self._joints = state, frame, joints
        pose = state.pose(frame)
        cfg = DifferentialIKControllerCfg(command_type="pose", ik_method="dls", ik_params={"lambda_val": damping})
        self._controller = _Controller(cfg, len(pose), str(pose.device))
        self.start_rotation = pose[:, 3:].clone()
        """The frame's orientation at ``init_qpos``, where the robot stands while terms are built."""

    def solve(self, position: Tensor, quaternion: Tensor) -> Tensor:
        pose, state = self._state.pose(self._frame), self._state
        self._controller.ee_pos_des, self._controller.ee_quat_des = position, quaternion
        jacobian = state.jacobian(self._frame, self._joints)
        return self._controller.compute(pose[:, :3], pose[:, 3:], jacobian, state.joint_pos(self._joints))
