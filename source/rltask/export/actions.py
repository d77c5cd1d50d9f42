"""What each column of the policy's output commands."""

import inspect
from typing import Any

from rltask.env.managers.actions import HeldAction
from rltask.env.task import DeclaredTask, Task
from rltask.export.plain import name_of
from rltask.simulation.internals import resolved_action
from rltask.simulation.protocol import Env


def action_layout(task: Task, env: Env) -> list[dict[str, Any]]:
    if (manager := getattr(env, "action_manager", None)) is None:
        return [{"name": "actions", "start": 0, "size": env.single_action_space.shape[0]}]
    layout, start = [], 0
    for name in manager.active_terms:
        term = manager.get_term(name)
        details = _held(task.declared("described"), name) if isinstance(term, HeldAction) else _isaaclab(term)
        layout.append({"name": name, "start": start, "size": term.action_dim, **details})
        start += term.action_dim
    return layout


def _held(task: DeclaredTask, name: str) -> dict[str, Any]:
    term = task.deployment.env.actions[name]
    spec, robot = task.terms.find("action", term.func), task.deployment.robot_of(term.params)
    drive, joints = spec.driven_joints(term.params, robot, task.deployment)
    details = {"func": term.func, "params": term.params, "description": spec.summary, "drive": drive, "joints": joints}
    details |= {"robot": robot.uid} if task.deployment.robots else {}
    return details | spec.target.export_keys(robot, spec.with_defaults(term.params))


def _isaaclab(term: Any) -> dict[str, Any]:
    """Its configuration, and the joints and numbers that Isaac Lab has resolved it to."""
    # Not from IO_descriptor, which is deprecated and fails for a class without a docstring.
    joints, found = resolved_action(term)
    return {
        "func": name_of(term),
        "params": term.cfg,
        "description": inspect.getdoc(term),
        "joints": joints,
        # Some of these have an environment for each environment.
        "resolved": {key: value[0] if getattr(value, "ndim", 0) > 1 else value for key, value in found.items()},
    }
