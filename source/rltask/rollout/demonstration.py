"""Runs a task's demonstration, with one script for each arm that it moves."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from rltask.declaration.cues import Arm, cues_by_arm
from rltask.env.task import DeclaredTask
from rltask.rollout.arm_script import ArmScript
from rltask.simulation.protocol import Env


class Demonstration:
    """Make it before the first reset, and step with :meth:`action`.

    Another policy may act in its place. :meth:`action` then says what the demonstration would do from there.
    """

    def __init__(self, env: Env, task: DeclaredTask, clip_actions: float | None) -> None:
        self._env, self._arms = env.unwrapped, dict[Arm, ArmScript]()
        for arm, cues in cues_by_arm(task.deployment.demonstration or [], task.deployment).items():
            self._arms[arm] = ArmScript(self._env, task, arm, cues, self._arms, clip_actions or math.inf)

    def action(self) -> Tensor:
        return self._joined(ArmScript.action)

    def strides(self) -> Tensor:
        """How much each of the action's values changes for one step at full speed, within its clip."""
        return self._joined(ArmScript.strides)

    def places(self) -> list[str]:
        """Which steps each environment is at."""
        return [
            ", ".join(filter(None, own)) for own in zip(*(arm.places() for arm in self._arms.values()), strict=True)
        ]

    def unmet(self, env_id: int) -> list[str]:
        """The steps that an environment is at, and why it has not got further."""
        busy = [reason for arm in self._arms.values() if not arm.is_waiting(env_id) for reason in arm.unmet(env_id)]
        return busy or ["every step was done, and the success conditions did not hold"]

    def close(self) -> None:
        for arm in self._arms.values():
            arm.close()

    def _joined(self, values_of: Callable[[ArmScript], Tensor]) -> Tensor:
        """The first arm also holds still whatever no script moves."""
        first, *others = self._arms.values()
        values = values_of(first)
        for arm in others:
            values = torch.where(arm.columns, values_of(arm), values)
        return values
