"""Built-in actions. Each sets its targets once per control step, and they hold through the substeps.

An action drives the joints of `part_name`, or `joint_names`; by default, those of the arm. `clip` bounds the raw
action: a number c for [-c, c], or `[low, high]`. Position targets are clamped to the joint limits. A joint action's
`scale` is one number, or a mapping from joint patterns in which a joint that is left out has 1.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

from rltask.declaration.drives import by_joint
from rltask.declaration.fields import NonNegative, Number, Positive, Range, either
from rltask.mdp.checks import declared_actions
from rltask.mdp.functor import Action, checked_by
from rltask.mdp.params import Env, Part, RobotJoints, lab_math, torch

Rotation = Literal["full", "yaw", "fixed", "approach", "fixed_approach", "free"]
_HELD: dict[str, Any] = dict.fromkeys(("full", "yaw", "fixed"), "orientation") | {
    "approach": "approach",
    "fixed_approach": "approach",
    "free": "position",
}
if TYPE_CHECKING:
    Clip = float | list[float] | None
    PerJoint = float | dict[str, float]
else:
    Clip = either(Positive, Range, list) | None
    PerJoint = either(Number, dict[str, Number], dict)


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
    for key in ("scale", "closed_qpos", "open_qpos"):
        try:
            by_joint(params.get(key), joints)
        except ValueError as error:
            raise ValueError(f"`{key}`: {error}") from None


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
    @classmethod
    def scales(cls, robot: Any, params: dict[str, Any]) -> list[float]:
        """One for each driven joint."""
        joints = cls.joints(robot, params)
        return list((dict.fromkeys(joints, 1.0) | by_joint(params["scale"], joints)).values())

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._scales = env.state.constant(self.scales(env.layout.robot, cfg.params))

    def __call__(
        self,
        env: Env,
        action: torch.Tensor,
        part_name: Part | None = None,
        joint_names: RobotJoints | None = None,
        scale: PerJoint = 1.0,
        clip: Clip = None,
    ) -> None:
        action = self._clipped(action, clip)
        if isinstance(scale, dict):
            action, scale = action * self._scales, 1.0
        self._drive(env, self._target(env, action, scale))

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
    """Effort = scale x action. Its joints have no stiffness, and only the damping that the model or the file gives."""

    drive = "effort"


def _has_strokes(params: dict[str, Any], scope: Any) -> None:
    _selects_own_joints(ParallelGripperAction, params, scope)
    if (robot := scope.robot_model) and robot.physics_version > 1:
        joints = ParallelGripperAction.joints(robot, params)
        given = by_joint(params["closed_qpos"], joints).keys() & by_joint(params["open_qpos"], joints).keys()
        if endless := [
            name for name in joints if math.isinf(robot.description.joint(name).upper) and name not in given
        ]:
            raise ValueError(f"{', '.join(endless)} has no limits to close to. Give `closed_qpos` and `open_qpos`.")


@checked_by(_has_strokes)
class ParallelGripperAction(_JointAction):
    """One value for all fingers: -1 closes and 1 opens. `binary` uses only its sign.

    By default each joint closes at the end of its travel where the fingertips are nearest, and opens at the other.
    `closed_qpos` and `open_qpos` are each one number, or a mapping from joint patterns.
    """

    @classmethod
    def default_part(cls, robot: Any) -> str:
        return "hand"

    @classmethod
    def strokes(cls, robot: Any, params: dict[str, Any]) -> tuple[list[float], list[float]]:
        """The closed positions and the open positions of the driven joints."""
        joints = cls.joints(robot, params)
        found: dict[str, tuple[float, float]] = robot.strokes(joints)
        closed, opened = (
            {name: found[name][end] for name in joints} | by_joint(params[key], joints)
            for end, key in enumerate(("closed_qpos", "open_qpos"))
        )
        return list(closed.values()), list(opened.values())

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self.dim = 1
        self._closed, self._open = map(env.state.constant, self.strokes(env.layout.robot, cfg.params))

    def __call__(
        self,
        env: Env,
        action: torch.Tensor,
        part_name: Part | None = None,
        joint_names: RobotJoints | None = None,
        binary: bool = False,
        closed_qpos: PerJoint | None = None,
        open_qpos: PerJoint | None = None,
    ) -> None:
        opening = (action >= 0).float() if binary else (action.clamp(-1, 1) + 1) / 2
        self._drive(env, torch.lerp(self._closed, self._open, opening))


def _can_hold_rotation(action: type[Action], params: dict[str, Any], scope: Any) -> None:
    _selects_own_joints(action, params, scope)
    robot = scope.robot_model
    if robot and _HELD[params["rotation"]] == "orientation":
        part = params["part_name"] or robot.default_part
        if not robot.holds_orientation(part):
            raise ValueError(
                f"the {len(action.joints(robot, params))} joint(s) of '{part}' cannot hold an orientation while the "
                "TCP moves. Use `rotation: free` for the position alone, or `fixed_approach` or `approach` to aim the "
                "tool too."
            )


class _TcpAction(_JointAction):
    check_together = classmethod(_can_hold_rotation)

    @classmethod
    def default_part(cls, robot: Any) -> str:
        return robot.default_part

    def __init__(self, cfg: Any, env: Env) -> None:
        from rltask.simulation.inverse_kinematics import TcpSolver

        super().__init__(cfg, env)
        self._tcp, self._rotation = env.state.tcp(cfg.params["part_name"]), cfg.params["rotation"]
        self._solver = TcpSolver(env.state, self._tcp, self._joints, cfg.params["damping"], _HELD[self._rotation])
        self._start_rotation = self._solver.start_rotation
        self.dim = {"full": 6, "approach": 5, "yaw": 4}.get(self._rotation, 3)

    def _turned(self, rotation: torch.Tensor, by: torch.Tensor) -> torch.Tensor:
        """Quaternions turned about the environment's axes, about its z alone, or about their own x and y."""
        if by.shape[1] == 0:
            return rotation
        is_tilt = self._rotation == "approach"
        vector = torch.nn.functional.pad(by, (0, 1) if is_tilt else (3 - by.shape[1], 0))
        turn = lab_math.quat_from_angle_axis(torch.linalg.vector_norm(vector, dim=1), vector)
        return lab_math.quat_mul(rotation, turn) if is_tilt else lab_math.quat_mul(turn, rotation)


class EefPoseAction(_TcpAction):
    """Moves the TCP to a pose by one step of damped least squares IK.

    The action is xyz in metres from the row's origin, then a rotation in radians from the TCP's orientation at
    `init_qpos`: a rotation vector (`rotation: full`), an angle about z (`yaw`), or nothing (`fixed`).

    Three settings suit an arm with fewer than six joints. `free` controls the position alone. `fixed_approach` also
    keeps the direction of the TCP's z axis, and `approach` adds two angles that tilt it about the TCP's x and y. Under
    both, the position comes first and the turn about z is free.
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
    is held as at `init_qpos`. `free`, `fixed_approach` and `approach` are as for `EefPoseAction`.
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
        if rotation in ("full", "approach"):
            base = pose[:, 3:]
        elif rotation == "yaw":
            away = lab_math.quat_mul(pose[:, 3:], lab_math.quat_conjugate(base))
            turn = turn + 2 * torch.atan2(away[:, 2:3], away[:, 3:])
        position = torch.add(pose[:, :3], action[:, :3], alpha=scale)
        self._drive(env, self._solver.solve(position, self._turned(base, turn)))
