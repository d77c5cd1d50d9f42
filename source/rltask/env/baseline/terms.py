"""The terms that Isaac Lab does not have."""

from typing import Any

import torch
from isaaclab.envs.mdp import JointPositionAction
from isaaclab.managers import CommandTerm, SceneEntityCfg
from isaaclab.utils.math import make_pose, matrix_from_quat, sample_uniform
from torch import Tensor

ROBOT, CUBE = "Manipulator", "cube"


class HeldRelativeAction(JointPositionAction):
    """Isaac Lab's relative action adds its step again on every substep; this one fixes the target once."""

    def process_actions(self, actions: Tensor) -> None:
        super().process_actions(actions)
        data = self._asset.data
        limits = data.joint_pos_limits.torch[:, self._joint_ids]
        target = data.joint_pos.torch[:, self._joint_ids] + self._processed_actions
        self._processed_actions = target.clamp(limits[..., 0], limits[..., 1])


class GoalCommand(CommandTerm):
    """A point on the ground, drawn at each reset."""

    least_distance = 0.0
    """From the robot's base."""

    def __init__(self, cfg: Any, env: Any) -> None:
        super().__init__(cfg, env)
        self._goal = torch.tensor([0.0, 0.0, 0.05], device=self.device).repeat(self.num_envs, 1)

    @property
    def command(self) -> Tensor:
        return self._goal

    def _resample_command(self, env_ids: Any) -> None:
        self._goal[env_ids, :2] = sample_uniform(-0.3, 0.3, self._goal[env_ids, :2].shape, self.device)
        if self.least_distance:
            is_near = (self._goal - base_position(self._env))[:, :2].norm(dim=1) < self.least_distance
            if is_near.any():
                self._resample_command(is_near)

    def _update_metrics(self) -> None:
        pass

    def _update_command(self) -> None:
        pass


def cube_position(env: Any) -> Tensor:
    return env.scene[CUBE].data.root_pos_w.torch - env.scene.env_origins


def base_position(env: Any) -> Tensor:
    return env.scene[ROBOT].data.root_pos_w.torch - env.scene.env_origins


def goal_distance(env: Any) -> Tensor:
    return torch.linalg.norm((env.command_manager.get_command("goal") - cube_position(env))[:, :2], dim=1)


def tcp_matrix(env: Any, flange: SceneEntityCfg) -> Tensor:
    if not hasattr(env, "tcp_offset"):
        env.tcp_offset = torch.tensor(env.cfg.tcp_offset, device=env.device)
    pose = env.scene[ROBOT].data.body_link_pose_w.torch[:, flange.body_ids].squeeze(1)
    return make_pose(pose[:, :3] - env.scene.env_origins, matrix_from_quat(pose[:, 3:])) @ env.tcp_offset


def joint_positions(env: Any) -> Tensor:
    """The arm's joints from 0 to 1 over their limits, then the fingers."""
    data = env.scene[ROBOT].data
    position, limits = data.joint_pos.torch, data.joint_pos_limits.torch[:, :6]
    return torch.cat([(position[:, :6] - limits[..., 0]) / (limits[..., 1] - limits[..., 0]), position[:, 6:]], dim=1)


def tcp_pose(env: Any, flange: SceneEntityCfg) -> Tensor:
    return tcp_matrix(env, flange).flatten(1)


def cube_pose(env: Any) -> Tensor:
    return make_pose(cube_position(env), matrix_from_quat(env.scene[CUBE].data.root_quat_w.torch)).flatten(1)


def reaching_behind_cube(env: Any, flange: SceneEntityCfg) -> Tensor:
    cube = cube_position(env)
    point = cube - 0.03 * torch.nn.functional.normalize(env.command_manager.get_command("goal") - cube, dim=1)
    point[:, 2] += 0.015
    return 1 - torch.tanh(8 * torch.linalg.norm(point - tcp_matrix(env, flange)[:, :3, 3], dim=1))


def cube_near_goal(env: Any) -> Tensor:
    return torch.exp(-goal_distance(env).square() / (2 * 0.12**2))


def action_change(env: Any) -> Tensor:
    change = env.action_manager.action - env.action_manager.prev_action
    return -torch.linalg.norm(change, dim=1) * (env.episode_length_buf > 1)


def success_bonus(env: Any) -> Tensor:
    return env.termination_manager.get_term("success").float()


def cube_at_goal(env: Any) -> Tensor:
    """As in the declared task, the goal does not count on the last step or after a fall."""
    in_time = env.episode_length_buf < env.max_episode_length
    return (goal_distance(env) < 0.1) & in_time & (cube_position(env)[:, 2] >= -0.1)
