"""Expresses joint targets in the deployment's own actions."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rltask.declaration.deployment import Deployment
from rltask.errors import UserError
from rltask.mdp.table import BUILTINS


class ActionEncoder:
    """The inverse of each action that a program may use."""

    def __init__(self, env: Any, deployment: Deployment, needed: list[str]) -> None:
        self._state, robot = env.state, deployment.robot
        self._terms, driven = [], set()
        self.strokes: dict[str, tuple[float, float]] = {}
        """The closed and the open position of each joint that a gripper action drives."""
        for name, term in deployment.env.actions.items():
            action = BUILTINS["action"][term.func].target
            joints, offsets = action.joints(robot, term.params), [0.0]
            if term.func == "ParallelGripperAction":
                closed, opened = np.array(action.strokes(robot, term.params))
                scales, offsets = ((opened - closed) / 2).tolist(), ((opened + closed) / 2).tolist()
                self.strokes |= dict(zip(joints, zip(closed, opened, strict=True), strict=True))
            else:
                scales = action.scales(robot, term.params)
            if 0 in scales:
                raise UserError(f"The action '{name}' has a scale of 0, so the task program cannot act through it.")
            self._terms.append((term, env.state.robot_joints(joints), *map(env.state.constant, (scales, offsets))))
            driven.update(joints)
        if missing := [joint for joint in needed if joint not in driven]:
            raise UserError(
                f"The task program moves {', '.join(missing)}, which no action drives. "
                "Add an action for them, or remove `env.actions` to get one for all joints."
            )

    def __call__(self, targets: Tensor) -> Tensor:
        """``targets`` has a column for every joint of the robot."""
        state, actions = self._state, []
        for term, joints, scales, offsets in self._terms:
            wanted = targets[:, joints.joint_ids] - offsets
            if term.func == "RelativeJointPositionAction":
                wanted = wanted - state.joint_pos(joints)
            elif term.func == "DefaultOffsetJointPositionAction":
                wanted = wanted - state.declared_joint_pos(joints)
            actions.append((wanted / scales)[:, : 1 if term.func == "ParallelGripperAction" else None])
        return torch.cat(actions, dim=1)
