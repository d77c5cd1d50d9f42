"""Simple shapes at their live poses, and how far they reach."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rltask.assets.solids import Solid, body_solids
from rltask.simulation.entity import EntityCfg
from rltask.simulation.protocol import Env


class Solids:
    """Several shapes, each fixed to an entity. Their dimension comes before that of any vector or matrix."""

    def __init__(self, env: Env, placed: Sequence[tuple[Any, Solid]]) -> None:
        self._env, self.placed = env, list(placed)
        with torch.inference_mode(False):
            self.centre, self.half, self.disc, self.ball = (
                torch.tensor(np.array(values), dtype=torch.float32).to(env.device, non_blocking=True)
                for values in zip(*(solid for _, solid in placed), strict=True)
            )
        self.is_round = any(solid.disc or solid.ball for _, solid in placed)

    def poses(self) -> tuple[Tensor, Tensor]:
        """Their centres, and their axes as the columns of a matrix."""
        return self._env.store.remember((self, "poses"), self._find_poses)

    def bounds(self) -> tuple[Tensor, Tensor]:
        """Their centres, and how far they extend along the environment's axes."""
        centres, axes = self.poses()
        return centres, self._env.store.remember((self, "bounds"), lambda: self.reach(axes))

    def reach(self, directions: Tensor) -> Tensor:
        """How far each extends from its centre along ``(..., shapes, k, 3)`` unit vectors in its own axes."""
        reach = (directions.abs() * self.half.unsqueeze(1)).sum(-1)
        if self.is_round:
            reach = reach + directions[..., :2].norm(dim=-1) * self.disc.unsqueeze(1) + self.ball.unsqueeze(1)
        return reach

    def distances(self, points: Tensor) -> Tensor:
        """``(num_envs, shapes, k)``: from ``(num_envs, k, 3)`` points to each bounding box, and 0 inside it."""
        centres, axes = self.poses()
        extents = self.reach(torch.eye(3, device=points.device))
        return (((points.unsqueeze(1) - centres.unsqueeze(2)) @ axes).abs() - extents.unsqueeze(1)).relu().norm(dim=-1)

    def _find_poses(self) -> tuple[Tensor, Tensor]:
        transforms = torch.stack([self._env.state.transform(entity) for entity, _ in self.placed], dim=1)
        axes = transforms[..., :3, :3]
        return transforms[..., :3, 3] + (axes * self.centre.unsqueeze(1)).sum(-1), axes


def solids_of(env: Env, uid: str) -> list[tuple[Any, Solid]]:
    """One for a rigid object, and one for each body of an articulation."""
    layout = env.layout
    if uid in layout.objects:
        return [(uid, layout.objects[uid].shape.solid(layout.robot.physics_version))]
    return [
        (EntityCfg(name=uid, frame=body), solid) for body, solid in body_solids(layout.jointed[uid].description).items()
    ]
