"""Chooses, among poses that were drawn for an entity, one at which it overlaps nothing."""

import functools
import json
from typing import Any

import numpy as np
import torch
from isaaclab.utils.math import matrix_from_quat
from torch import Tensor

from rltask.assets.kinematics import body_poses
from rltask.assets.solids import Solid
from rltask.assets.transforms import spread_evenly, transform
from rltask.declaration.deployment import PLACES
from rltask.simulation.protocol import Env
from rltask.simulation.solids import Solids, solids_of

TOUCHING = 0.002
"""Metres by which shapes may overlap and still count as resting on each other."""
PAIRS_AT_ONCE = 2**19
SCENERY_WEIGHT = 1e-3
"""The box of a bin or a shelf overlaps whatever is inside it, so scenery counts for less than anything that moves."""
MOVES_JOINTS = "randomize_robot_qpos"


class Clearance:
    def __init__(self, env: Env) -> None:
        self._env = env
        self._solids_of = functools.cache(functools.partial(solids_of, env, is_common=True))
        self._shapes = functools.cache(self._find_shapes)
        self._obstacles = functools.lru_cache(maxsize=64)(self._find_obstacles)

    def is_needed(self, uid: str, ranges: Any) -> bool:
        """``ranges`` are the event's parameters from ``position_range`` on. Most tasks have nothing in the way."""
        return self._env.layout.robot.physics_version > 1 and any(self._in_the_way(uid, ranges))

    def choose(self, uid: str, env_ids: Tensor, draws: Tensor, ranges: Any) -> Tensor:
        """Of ``(environments, draws, 7)`` poses, the first with the fewest faults."""
        state, (obstacles, distances) = self._env.state, self._in_the_way(uid, ranges)
        faults = torch.zeros_like(draws[..., 0])
        for other, least in distances:
            faults += (draws[..., :2] - state.position(other)[env_ids, None, :2]).norm(dim=2) < least
        if obstacles:
            (own, _), (others, weights) = self._shapes((uid,)), self._shapes(obstacles)
            base = state.transform(uid)[env_ids]
            centres, axes, *theirs = (values[env_ids] for values in (*own.poses(), *others.poses()))
            local = (centres - base[:, None, :3, 3]) @ base[:, :3, :3], base[:, None, :3, :3].mT @ axes
            size = max(1, PAIRS_AT_ONCE // (draws.shape[1] * len(own.placed) * len(others.placed)))
            parts = zip(*(values.split(size) for values in (draws, *local, *theirs)), strict=True)
            faults += torch.cat([_overlaps(own, others, *part) for part in parts]).any(2).float() @ weights
        return draws.take_along_dim(faults.argmin(1).view(-1, 1, 1), dim=1)[:, 0]

    def _in_the_way(self, uid: str, ranges: Any) -> tuple[tuple[str, ...], list[tuple[str, float]]]:
        return self._obstacles(uid, self._env.event_manager.mode == "reset", json.dumps(ranges))

    @functools.cached_property
    def _events(self) -> list[dict[str, Any]]:
        return list(json.loads(self._env.cfg.deployment)["env"]["events"].values())

    def _find_shapes(self, uids: tuple[str, ...]) -> tuple[Solids, Tensor]:
        env = self._env
        weights = [1.0 if uid in env.layout.movable else SCENERY_WEIGHT for uid in uids for _ in self._solids_of(uid)]
        return Solids(env, [each for uid in uids for each in self._solids_of(uid)]), env.state.constant(weights)

    def _find_obstacles(self, uid: str, is_reset: bool, ranges: str) -> tuple[tuple[str, ...], list[tuple[str, float]]]:
        """The entities that it may overlap, and those that it keeps a distance from. One placed later avoids it."""
        layout, (*ranges_only, own_distance) = self._env.layout, json.loads(ranges)
        placing = [event for event in self._events if event["func"] == PLACES]
        order = [event["params"]["entity_cfg"]["uid"] for event in placing if event["mode"] == "reset"]
        later = order[order.index(uid) :] if is_reset and uid in order else []
        others = [other for other in (*layout.jointed, *layout.objects) if other not in (uid, *later)]
        wanted = {event["params"]["entity_cfg"]["uid"]: event["params"].get("min_distance") for event in placing}
        distances = [
            (other, least)
            for other in others
            if other in layout.movable and (least := max(own_distance or 0.0, wanted.get(other) or 0.0))
        ]
        posed = [event["params"].get("entity_cfg") for event in self._events if event["func"] == MOVES_JOINTS]
        moved = order + [uid for entity in posed for uid in ([entity["uid"]] if entity else layout.all_robots)]
        has_own_events = any(not event["func"].startswith(("randomize_", "push_")) for event in self._events)
        moved = moved if is_reset and not has_own_events else layout.movable
        swept = self._solids_of(uid) and _swept_box(self._env, uid, self._solids_of(uid), *ranges_only)
        solid = [other for other in others if swept and self._solids_of(other)]
        return tuple(other for other in solid if other in moved or self._reaches(swept, other)), distances

    def _reaches(self, swept: Any, other: str) -> bool:
        """Whether an axis-aligned box overlaps an entity as the file declares it."""
        for pose, solid in _declared(self._env, other, self._solids_of(other)):
            axes, offset = pose[:3, :3], pose[:3, 3] + pose[:3, :3] @ solid.centre - swept.centre
            gaps = (
                np.abs(offset) - swept.half - np.abs(axes) @ solid.extents,
                np.abs(offset @ axes) - solid.extents - swept.half @ np.abs(axes),
            )
            if np.max(gaps) < -TOUCHING:
                return True
        return False


def _declared(
    env: Env, uid: str, solids: list[tuple[Any, Solid]], in_scene: bool = True
) -> list[tuple[np.ndarray, Solid]]:
    """Each solid's 4x4 pose as the file declares it, in the scene or else in the entity's own frame."""
    entity = env.layout.objects.get(uid) or env.layout.jointed[uid]
    base = transform(entity.init_pos, np.radians(entity.init_rot)) if in_scene else transform()
    if uid in env.layout.objects:
        return [(base, solid) for _, solid in solids]
    poses = body_poses(env.layout.jointed[uid].description, env.layout.jointed[uid].start_qpos)
    return [(base @ poses[body.frame], solid) for body, solid in solids]


def _swept_box(
    env: Env, uid: str, solids: Any, positions: Any, rotations: Any, is_relative: bool, turns_relatively: bool
) -> Solid:
    """The axis-aligned box that holds an entity wherever it can be drawn."""
    entity = env.layout.objects.get(uid) or env.layout.jointed[uid]
    turns = declared = transform(rpy=np.radians(entity.init_rot))[None, :3, :3]
    if rotations is not None:
        low, high = np.radians(rotations)
        turns = np.array([transform(rpy=low + (high - low) * share)[:3, :3] for share in spread_evenly(256, 3)])
        turns = turns @ declared if turns_relatively else turns
    corners = []
    for pose, solid in _declared(env, uid, solids, in_scene=False):
        axes, centres = turns @ pose[:3, :3], turns @ (pose[:3, 3] + pose[:3, :3] @ solid.centre)
        reach = np.abs(axes) @ solid.half + np.linalg.norm(axes[..., :2], axis=-1) * solid.disc + solid.ball
        corners += [*centres - reach, *centres + reach]
    origins = np.add(positions or np.zeros((2, 3)), entity.init_pos if is_relative or positions is None else 0)
    return Solid.around(np.add(origins, [np.min(corners, axis=0), np.max(corners, axis=0)]))


def _overlaps(
    own: Solids, others: Solids, draws: Tensor, centres: Tensor, axes: Tensor, their_centres: Tensor, their_axes: Tensor
) -> Tensor:
    """``(environments, draws, own shapes, other shapes)``: where no axis of either shape separates the two."""
    turns = matrix_from_quat(draws[..., 3:])
    centres, axes = draws[:, :, None, :3] + centres.unsqueeze(1) @ turns.mT, turns.unsqueeze(2) @ axes.unsqueeze(1)
    offsets = their_centres[:, None, None] - centres.unsqueeze(3)
    ours_in_theirs = torch.einsum("edaxi,eoxj->edaoij", axes, their_axes)
    eye = torch.eye(3, device=draws.device)
    along_ours = (offsets @ axes).abs() - others.reach(ours_in_theirs) - own.reach(eye).unsqueeze(1)
    our_reach = own.reach(ours_in_theirs.mT.transpose(2, 3)).transpose(2, 3)
    along_theirs = torch.einsum("edaox,eoxj->edaoj", offsets, their_axes).abs() - our_reach - others.reach(eye)
    return torch.maximum(along_ours, along_theirs).amax(-1) < -TOUCHING
