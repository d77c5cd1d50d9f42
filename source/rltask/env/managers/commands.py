"""The command manager, whose pose commands are also targets."""

from typing import Any

import torch
from isaaclab.managers import CommandManager
from isaaclab.utils.math import combine_frame_transforms

from rltask.errors import UserError
from rltask.simulation import internals


class TargetCommandManager(internals.ManagerHooks, CommandManager):
    """Keeps each pose command, which is in the robot's base frame, as the target of its name."""

    def compute(self, dt: float) -> None:
        super().compute(dt)
        self._publish()

    def reset(self, env_ids: Any = None) -> dict[str, torch.Tensor]:
        log = super().reset(env_ids)
        self._publish()
        return log

    def _publish(self) -> None:
        env = self.env
        for name in self.active_terms:
            if name in env.targets:
                robot = getattr(self.get_term(name).cfg, "asset_name", env.layout.robot.uid)
                command, base = self.get_command(name), env.state.pose(robot)
                if command.shape[1] != 7:
                    raise UserError(f"The command '{name}' is not a pose, so no term can read it as a target.")
                pose = combine_frame_transforms(base[:, :3], base[:, 3:], command[:, :3], command[:, 3:])
                env.targets[name].copy_(torch.cat(pose, dim=1))
            env.store.forget_derived()
