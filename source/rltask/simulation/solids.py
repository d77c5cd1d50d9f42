"""Simple shapes at their live poses, and how far they reach."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rltask.assets.solids import Solid, body_solids
from rltask.declaration.shapes import Shape
from rltask.simulation.entity import EntityCfg
from rltask.simulation.protocol import Env


class Solids:
    """Several shapes, each fixed to an entity. Their dimension comes before that of any vector or matrix.

    A shape may differ between environments, and then has a line for each.
    """

    def __init__(self, env: Env, placed: Sequence[tuple[Any, Solid]]) -> None:
        self._env, self.placed = env, list(placed)
        lead = np.broadcast_shapes(*(np.shape(solid.half)[:-1] for _, solid in placed))
        self.centre, self.half, self.disc, self.ball = (
            env.state.tensor(np.stack([np.broadcast_to(value, lead + tail) for value in values], axis=len(lead)))
            for values, tail in zip(
                zip(*(solid for _, solid in placed), strict=True), ((3,), (3,), (), ()), strict=True
            )
        )
        self.is_round = any(np.any(solid.disc) or np.any(solid.ball) for _, solid in placed)

    def poses(self) -> tuple[Tensor, Tensor]:
        """Their centres, and their axes as the columns of a matrix."""
        return self._env.store.remember((self, "poses"), self._find_poses)

    def bounds(self) -> tuple[Tensor, Tensor]:
        """Their centres, and how far they extend along the environment's axes."""
        centres, axes = self.poses()
        return centres, self._env.store.remember((self, "bounds"), lambda: self.reach(axes))

    def reach(self, directions: Tensor) -> Tensor:
        """How far each extends from its centre along ``(..., shapes, k, 3)`` unit vectors in its own axes."""
        reach = (directions.abs() * self.half.unsqueeze(-2)).sum(-1)
        if self.is_round:
            reach = reach + directions[..., :2].norm(dim=-1) * self.disc.unsqueeze(-1) + self.ball.unsqueeze(-1)
        return reach

    def distances(self, points: Tensor) -> Tensor:
        """``(num_envs, shapes, k)``: from ``(num_envs, k, 3)`` points to each bounding box, and 0 inside it."""
        centres, axes = self.poses()
        extents = self.reach(torch.eye(3, device=points.device))
        return (((points.unsqueeze(1) - centres.unsqueeze(2)) @ axes).abs() - extents.unsqueeze(-2)).relu().norm(dim=-1)

    def _find_poses(self) -> tuple[Tensor, Tensor]:
        transforms = torch.stack([self._env.state.transform(entity) for entity, _ in self.placed], dim=1)
        axes = transforms[..., :3, :3]
        return transforms[..., :3, 3] + (axes * self.centre.unsqueeze(-2)).sum(-1), axes


def by_env(env: Env, uid: str, measure: Callable[[Shape], Any]) -> np.ndarray:
    """A measure of each environment's shape. Tables of different lengths repeat their lines to fill the longest."""
    shapes, ids = env.layout.objects[uid].shapes, env.shape_ids.get(uid, np.zeros(env.num_envs, int))
    used, places = np.unique(ids, return_inverse=True)
    values = [np.asarray(measure(shapes[index])) for index in used]
    shape = max(value.shape for value in values)
    return np.array([np.resize(value, shape) for value in values])[places]


def outline_of(env: Env, uid: str) -> Solid:
    """One solid around a whole rigid object."""
    entity, version = env.layout.objects[uid], env.layout.robot.physics_version
    if not entity.is_varied:
        return entity.shapes[0].solid(version)
    values = by_env(env, uid, lambda shape: np.hstack(shape.solid(version)))
    return Solid(values[:, :3], values[:, 3:6], values[:, 6], values[:, 7])


def solids_of(env: Env, uid: str, is_common: bool = False) -> list[tuple[Any, Solid]]:
    """One for a rigid object or for each of its parts, and one for each body of an articulation.

    With ``is_common``, one box holds all of an object's shapes.
    """
    layout = env.layout
    if entity := layout.objects.get(uid):
        if entity.is_varied and is_common:
            own = outline_of(env, uid)
            return [(uid, Solid.enclosing([Solid(*each) for each in zip(*own, strict=True)]))]
        parts = None if entity.is_varied else entity.shapes[0].parts
        return [(uid, part.solid()) for part in parts] if parts else [(uid, outline_of(env, uid))]
    return [
        (EntityCfg(name=uid, frame=body), solid) for body, solid in body_solids(layout.jointed[uid].description).items()
    ]
