"""Built-in actions. Each sets its targets once per control step, and they hold through the substeps.

An action drives the joints of `part_name`, or `joint_names`; by default, those of the arm. `clip` bounds the raw
action: a number c for [-c, c], or `[low, high]`. Position targets are clamped to the joint limits.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

from rltask.declaration.fields import NonNegative, Number, Positive, Range, either
from rltask.mdp.checks import declared_actions
from rltask.mdp.functor import Action, checked_by
from rltask.mdp.params import Env, Part, RobotJoints, lab_math, torch

Rotation = Literal["full", "yaw", "fixed"]
if TYPE_CHECKING:
    Clip = float | list[float] | None
else:
    Clip = either(Positive, Range, list) | None


def _selects_own_joints(action: type[Action], params: dict[str, Any], scope: Any) -> None:
    if params.get("part_name") and params.get("joint_names"):
        raise ValueError("give `part_name` or `joint_names`, not both.")
    if (robot := scope.robot_model) is None:
        return
    if not (params["part_name"] or params.get("joint_names") or action.default_part(robot) in robot.parts):
        raise ValueError("the robot has no part 'hand'. Mount a gripper, or give `part_name` or `joint_names`.")
    if not (joints := action.joints(robot, params)):
        raise ValueError("these joints only mimic others. Drive the joints that they follow.")
    for joint in joints:
        if len(drivers := [name for name, driven in declared_actions(scope) if joint in driven]) > 1:
            raise ValueError(f"the actions {' and '.join(drivers)} both drive {joint}, so only the last would count.")


class _JointAction(Action):
    check_together = classmethod(_selects_own_joints)

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        names = self.joints(env.layout.robot, cfg.params)
        self._joints = env.state.robot_joints(names)
        self.dim = len(names)

    def _clipped(self, action: torch.Tensor, clip: Clip) -> torch.Tensor:
        if clip is None:
            return action
        return action.clamp(*clip) if isinstance(clip, list) else action.clamp(-clip, clip)

    def _drive(self, env: Env, target: torch.Tensor) -> None:
        if self.drive == "position":
            target = target.clamp(*env.state.joint_limits(self._joints))
        env.state.set_joint_targets(self.drive, self._joints, target)


class _ScaledAction(_JointAction):
    def __call__(
        self,
        env: Env,
        action: torch.Tensor,
        part_name: Part | None = None,
        joint_names: RobotJoints | None = None,
        scale: Number = 1.0,
        clip: Clip = None,
    ) -> None:
        self._drive(env, self._target(env, self._clipped(action, clip), scale))

    def _target(self, env: Env, action: torch.Tensor, scale: float) -> torch.Tensor:
        return action * scale


class JointPositionAction(_ScaledAction):
    """Position target = scale x action."""


class RelativeJointPositionAction(_ScaledAction):
    """Position target = measured position + scale x action."""

    def _target(self, env: Env, action: torch.Tensor, scale: float) -> torch.Tensor:
        return torch.add(env.state.joint_pos(self._joints), action, alpha=scale)


class DefaultOffsetJointPositionAction(_ScaledAction):
    """Position target = `init_qpos` + scale x action."""

    def _target(self, env: Env, action: torch.Tensor, scale: float) -> torch.Tensor:
        return torch.add(env.state.declared_joint_pos(self._joints), action, alpha=scale)


def _joints_have_limits(params: dict[str, Any], scope: Any) -> None:
    _selects_own_joints(_JointAction, params, scope)
    if robot := scope.robot_model:
        driven = _JointAction.joints(robot, params)
        if endless := [j.name for j in robot.description.joints if j.name in driven and math.isinf(j.upper)]:
            raise ValueError(f"{', '.join(endless)} has no limits to scale to. Use another action for it.")


@checked_by(_joints_have_limits)
class JointPositionToLimitsAction(_ScaledAction):
    """Maps scale x action from [-1, 1] to the joint limits."""

    def _target(self, env: Env, action: torch.Tensor, scale: float) -> torch.Tensor:
        return torch.lerp(*env.state.joint_limits(self._joints), (action * scale + 1) / 2)


class JointVelocityAction(_ScaledAction):
    """Velocity target = scale x action. The stiffness of its joints is set to 0."""

    drive = "velocity"


class JointEffortAction(_ScaledAction):
    """Effort = scale x action. The stiffness and damping of its joints are set to 0."""

    drive = "effort"


class ParallelGripperAction(_JointAction):
    """One value for all fingers: -1 closes and 1 opens, by default to their limits. `binary` uses only its sign."""

    @classmethod
    def default_part(cls, robot: Any) -> str:
        return "hand"

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self.dim = 1

    def __call__(
        self,
        env: Env,
        action: torch.Tensor,
        part_name: Part | None = None,
        joint_names: RobotJoints | None = None,
        binary: bool = False,
        closed_qpos: Number | None = None,
        open_qpos: Number | None = None,
    ) -> None:
        lower, upper = env.state.joint_limits(self._joints)
        closed = lower if closed_qpos is None else torch.full_like(lower, closed_qpos)
        opened = upper if open_qpos is None else torch.full_like(upper, open_qpos)
        self._drive(env, torch.lerp(closed, opened, (action >= 0).float() if binary else (action.clamp(-1, 1) + 1) / 2))


class _TcpAction(_JointAction):
    @classmethod
    def default_part(cls, robot: Any) -> str:
        return robot.default_part

    def __init__(self, cfg: Any, env: Env) -> None:
        from rltask.simulation.inverse_kinematics import TcpSolver

        super().__init__(cfg, env)
        self._tcp = env.state.tcp(cfg.params["part_name"])
        self._solver = TcpSolver(env.state, self._tcp, self._joints, cfg.params["damping"])
        self._start_rotation = self._solver.start_rotation
        self.dim = {"full": 6, "yaw": 4, "fixed": 3}[cfg.params["rotation"]]

    def _turned(self, rotation: torch.Tensor, by: torch.Tensor) -> torch.Tensor:
        """Quaternions turned by rotation vectors about the row's axes; a single value turns about z."""
        if by.shape[1] == 0:
            return rotation
        vector = torch.nn.functional.pad(by, (3 - by.shape[1], 0))
        angle = torch.linalg.vector_norm(vector, dim=1)
        return lab_math.quat_mul(lab_math.quat_from_angle_axis(angle, vector), rotation)


class EefPoseAction(_TcpAction):
    """Moves the TCP to a pose by one step of damped least squares IK.

    The action is xyz in metres from the row's origin, then a rotation in radians from the TCP's orientation at
    `init_qpos`: a rotation vector (`rotation: full`), an angle about z (`yaw`), or nothing (`fixed`).
    """

    def __call__(
        self,
        env: Env,
        action: torch.Tensor,
        part_name: Part | None = None,
        rotation: Rotation = "full",
        damping: Positive = 0.05,
        clip: Clip = None,
    ) -> None:
        action = self._clipped(action, clip)
        self._drive(env, self._solver.solve(action[:, :3], self._turned(self._start_rotation, action[:, 3:])))


class RelativeEefPoseAction(_TcpAction):
    """Moves the TCP from its measured pose by one step of damped least squares IK.

    The action is xyz times `scale` metres, then a rotation times `rotation_scale` radians, all in the row's axes: a
    rotation vector (`rotation: full`), an angle about z (`yaw`), or nothing (`fixed`). What the action does not turn
    is held as at `init_qpos`.
    """

    def __call__(
        self,
        env: Env,
        action: torch.Tensor,
        part_name: Part | None = None,
        scale: NonNegative = 0.05,
        rotation: Rotation = "full",
        rotation_scale: NonNegative = 0.1,
        damping: Positive = 0.05,
        clip: Clip = None,
    ) -> None:
        action, pose = self._clipped(action, clip), env.state.pose(self._tcp)
        turn, base = action[:, 3:] * rotation_scale, self._start_rotation
        if rotation == "full":
            base = pose[:, 3:]
        elif rotation == "yaw":
            away = lab_math.quat_mul(pose[:, 3:], lab_math.quat_conjugate(base))
            turn = turn + 2 * torch.atan2(away[:, 2:3], away[:, 3:])
        position = torch.add(pose[:, :3], action[:, :3], alpha=scale)
        self._drive(env, self._solver.solve(position, self._turned(base, turn)))
