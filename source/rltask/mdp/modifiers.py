"""Built-in terms for observations in ``modify`` mode. Each takes the entry's value and returns the new one."""

from __future__ import annotations

import math
from typing import Annotated, Any

from pydantic import Field

from rltask.declaration.fields import Distinct, Index, Range
from rltask.errors import UserError
from rltask.mdp.functor import Functor, known_for
from rltask.mdp.params import Env, torch


def _joints_have_limits(params: dict[str, Any], scope: Any) -> None:
    if scope.robots and scope.robots.keys() <= scope.descriptions.keys():
        joints = [joint for uid in scope.robots for joint in scope.descriptions[uid].joints]
        for index in params["joint_ids"]:
            if index >= len(joints):
                raise ValueError(f"joint_ids holds {index}, but the robot's joints are 0 to {len(joints) - 1}.")
            if math.isinf(joints[index].upper):
                raise ValueError(f"joint {index} ({joints[index].name}) has no limits to normalise by.")


@known_for(check=_joints_have_limits)
class normalize_robot_joint_data(Functor):
    """Maps the columns `joint_ids` linearly from the joint limits to `range`."""

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        ids, (low, high) = cfg.params["joint_ids"], cfg.params["range"]
        lower, upper = (
            torch.cat(ends, 1) for ends in zip(*map(env.state.joint_limits, env.layout.all_robots), strict=True)
        )
        self._scale, self._offset = torch.ones_like(lower), torch.zeros_like(lower)
        self._scale[:, ids] = (high - low) / (upper - lower)[:, ids]
        self._offset[:, ids] = low - (lower * self._scale)[:, ids]

    def __call__(
        self,
        env: Env,
        value: torch.Tensor,
        joint_ids: Annotated[list[Index], Field(min_length=1), Distinct],
        range: Range = [0.0, 1.0],
    ) -> torch.Tensor:
        if value.shape != self._scale.shape:
            raise UserError(f"normalize_robot_joint_data needs one column per robot joint, not {value.shape[1]}.")
        return torch.addcmul(self._offset, value, self._scale)
