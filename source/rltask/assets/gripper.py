"""Works out from its shapes how a gripper closes, and where it holds an object."""

import functools
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rltask.assets.description import Description, Joint
from rltask.assets.kinematics import body_poses
from rltask.assets.transforms import moved, transform

JAW_WORDS = re.compile("grip|jaw|finger|claw", re.IGNORECASE)
LONGEST_FINGER = 0.3
"""Metres. A longer branch is a limb."""
NO_ARM = re.compile("leg|hip|knee|thigh|wheel|head|neck|(^|_)haa($|_)", re.IGNORECASE)
ARM_JOINTS, SHORTEST_ARM = 4, 0.25
"""The least that a branch has to have to be an arm: joints, and metres from its first to its last."""
TIP_SHARE = 0.25
"""The part of a finger's length that counts as its tip."""
TRAVEL_SAMPLES = 21
USUAL_OPENING = 0.045
"""Metres. A single jaw's grasp centre is that of an object this wide, so that any narrower one clears the fixed jaw."""


@functools.lru_cache(maxsize=32)
def find_arms(description: Description) -> list[list[Joint]]:
    """The joints of each long branch, its hand included. A model that does not branch into limbs is one arm."""

    def length(joint: Joint) -> tuple[int, float]:
        """Of the longest chain below it, in joints and in metres."""
        below = [(length(each), np.linalg.norm(each.pose[:3, 3])) for each in children(joint.child)]
        return max(((count + 1, float(metres + step)) for (count, metres), step in below), default=(1, 0.0))

    def children(body: str) -> list[Joint]:
        return [joint for joint in description.joints if joint.parent in description.moving_with(body)]

    def limbs(body: str) -> list[Joint]:
        named = [joint for joint in children(body) if not NO_ARM.search(joint.name)]
        long = [joint for joint in named if (own := length(joint))[0] >= ARM_JOINTS and own[1] > SHORTEST_ARM]
        branches = [(joint, limbs(joint.child)) for joint in long]
        return [each for joint, further in branches for each in (further if len(further) > 1 else [joint])]

    roots = limbs(description.joints[0].parent)
    arms = [[each for each in description.joints if each.child in description.bodies_below(root)] for root in roots]
    return arms if len(arms) > 1 else [description.joints]


def find_hand(joints: list[Joint], finds_single_jaw: bool) -> int:
    """The index of the hand's first joint: where the chain branches, or else a last joint that is named as a jaw."""
    parents = [joint.parent for joint in joints]
    if branch := next((index for index, parent in enumerate(parents) if parents.count(parent) > 1), 0):
        return branch
    last = joints[-1]
    # A wrist's child is often called gripper, but it turns further than a jaw does, and its joint has another name.
    turns_little = last.kind == "prismatic" or last.upper - last.lower < np.pi
    is_jaw = JAW_WORDS.search(f"{last.name} {last.child}") and turns_little and len(set(parents)) == len(joints) > 1
    return len(joints) - bool(finds_single_jaw and is_jaw)


@dataclass(frozen=True)
class _Fingertip:
    body: str
    point: np.ndarray


class Jaws(NamedTuple):
    """A gripper's measures in metres, in its grasp frame."""

    gaps: list[float]
    """Between the fingers, at even steps from closed to fully open. They never decrease."""
    tip: float
    """How far the fingers reach beyond the frame."""
    depth: float
    """How far behind the frame the palm is."""
    fixed_face: float | None
    """Where along y a fixed jaw's face is."""


class Gripper:
    """The fingers that some joints move, mimic joints included. Points and directions are in the palm's frame."""

    def __init__(self, description: Description, joint_names: tuple[str, ...]) -> None:
        self._description = description
        joints = [
            joint
            for joint in description.joints
            if joint.name in joint_names or (joint.mimic and joint.mimic.leader in joint_names)
        ]
        self.leaders = [joint for joint in joints if not joint.mimic]
        self.palm = joints[0].parent
        self._roots = [joint for joint in joints if joint.parent not in (other.child for other in joints)]
        self.finger_bodies = [body for root in self._roots for body in description.bodies_below(root)]
        self._half_open = {joint.name: sum(joint.travel) / 2 for joint in self.leaders}

    @property
    def bodies(self) -> list[str]:
        return [*self._description.moving_with(self.palm), *self.finger_bodies]

    @property
    def has_fixed_jaw(self) -> bool:
        """Whether one finger closes against the palm."""
        return len(self._roots) == 1

    @property
    def pressing_bodies(self) -> list[str]:
        return self.bodies if self.has_fixed_jaw else self.finger_bodies

    @functools.cached_property
    def is_hand_sized(self) -> bool:
        poses = self._poses(self._half_open)
        ends = [
            np.linalg.norm(poses[body][:3, 3] - poses[root.child][:3, 3])
            for root in self._roots
            for body in self._description.bodies_below(root)
        ]
        return float(max(ends)) < LONGEST_FINGER

    @functools.cached_property
    def strokes(self) -> dict[str, tuple[float, float]]:
        """The closed and the open position of each driven joint."""
        return {joint.name: self._stroke(joint) for joint in self.leaders}

    def qpos(self, opening: float) -> dict[str, float]:
        """The driven joints' positions, from closed at 0 to open at 1."""
        return {name: closed + opening * (opened - closed) for name, (closed, opened) in self.strokes.items()}

    def usual_opening(self) -> float:
        """Fully open, except for a single jaw, which stops a little short of its widest."""
        shares = np.linspace(0, 1, TRAVEL_SAMPLES)
        tips = np.array([self._tip_points(self.qpos(share))[0] for share in shares])
        widths = (tips - tips[0]) @ self.grasp_frame()[:3, 1]
        return float(shares[np.argmax(widths >= 0.85 * widths.max())]) if self.has_fixed_jaw else 1.0

    def tip_speeds(self, joint: Joint) -> np.ndarray:
        """How many metres each fingertip moves per radian or metre of a joint."""
        qpos, step = self._half_open, 1e-4
        ahead = self._tip_points(qpos | {joint.name: qpos[joint.name] + step})
        return np.linalg.norm(ahead - self._tip_points(qpos), axis=1) / step

    def grasp_frame(self) -> np.ndarray:
        """A 4x4 frame between the fingertips, whose z points out of the hand and whose y is the way that they close."""
        closed = self._tip_points(self.qpos(0))
        approach = _nearest_axis(closed.mean(0))
        stroke = self._tip_points(self.qpos(0.2))[0] - closed[0]
        closing = stroke - approach * (stroke @ approach)
        closing = closing / length if (length := np.linalg.norm(closing)) > 1e-9 else np.roll(approach, 1)
        centre = closed.mean(0)
        if self.has_fixed_jaw:
            widest = max(float((self._tip_points(self.qpos(share))[0] - centre) @ closing) for share in (0.6, 0.8, 1))
            jaw = self._points(self._poses(self.qpos(0)), self.finger_bodies)
            face = ((jaw - centre) @ closing)[(jaw - centre) @ approach >= 0].min()
            centre = centre + closing * (face + min(USUAL_OPENING, 0.8 * widest) / 2)
        frame = transform(centre)
        frame[:3, :3] = np.column_stack([np.cross(closing, approach), closing, approach])
        return frame

    def jaws(self) -> Jaws:
        to_frame, shares = np.linalg.inv(self.grasp_frame()), np.linspace(0, 1, TRAVEL_SAMPLES)
        across = np.array([moved(to_frame, self._tip_points(self.qpos(share)))[:, 1] for share in shares])
        gaps = across[:, 0] if self.has_fixed_jaw else np.ptp(across, axis=1)
        closed = self._poses(self.qpos(0))
        fingers, palm = (moved(to_frame, each) for each in (self._points(closed, self.finger_bodies), self._fixed_jaw))
        behind = palm[(np.abs(palm[:, :2]) < [0.02, 0.01]).all(1) & (palm[:, 2] < 0), 2]
        return Jaws(
            gaps=np.maximum.accumulate(gaps - gaps[0]).tolist(),
            tip=float(max(fingers[:, 2].max(), palm[:, 2].max())),
            depth=-float(behind.max() if len(behind) else fingers[:, 2].min()),
            fixed_face=float(fingers[fingers[:, 2] >= 0, 1].min()) if self.has_fixed_jaw else None,
        )

    def _stroke(self, joint: Joint) -> tuple[float, float]:
        positions = np.linspace(*joint.travel, TRAVEL_SAMPLES)
        gaps = np.array([self._gap(self._half_open | {joint.name: position}) for position in positions])
        if gaps[0] > gaps[-1] + 1e-6:
            positions, gaps = positions[::-1], gaps[::-1]
        # The fingers of one hand do not collide, so those that meet before their limit would pass through each other.
        crosses = not self.has_fixed_jaw and gaps[0] > gaps.min() + 0.002
        return float(positions[gaps.argmin() if crosses else 0]), float(positions[-1])

    def _gap(self, qpos: dict[str, float]) -> float:
        tips = self._tip_points(qpos)
        if self.has_fixed_jaw:
            return float(np.linalg.norm(self._fixed_jaw - tips[0], axis=1).min())
        return float(np.linalg.norm(tips - tips.mean(0), axis=1).mean())

    @functools.cached_property
    def _fixed_jaw(self) -> np.ndarray:
        return self._points(self._poses({}), self._description.moving_with(self.palm))

    @functools.cached_property
    def _tips(self) -> list[_Fingertip]:
        """The far end of each finger. The short struts of a linkage are no fingers."""
        poses, reaches = self._poses(self._half_open), []
        for root in self._roots:
            clouds = {body: self._points(poses, [body]) for body in self._description.bodies_below(root)}
            # Along the finger, so that the tip is a slice through it wherever its joint's origin lies.
            outward = self._outward(root, poses, np.concatenate(list(clouds.values())))
            depths = {body: cloud @ outward for body, cloud in clouds.items()}
            body = max(depths, key=lambda name: depths[name].max())
            length = depths[body].max() - min(depth.min() for depth in depths.values())
            tip = clouds[body][depths[body] >= depths[body].max() - TIP_SHARE * min(length, 0.08)]
            middle = (tip.min(0) + tip.max(0)) / 2
            reaches.append((length, _Fingertip(body, moved(np.linalg.inv(poses[body]), middle))))
        return [tip for length, tip in reaches if length >= 0.7 * max(length for length, _ in reaches)]

    def _outward(self, root: Joint, poses: dict[str, np.ndarray], cloud: np.ndarray) -> np.ndarray:
        """The direction from a finger's base to its tip."""
        axis, centre = poses[root.child][:3, :3] @ root.axis, (cloud.min(0) + cloud.max(0)) / 2
        away = centre - moved(poses[root.child], root.anchor) if root.kind == "revolute" else centre
        away = away - axis * (away @ axis)
        return away / max(float(np.linalg.norm(away)), 1e-9)

    def _tip_points(self, qpos: dict[str, float]) -> np.ndarray:
        poses = self._poses(qpos)
        return np.array([moved(poses[tip.body], tip.point) for tip in self._tips])

    def _poses(self, qpos: dict[str, float]) -> dict[str, np.ndarray]:
        poses = body_poses(self._description, qpos)
        to_palm = np.linalg.inv(poses[self.palm])
        return {body: to_palm @ poses[body] for body in (*self.bodies, *(root.parent for root in self._roots))}

    def _points(self, poses: dict[str, np.ndarray], bodies: list[str]) -> np.ndarray:
        """A body without a shape counts as its centre of mass."""
        description, clouds = self._description, []
        for body in bodies:
            surface = description.surface(body)
            clouds.append(moved(poses[body], surface if len(surface) else description.inertials[body].centre[None]))
        return np.concatenate(clouds)


@functools.lru_cache(maxsize=64)
def gripper_of(description: Description, joint_names: tuple[str, ...]) -> Gripper:
    return Gripper(description, joint_names)


def _nearest_axis(direction: np.ndarray) -> np.ndarray:
    """The nearest of the frame's six axes, unless the hand is mounted at more than 25 degrees from all of them."""
    index, length = np.abs(direction).argmax(), np.linalg.norm(direction)
    if abs(direction[index]) >= 0.9 * length:
        return np.eye(3)[index] * np.copysign(1, direction[index])
    return direction / length
