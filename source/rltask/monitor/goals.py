"""A task's goals as shapes to draw: where success or a program's validators want something to be."""

from dataclasses import dataclass, field
from typing import Any, Literal

import torch
from torch import Tensor

from rltask.assembly.terms import TermAssembler
from rltask.monitor.condition_tree import VALIDATORS, condition_tree
from rltask.tasks.task import DeclaredTask

THICKNESS, PLATE, DOT = 0.004, 0.16, 0.02
"""Metres: across a flat shape, along one that has no edge, and across a target that has no tolerance."""
HALF = 0.5**0.5
UPRIGHT = (0.0, 0.0, 0.0, 1.0)
FACING = {0: (0.0, HALF, 0.0, HALF), 1: (HALF, 0.0, 0.0, HALF), 2: UPRIGHT}
"""Quaternions that lay a cylinder's z along each axis."""


@dataclass(frozen=True)
class Goal:
    """One shape, the same in every row. Only its position differs."""

    name: str = field(compare=False)
    """The condition, such as ``success.task.placed.near``, or ``targets.KEY`` if none gives that target a tolerance."""
    kind: Literal["tolerance", "region", "height", "target"]
    shape: Literal["sphere", "cylinder", "box"]
    size: tuple[float, ...]
    """The full extents along the shape's own axes. A cylinder's axis is its z."""
    rotation: tuple[float, ...] = UPRIGHT
    """A quaternion, xyzw."""
    tolerance: float | None = None
    axes: tuple[int, ...] = (0, 1, 2)
    """The axes that the condition measures."""
    target: str | None = None
    entity: Any = None
    centre: tuple[float, ...] = (0.0, 0.0, 0.0)
    """Where it is, unless it is around a ``target`` or an ``entity``. A height takes x and y from its entity."""

    def positions(self, env: Any) -> Tensor:
        """``(num_envs, 3)``: its centre now, from each row's origin."""
        if self.target is not None:
            return env.targets[self.target][:, :3].clone()
        centre = env.state.constant(self.centre).expand(env.num_envs, 3)
        if self.entity is None:
            return centre.clone()
        position = env.state.position(self.entity)
        return torch.cat([position[:, :2], (centre if self.kind == "height" else position)[:, 2:]], dim=1)


def find_goals(task: DeclaredTask) -> list[Goal]:
    """Each shape once, in the file's order."""
    deployment = task.deployment
    argument = TermAssembler(deployment, task.terms).argument
    goals: list[Goal] = []
    for node in condition_tree(deployment):
        term = node.terms[-1]
        if node.group in ("success", VALIDATORS) and not node.is_negated and task.terms.is_builtin(term.func):
            goal = _goal(node.name, term.func, argument(term.params))
            if goal is not None and goal not in goals:
                goals.append(goal)
    bare = [key for key in deployment.targets_read if all(goal.target != key for goal in goals)]
    return goals + [Goal(f"targets.{key}", "target", "sphere", (DOT,) * 3, target=key) for key in bare]


def _goal(name: str, func: str, params: dict[str, Any]) -> Goal | None:
    match func:
        case "object_near_target" | "tcp_near_target":
            return _around(name, params, target=params["target_pose_key"])
        case "object_near_object":
            return _around(name, params, entity=params["other_cfg"])
        case "tcp_near_object":
            return _around(name, params, entity=params["entity_cfg"])
        case "object_in_region":
            sides = list(zip(*params["region"], strict=True))
            size = tuple(max(high - low, THICKNESS) for low, high in sides)
            return Goal(name, "region", "box", size, centre=tuple((low + high) / 2 for low, high in sides))
        case "object_above_height" | "object_below_height":
            size, centre = (PLATE, PLATE, THICKNESS), (0.0, 0.0, params["height"])
            return Goal(name, "height", "box", size, axes=(2,), entity=params["entity_cfg"], centre=centre)
    return None


def _around(name: str, params: dict[str, Any], **centre: Any) -> Goal:
    """A ball over three axes, a disc over two and a slab over one."""
    axes, width = tuple(params["axes"]), 2 * params["tolerance"]
    measured = {"tolerance": params["tolerance"], "axes": axes, **centre}
    if len(axes) == 3:
        return Goal(name, "tolerance", "sphere", (width,) * 3, **measured)
    if len(axes) == 2:
        return Goal(name, "tolerance", "cylinder", (width, width, THICKNESS), FACING[3 - sum(axes)], **measured)
    return Goal(name, "tolerance", "box", tuple(width if axis in axes else PLATE for axis in range(3)), **measured)
