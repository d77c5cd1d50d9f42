"""Built-in actions. Each sets its targets once per control step, and they hold through the substeps.

An action drives the joints of `part_name`, or `joint_names`; by default, those of the arm. `clip` bounds the raw
action: a number c for [-c, c], or `[low, high]`. Position targets are clamped to the joint limits. A joint action's
`scale` is one number, or a mapping from joint patterns in which a joint that is left out has 1.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from rltask.declaration.drives import by_joint
from rltask.declaration.fields import Number, Positive, Range, either
from rltask.declaration.robot import Robot
from rltask.mdp.functor import Action, ActionInput, WantedPose
from rltask.mdp.params import Env, Part, RobotJoints, torch

if TYPE_CHECKING:
    Clip = float | list[float] | None
    PerJoint = float | dict[str, float]
else:
    Clip = either(Positive, Range, list) | None
    PerJoint = either(Number, dict[str, Number], dict)


__all__ = [
    "DefaultOffsetJointPositionAction",
    "JointEffortAction",
    "JointPositionAction",
    "JointPositionToLimitsAction",
    "JointVelocityAction",
    "ParallelGripperAction",
    "RelativeJointPositionAction",
]


def _selects_joints(action: type[Action], params: dict[str, Any], scope: Any) -> None:
    if params.get("part_name") and params.get("joint_names"):
        raise ValueError("give `part_name` or `joint_names`, not both.")
    if (robot := scope.robot_of(params)) is None:
        return
    if not (params["part_name"] or params.get("joint_names") or action.default_part(robot) in robot.parts):
        raise ValueError("the robot has no part 'hand'. Mount a gripper, or give `part_name` or `joint_names`.")
    if not (joints := action.joints(robot, params)):
        raise ValueError("these joints only mimic others. Drive the joints that they follow.")
    for key in ("scale", "closed_qpos", "open_qpos"):
        try:
            by_joint(params.get(key), joints)
        except ValueError as error:
            raise ValueError(f"`{key}`: {error}") from None
    action.check_robot(robot, params, joints)  # pyright: ignore[reportAttributeAccessIssue]


def _drives_alone(action: type[Action], params: dict[str, Any], deployment: Any, terms: Any) -> None:
    specs = {name: (terms.find("action", term.func), term.params) for name, term in deployment.env.actions.items()}
    robot = deployment.robot_of(params)
    driven = {
        name: spec.driven_joints(own, robot, deployment)[1] for name, (spec, own) in specs.items() if spec.is_builtin
    }
    for joint in action.joints(robot, params):
        if len(drivers := [name for name, joints in driven.items() if joint in joints]) > 1:
            raise ValueError(f"the actions {' and '.join(drivers)} both drive {joint}, so only the last would count.")


class JointAction(Action):
    check, check_in_task = classmethod(_selects_joints), classmethod(_drives_alone)

    @classmethod
    def check_robot(cls, robot: Robot, params: dict[str, Any], joints: list[str]) -> None:
        """Raises if this robot cannot take the action."""

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._robot = env.layout.robot_of(cfg.params)
        self._names = self.joints(self._robot, cfg.params)
        self._joints, self.dim = env.state.robot_joints(self._names, self._robot.uid), len(self._names)

    def _drive(self, env: Env, target: torch.Tensor) -> None:
        if self.drive == "position":
            target = target.clamp(*env.state.joint_limits(self._joints))
        env.state.set_joint_targets(self.drive, self._joints, target)


def _bounds(clip: Clip) -> list[float] | None:
    return [-clip, clip] if isinstance(clip, float | int) else clip


def clipped(action: torch.Tensor, clip: Clip) -> torch.Tensor:
    return action.clamp(*bounds) if (bounds := _bounds(clip)) else action


def bounded(values: torch.Tensor, clip: Clip, limit: float | None, keeps_direction: bool) -> torch.Tensor:
    """As :class:`WantedPose` describes."""
    if limit is None or not values.shape[1]:
        return values
    low, high = _bounds(clip) or (-limit, limit)
    low, high = max(low, -limit), min(high, limit)
    if keeps_direction and low < 0 < high:
        return values / torch.maximum(values / low, values / high).amax(1, keepdim=True).clamp_min(1)
    return values.clamp(low, high)


class _ScaledAction(JointAction):
    """Target = offset + scale x action, for each joint."""

    is_relative = False

    @classmethod
    def line(cls, robot: Robot, params: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        """The scale and the offset of each driven joint."""
        joints = cls.joints(robot, params)
        return np.array([*(dict.fromkeys(joints, 1.0) | by_joint(params["scale"], joints)).values()]), np.zeros(
            len(joints)
        )

    @classmethod
    def export_keys(cls, robot: Robot, params: dict[str, Any]) -> dict[str, Any]:
        scale, offset = cls.line(robot, params)
        clip, binary = _bounds(params.get("clip", 1.0)), params.get("binary", False)
        return {
            "mapping": {"clip": clip, "binary": binary, "scale": scale, "offset": offset, "relative": cls.is_relative}
        }

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._scales, self._offsets = (env.state.constant(part.tolist()) for part in self.line(self._robot, cfg.params))

    def __call__(
        self,
        env: Env,
        action: torch.Tensor,
        part_name: Part | None = None,
        joint_names: RobotJoints | None = None,
        scale: PerJoint = 1.0,
        clip: Clip = None,
    ) -> None:
        self._drive(env, self._target(clipped(action, clip)))

    def inputs(self, name: str) -> list[ActionInput]:
        return list(map(ActionInput, self._labels()))

    def _labels(self) -> list[str]:
        return [f"{self._robot.uid}/{name}" if len(self._env.layout.robots) > 1 else name for name in self._names]

    def _origin(self) -> torch.Tensor:
        return self._env.state.joint_pos(self._joints) if self.is_relative else self._offsets

    def _target(self, action: torch.Tensor) -> torch.Tensor:
        return torch.addcmul(self._origin(), action, self._scales)


class _PositionAction(_ScaledAction):
    def encode(self, wanted: WantedPose) -> torch.Tensor:
        values = (wanted.joint_targets[:, self._joints.joint_ids] - self._origin()) / self._scales
        return bounded(values, self.cfg.params.get("clip", 1.0), wanted.limit, self.is_relative)


class JointPositionAction(_PositionAction):
    """Position target = scale x action."""

    def inputs(self, name: str) -> list[ActionInput]:
        state = self._env.state
        positions = [limit.clamp(-math.tau, math.tau) for limit in state.joint_limits(self._joints)]
        values = (
            torch.stack([*positions, state.declared_joint_pos(self._joints)])[:, 0] - self._offsets
        ) / self._scales
        columns = zip(self._labels(), *values.nan_to_num(0.0, 1.0, -1.0).tolist(), strict=True)
        return [ActionInput(joint, min(one, other), max(one, other), rest) for joint, one, other, rest in columns]


class RelativeJointPositionAction(_PositionAction):
    """Position target = measured position + scale x action."""

    is_relative = True


class DefaultOffsetJointPositionAction(_PositionAction):
    """Position target = `init_qpos` + scale x action."""

    @classmethod
    def line(cls, robot: Robot, params: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        return super().line(robot, params)[0], np.array([robot.start_qpos[name] for name in cls.joints(robot, params)])

    def _origin(self) -> torch.Tensor:
        return self._env.state.declared_joint_pos(self._joints)


class JointPositionToLimitsAction(JointPositionAction):
    """Maps scale x action from [-1, 1] to the joint limits."""

    @classmethod
    def check_robot(cls, robot: Robot, params: dict[str, Any], joints: list[str]) -> None:
        if endless := [name for name in joints if math.isinf(robot.description.joint(name).upper)]:
            raise ValueError(f"{', '.join(endless)} has no limits to scale to. Use another action for it.")

    @classmethod
    def line(cls, robot: Robot, params: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = np.array([robot.description.joint(name).travel for name in cls.joints(robot, params)]).T
        return super().line(robot, params)[0] * (upper - lower) / 2, (upper + lower) / 2

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._shares = env.state.constant(super().line(self._robot, cfg.params)[0].tolist())

    def _target(self, action: torch.Tensor) -> torch.Tensor:
        # An event may have moved the limits.
        return torch.lerp(*self._env.state.joint_limits(self._joints), (action * self._shares + 1) / 2)


class JointVelocityAction(_ScaledAction):
    """Velocity target = scale x action. The stiffness of its joints is set to 0."""

    drive = "velocity"


class JointEffortAction(_ScaledAction):
    """Effort = scale x action. Its joints have no stiffness, and only the damping that the model or the file gives."""

    drive = "effort"


class ParallelGripperAction(_PositionAction):
    """One value for all fingers: -1 closes and 1 opens. `binary` uses only its sign.

    By default each joint closes at the end of its travel where the fingertips are nearest, and opens at the other.
    `closed_qpos` and `open_qpos` are each one number, or a mapping from joint patterns.
    """

    @classmethod
    def default_part(cls, robot: Robot) -> str:
        return "hand"

    @classmethod
    def check_robot(cls, robot: Robot, params: dict[str, Any], joints: list[str]) -> None:
        given = by_joint(params["closed_qpos"], joints).keys() & by_joint(params["open_qpos"], joints).keys()
        endless = [name for name in joints if math.isinf(robot.description.joint(name).upper) and name not in given]
        if endless and robot.physics_version > 1:
            raise ValueError(f"{', '.join(endless)} has no limits to close to. Give `closed_qpos` and `open_qpos`.")

    @classmethod
    def strokes(cls, robot: Robot, params: dict[str, Any]) -> dict[str, tuple[float, float]]:
        """The closed and the open position of each driven joint."""
        joints = cls.joints(robot, params)
        closed, opened = by_joint(params["closed_qpos"], joints), by_joint(params["open_qpos"], joints)
        return {
            name: (closed.get(name, ends[0]), opened.get(name, ends[1])) for name, ends in robot.strokes(joints).items()
        }

    @classmethod
    def line(cls, robot: Robot, params: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        closed, opened = np.array([*cls.strokes(robot, params).values()]).T
        return (opened - closed) / 2, (opened + closed) / 2

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self.dim, self.is_binary = 1, cfg.params["binary"]

    def __call__(  # pyright: ignore[reportIncompatibleMethodOverride]
        self,
        env: Env,
        action: torch.Tensor,
        part_name: Part | None = None,
        joint_names: RobotJoints | None = None,
        binary: bool = False,
        closed_qpos: PerJoint | None = None,
        open_qpos: PerJoint | None = None,
    ) -> None:
        self._drive(env, self._target((action >= 0) * 2.0 - 1 if binary else action.clamp(-1, 1)))

    def encode(self, wanted: WantedPose) -> torch.Tensor:
        value = super().encode(wanted)[:, :1]
        # Any opening at all is meant to clear an object, which only the open position does here.
        return (value > -0.98) * 2.0 - 1 if self.is_binary else value

    def inputs(self, name: str) -> list[ActionInput]:
        return [ActionInput(name, rest=1.0)]
