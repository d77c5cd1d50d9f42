"""``env.state.shapes``: the shape that an object has in each environment."""

import functools

import numpy as np
import torch
from isaaclab.utils.math import matrix_from_quat
from torch import Tensor

from rltask.assets.solids import outermost
from rltask.simulation.protocol import Env
from rltask.simulation.solids import Solids, by_env, outline_of, solids_of

MOST_POINTS = 700
GAP = 1e-4
"""Metres that an object starts above its support."""


def _few(vertices: np.ndarray) -> np.ndarray:
    return vertices if len(vertices) <= MOST_POINTS else outermost(vertices)


class Shapes:
    def __init__(self, env: Env) -> None:
        self._env = env
        self.size, self.identity = functools.cache(self._find_size), functools.cache(self._find_identity)
        self._hull, self._supports = functools.cache(self._find_hull), functools.cache(self._find_supports)

    def set_down(self, uid: str, env_ids: Tensor, poses: Tensor) -> Tensor:
        """``(environments, draws, 7)`` poses, at the height at which an object with several shapes rests.

        It rests on the highest scenery under its origin that begins below it, and on no level above the given one.
        """
        if uid not in self._env.shape_ids:
            return poses
        lowest = (matrix_from_quat(poses[..., 3:])[:, :, 2] @ self._hull(uid)[env_ids].mT).amin(2)
        given, ground = poses[..., 2] + lowest.relu(), self._env.layout.ground
        floor = torch.full_like(given, ground.height if ground else -torch.inf)
        if supports := self._supports(uid):
            (centres, axes), (_, extents) = (
                [each[env_ids] for each in pair] for pair in (supports.poses(), supports.bounds())
            )
            # At each support's own height, so that a turned table counts as its top and not as its bounding box.
            level = (poses[:, None, :, :3] - centres.unsqueeze(2)) * self._env.state.constant((1.0, 1.0, 0.0))
            halves = supports.reach(torch.eye(3, device=poses.device)).unsqueeze(-2)
            tops, bottoms = ((centres[..., 2] + side * extents[..., 2]).unsqueeze(2) for side in (1, -1))
            is_under = ((level @ axes).abs() <= halves).all(3) & (bottoms < given.unsqueeze(1) + GAP)
            floor = torch.maximum(
                floor, torch.minimum(tops, given.unsqueeze(1)).masked_fill(~is_under, -torch.inf).amax(1)
            )
        height = torch.where(floor.isfinite(), floor, given) - lowest + GAP
        return torch.cat([poses[..., :2], height.unsqueeze(2), poses[..., 3:]], dim=2)

    def _find_size(self, uid: str) -> Tensor:
        outline = Solids(self._env, [(uid, outline_of(self._env, uid))])
        return 2 * outline.reach(torch.eye(3, device=self._env.device))[..., 0, :].expand(self._env.num_envs, 3)

    def _find_identity(self, uid: str) -> Tensor:
        count = len(self._env.layout.objects[uid].shapes)
        ids = self._env.shape_ids.get(uid, np.zeros(self._env.num_envs, int))
        return self._env.state.tensor(np.eye(count)[ids])

    def _find_hull(self, uid: str) -> Tensor:
        version = self._env.layout.robot.physics_version
        return self._env.state.tensor(by_env(self._env, uid, lambda shape: _few(shape.mesh(version).vertices)))

    def _find_supports(self, uid: str) -> Solids | None:
        layout = self._env.layout
        is_scenery = layout.objects[uid].body_type == "kinematic"
        scenery = [
            other
            for other in layout.objects_of_type("static", "kinematic")
            if not (is_scenery and other in layout.varied)
        ]
        return (
            Solids(self._env, [each for other in scenery for each in solids_of(self._env, other)]) if scenery else None
        )
