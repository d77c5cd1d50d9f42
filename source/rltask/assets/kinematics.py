"""Where a model's bodies are for given joint positions, and what load that puts on its joints."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rltask.assets.description import Description, Joint, Link
from rltask.assets.transforms import joint_motion, moved, spread_evenly, transform

Poses = dict[str, np.ndarray]

STANDARD_GRAVITY = 9.81
LOAD_SAMPLES = 24


class Load(NamedTuple):
    """The most inertia that a joint moves, and the most effort that the weight below it could take."""

    inertia: float
    weight: float


def body_poses(description: Description, qpos: Mapping[str, float]) -> Poses:
    """Each body's 4x4 pose in the frame of the base."""
    qpos, poses = description.with_followers(qpos), {description.joints[0].parent: transform()}
    for joint in description.joints:
        motion = joint_motion(joint.kind, joint.axis, joint.anchor, qpos[joint.name])
        poses[joint.child] = poses.setdefault(joint.parent, transform()) @ joint.pose @ motion
    return poses | {name: link_pose(poses, link) for name, link in description.welded.items()}


def link_pose(poses: Poses, link: Link) -> np.ndarray:
    return poses[link.body] @ np.array(link.offset)


def jacobian(description: Description, poses: Poses, link: Link, joints: Sequence[str]) -> np.ndarray:
    """``(6, joints)``: a link's linear and angular velocity per unit of each joint's velocity."""
    point, columns = link_pose(poses, link)[:3, 3], np.zeros((6, len(joints)))
    for joint in description.joints:
        name, factor = (joint.mimic.leader, joint.mimic.multiplier) if joint.mimic else (joint.name, 1.0)
        if name in joints and link.body in description.bodies_below(joint):
            columns[:, joints.index(name)] += factor * np.concatenate(_twist(joint, poses, point))
    return columns


def sample_qpos(description: Description, count: int) -> list[dict[str, float]]:
    """Joint positions that are spread over the whole travel."""
    lower, upper = np.array([joint.travel for joint in description.joints]).T
    samples = lower + (upper - lower) * spread_evenly(count, len(lower))
    return [dict(zip(description.joint_names, sample.tolist(), strict=True)) for sample in samples]


@functools.lru_cache(maxsize=32)
def joint_loads(description: Description) -> dict[str, Load]:
    """By joint name, over poses that are spread over the whole travel."""
    samples = [body_poses(description, qpos) for qpos in sample_qpos(description, LOAD_SAMPLES)]
    return {
        joint.name: Load(*np.max([_load(description, joint, poses) for poses in samples], axis=0).tolist())
        for joint in description.joints
    }


def _load(description: Description, joint: Joint, poses: Poses) -> tuple[float, float]:
    bodies = description.bodies_below(joint)
    inertials = [description.inertials[body] for body in bodies]
    centres = np.array([moved(poses[body], description.inertials[body].centre) for body in bodies])
    linear, angular = _twist(joint, poses, centres)
    masses, turns = np.array([each.mass for each in inertials]), [angular @ poses[body][:3, :3] for body in bodies]
    spin = sum(turn @ each.inertia @ turn for turn, each in zip(turns, inertials, strict=True))
    inertia = float(masses @ np.square(linear).sum(1) + spin)
    return inertia, STANDARD_GRAVITY * float(np.linalg.norm(masses @ linear))


def _twist(joint: Joint, poses: Poses, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The velocity of points below a joint, and the angular velocity there, when the joint moves at unit speed."""
    axis = poses[joint.child][:3, :3] @ joint.axis
    if joint.kind == "prismatic":
        return np.broadcast_to(axis, points.shape), np.zeros(3)
    return np.cross(axis, points - moved(poses[joint.child], joint.anchor)), axis
