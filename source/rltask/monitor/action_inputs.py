"""Each value of an action as something to set by hand: its name, its range and where it holds the robot still."""

import math
from dataclasses import dataclass
from typing import Any

from rltask.declaration.deployment import Deployment
from rltask.managers.cfgs import is_builtin

REACH = 0.5
"""Metres to each side of the TCP's start, for an action that is a position."""
TCP_VALUES = {3: ["x", "y", "z"], 4: ["x", "y", "z", "yaw"], 6: ["x", "y", "z", "about x", "about y", "about z"]}


@dataclass(frozen=True)
class ActionInput:
    name: str
    low: float = -1.0
    high: float = 1.0
    rest: float = 0.0


def action_inputs(env: Any, deployment: Deployment) -> list[ActionInput]:
    """In the order of the action's columns. The environment has been reset."""
    terms = zip(deployment.env.actions.items(), env.action_manager.action_term_dim, strict=True)
    return [entry for (name, term), dim in terms for entry in _inputs(env, name, term.func, term.params, dim)]


def _inputs(env: Any, name: str, func: str, params: dict[str, Any], dim: int) -> list[ActionInput]:
    state, action = env.state, getattr(env.action_manager.get_term(name).cfg, "func", None)
    if action is None or not is_builtin(action):
        return [ActionInput(f"{name} {index}" if dim > 1 else name) for index in range(dim)]
    if func == "ParallelGripperAction":
        return [ActionInput(name, rest=1.0)]
    if func == "RelativeEefPoseAction":
        return [ActionInput(f"{name} {value}") for value in TCP_VALUES[dim]]
    if func == "EefPoseAction":
        start = state.position(state.tcp(params["part_name"]))[0].tolist()
        ranges = [(value - REACH, value + REACH, value) for value in start] + [(-math.pi, math.pi, 0.0)] * 3
        return [ActionInput(f"{name} {value}", *ranges[index]) for index, value in enumerate(TCP_VALUES[dim])]
    names = action.joints(env.layout.robot, params)
    if func not in ("JointPositionAction", "JointPositionToLimitsAction") or not params["scale"]:
        return [ActionInput(joint) for joint in names]
    joints = state.robot_joints(names)
    lower, upper = (limit[0].clamp(-math.tau, math.tau) for limit in state.joint_limits(joints))
    values = [lower, upper, state.declared_joint_pos(joints)[0]]
    if func == "JointPositionToLimitsAction":
        values = [2 * (value - lower) / (upper - lower) - 1 for value in values]
    columns = zip(names, *((value / params["scale"]).tolist() for value in values), strict=True)
    return [ActionInput(joint, min(one, other), max(one, other), rest) for joint, one, other, rest in columns]
