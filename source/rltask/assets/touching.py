"""Finds the pairs of a robot's bodies that must not collide with each other."""

import functools
import itertools
from collections.abc import Iterable, Mapping

import numpy as np

from rltask.assets.description import Description
from rltask.assets.kinematics import body_poses, sample_qpos
from rltask.assets.solids import DIRECTIONS, outermost

SAMPLES = 32
GAP = 0.002
"""Metres. Bodies that are nearer than this touch."""
USUALLY = 0.5
"""The share of all poses in which a pair has to touch to count as touching by design."""


def touching_pairs(
    description: Description, start: Mapping[str, float], hands: Iterable[list[str]]
) -> list[tuple[str, str]]:
    """Those that touch at the start pose or in most poses, and those within one hand, whose fingers meet by design.

    The two sides of a joint are left out, since no backend lets them collide.
    """
    pairs = {*_touching(description, tuple(start.items()))}
    pairs |= {pair for hand in hands for pair in itertools.permutations(hand, 2)}
    jointed = {(joint.parent, joint.child) for joint in description.joints}
    return [pair for pair in itertools.combinations(description.body_names, 2) if pair in pairs - jointed]


@functools.lru_cache(maxsize=32)
def _touching(description: Description, start: tuple[tuple[str, float], ...]) -> list[tuple[str, str]]:
    hulls = {body: outermost(points) for body in description.body_names if len(points := description.surface(body))}
    samples = [body_poses(description, qpos) for qpos in (dict(start), *sample_qpos(description, SAMPLES))]
    poses = {body: np.array([each[body] for each in samples]) for body in hulls}
    found = []
    for one, other in itertools.combinations(hulls, 2):
        relative = np.linalg.inv(poses[one]) @ poses[other]
        touches = _may_touch(hulls[one], hulls[other], relative)
        touches[touches] = _may_touch(hulls[other], hulls[one], np.linalg.inv(relative[touches]))
        if touches[0] or touches[1:].mean() >= USUALLY:
            found.append((one, other))
    return found


def _may_touch(own: np.ndarray, other: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """For each pose of another hull in this one's frame: whether none of the directions separates the two."""
    points = other @ poses[:, :3, :3].mT + poses[:, None, :3, 3]
    touches = ((points.min(1) < own.max(0) + GAP) & (points.max(1) > own.min(0) - GAP)).all(1)
    touches[touches] = ((points[touches] @ DIRECTIONS.T).min(1) < (own @ DIRECTIONS.T).max(0) + GAP).all(1)
    return touches
