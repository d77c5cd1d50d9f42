"""Expresses joint targets in the deployment's own actions."""

from typing import Any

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
        for name, term in deployment.env.actions.items():
            joints = BUILTINS["action"][term.func].target.joints(robot, term.params)
            if term.params.get("scale") == 0:
                raise UserError(f"The action '{name}' has a scale of 0, so the task program cannot act through it.")
            self._terms.append((term, env.state.robot_joints(joints)))
            driven.update(joints)
        if missing := [joint for joint in needed if joint not in driven]:
            raise UserError(
                f"The task program moves {', '.join(missing)}, which no action drives. "
                "Add an action for them, or remove `env.actions` to get one for all joints."
            )

    def __call__(self, targets: Tensor) -> Tensor:
        """``targets`` has a column for every joint of the robot."""
        state, actions = self._state, []
        for term, joints in self._terms:
            wanted = targets[:, joints.joint_ids]
            if term.func == "ParallelGripperAction":
                lower, upper = state.joint_limits(joints)
                actions.append((2 * (wanted - lower) / (upper - lower) - 1)[:, :1])
                continue
            if term.func == "RelativeJointPositionAction":
                wanted = wanted - state.joint_pos(joints)
            elif term.func == "DefaultOffsetJointPositionAction":
                wanted = wanted - state.declared_joint_pos(joints)
            actions.append(wanted / term.params.get("scale", 1.0))
        return torch.cat(actions, dim=1)
