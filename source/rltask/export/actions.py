"""What each column of the policy's output commands."""

import inspect
from typing import Any

import numpy as np

from rltask.declaration.robot import Robot
from rltask.declaration.terms import ActionTerm
from rltask.export.plain import name_of
from rltask.managers.actions import HeldAction
from rltask.mdp import actions
from rltask.tasks.task import DeclaredTask, Task

RESOLVED = ("scale", "offset", "clip", "open_command", "close_command")


def action_layout(task: Task, env: Any) -> list[dict[str, Any]]:
    if (manager := getattr(env, "action_manager", None)) is None:
        return [{"name": "actions", "start": 0, "size": env.single_action_space.shape[0]}]
    layout, start = [], 0
    for name in manager.active_terms:
        term = manager.get_term(name)
        if isinstance(task, DeclaredTask) and isinstance(term, HeldAction):
            details = _held(task, task.deployment.env.actions[name])
        else:
            details = _isaaclab(term)
        layout.append({"name": name, "start": start, "size": term.action_dim, **details})
        start += term.action_dim
    return layout


def _held(task: DeclaredTask, term: ActionTerm) -> dict[str, Any]:
    spec, robot = task.terms.find("action", term.func), task.deployment.robot
    drive, joints = spec.driven_joints(term.params, robot, robot)
    details = {"func": term.func, "params": term.params, "description": spec.summary, "drive": drive, "joints": joints}
    if spec.target in (actions.EefPoseAction, actions.RelativeEefPoseAction):
        return details | {"tcp": term.params["part_name"] or robot.default_part}
    return details | ({"mapping": _mapping(spec.target, term.params, robot, joints)} if spec.is_builtin else {})


def _mapping(action: Any, params: dict[str, Any], robot: Robot, joints: list[str]) -> dict[str, Any]:
    """Every built-in joint action in one form: target = offset + scale x clipped action, plus the joint if relative."""
    lower, upper = np.array(
        [(joint.lower, joint.upper) for joint in robot.description.joints if joint.name in joints]
    ).T
    scale, offset, clip = np.array(action.scales(robot, params) if "scale" in params else 1), 0.0, params.get("clip")
    match action:
        case actions.DefaultOffsetJointPositionAction:
            offset = [robot.start_qpos[name] for name in joints]
        case actions.JointPositionToLimitsAction:
            scale, offset = scale * (upper - lower) / 2, (upper + lower) / 2
        case actions.ParallelGripperAction:
            closed, opened = map(np.array, action.strokes(robot, params))
            scale, offset, clip = (opened - closed) / 2, (opened + closed) / 2, 1.0
    return {
        "clip": [-clip, clip] if isinstance(clip, float) else clip,
        "binary": params.get("binary", False),
        "scale": np.broadcast_to(np.array(scale), len(joints)),
        "offset": np.broadcast_to(offset, len(joints)),
        "relative": action is actions.RelativeJointPositionAction,
    }


def _isaaclab(term: Any) -> dict[str, Any]:
    """Its configuration, and the joints and numbers that Isaac Lab has resolved it to."""
    # Not from IO_descriptor, which is deprecated and fails for a class without a docstring.
    found = {key: getattr(term, f"_{key}") for key in RESOLVED if hasattr(term, f"_{key}")}
    return {
        "func": name_of(term),
        "params": term.cfg,
        "description": inspect.getdoc(term),
        "joints": getattr(term, "_joint_names", None),
        # Some of these have a row for each environment.
        "resolved": {key: value[0] if getattr(value, "ndim", 0) > 1 else value for key, value in found.items()},
    }
