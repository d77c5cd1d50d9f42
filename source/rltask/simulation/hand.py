"""The robot's hand as a script or an observation needs it: where it is, how far it is open, and how it may turn."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rltask.assets.gripper import Jaws
from rltask.assets.transforms import roll_pitch_yaw
from rltask.simulation.entity import EntityCfg
from rltask.simulation.protocol import Env

NO_JAWS = Jaws([0.0, 0.0], tip=0.01, depth=0.05, fixed_face=None)


def arm_turning(env: Env, part: str) -> tuple[bool, bool]:
    """Whether the action that drives a part can tilt its TCP, and turn it about the vertical."""
    robot, manager = env.layout.robot_of(part), env.action_manager
    actions: list[Any] = [getattr(manager.get_term(name), "action", None) for name in manager.active_terms]
    for action in filter(None, actions):
        is_of_robot = env.layout.robot_of(action.cfg.params) is robot
        if is_of_robot and robot.parts[robot.own(part)][-1] in action.joints(robot, action.cfg.params):
            return action.turning(robot, action.cfg.params)
    return True, True


class Hand:
    """``frame`` lies between the fingertips: z points out of the hand, and the fingers close along y.

    Without a gripper it is the TCP.
    """

    def __init__(self, env: Env, arm: str | None = None) -> None:
        robot, self._state = env.layout.robot_of(arm), env.state
        self.tilts, self.yaws = arm_turning(env, arm or robot.default_part)
        self.frame, self.jaws, self._fingers = env.state.tcp(arm), NO_JAWS, None
        self.part = robot.hand_of(arm)
        if self.part:
            gripper = robot.gripper(names := robot.driven_joints(self.part, None, "hand"))
            centre = gripper.grasp_frame()
            self.frame = EntityCfg(
                name=robot.uid, frame=gripper.palm, offset=[*centre[:3, 3].tolist(), *roll_pitch_yaw(centre)]
            )
            self.jaws, self._fingers = gripper.jaws(), env.state.robot_joints(names, robot.uid)
            self._closed, self._open = (
                env.state.constant(ends) for ends in zip(*map(gripper.strokes.get, names), strict=True)
            )
        self._gaps = env.state.constant(np.add(self.jaws.gaps, np.arange(len(self.jaws.gaps)) * 1e-6).tolist())
        self.widest = self.jaws.gaps[-1]
        self.start_axes = env.state.constant(env.state.declared_axes(self.frame).ravel().tolist()).view(3, 3)
        """Its axes at ``init_qpos``."""
        self.start_position = env.state.declared_transform(self.frame)[:3, 3]

    def gap(self) -> Tensor:
        """Metres between the fingers."""
        return self._gap_at(self._state.joint_pos(self._fingers))

    def commanded_gap(self) -> Tensor:
        return self._gap_at(self._state.joint_targets("position", self._fingers))

    def turn_to_start(self) -> Tensor:
        """A rotation vector towards its orientation at ``init_qpos``."""
        axes = self._state.transform(self.frame)[:, :3, :3]
        return torch.linalg.cross(axes, self.start_axes.unsqueeze(0), dim=1).sum(2) / 2

    def finger_targets(self, gap: Tensor) -> Tensor:
        """The positions of the driven finger joints that give this gap."""
        steps = len(self._gaps) - 1
        index = (torch.searchsorted(self._gaps, gap.contiguous()) - 1).clamp(0, steps - 1)
        within = ((gap - self._gaps[index]) / (self._gaps[index + 1] - self._gaps[index])).clamp(0, 1)
        return torch.lerp(self._closed, self._open, ((index + within) / steps).unsqueeze(1))

    def _gap_at(self, positions: Tensor) -> Tensor:
        steps = len(self._gaps) - 1
        place = ((positions - self._closed) / (self._open - self._closed)).mean(1).nan_to_num().clamp(0, 0.9999) * steps
        return torch.lerp(self._gaps[index := place.long()], self._gaps[index + 1], place - index)
