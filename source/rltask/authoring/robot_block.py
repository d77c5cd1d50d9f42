"""Works out a ``robot`` block for a model: its parts, its TCP and a start pose."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares, minimize

from rltask.assets.description import Joint, Link
from rltask.assets.gripper import Gripper, find_arms, find_hand
from rltask.assets.kinematics import body_poses, link_pose, sample_qpos
from rltask.assets.transforms import moved, spread_evenly, transform
from rltask.declaration.robot import Robot

ATTEMPTS = 12
DISTANCE, HEIGHT = 0.5, 0.25
"""Where the start pose puts the TCP, as shares of the reach: in front of the base, and above it."""


class ArmFacts(NamedTuple):
    tcp_pose: np.ndarray
    """At the start pose, in the frame of the base."""
    reach: float
    """The TCP's greatest horizontal distance from the arm's first joint."""


class RobotBlock(NamedTuple):
    keys: dict[str, Any]
    """All but the model's source."""
    arms: dict[str, ArmFacts]
    grippers: list[Gripper]


def suggest_block(robot: Robot) -> RobotBlock:
    parts = _limb_parts(robot) if robot.has_several_arms else robot.parts
    robot, description = robot.model_copy(update={"control_parts": parts}), robot.description
    qpos, tools, posers = robot.start_qpos, {}, {}
    for gripper in () if robot.robot_type else robot.grippers:
        qpos |= gripper.qpos(gripper.usual_opening())
    for part in (part for part in parts if part.endswith("arm")):
        end_link, offset = (robot.end_link(part), None) if robot.robot_type else _tool(robot, part)
        link, tools[part] = description.links[end_link], dict[str, Any](end_link_name=end_link)
        tcp = robot.frames[f"tcp/{part}"] if offset is None else Link(link.body, (link.offset @ offset).tolist())
        posers[part] = poser = _Poser(robot, robot.driven_joints(part, None, part), tcp)
        if offset is not None:
            is_turned = not np.allclose(offset[:3, :3], np.eye(3), atol=1e-3)
            tools[part]["tcp"] = ((offset if is_turned else offset[:3, 3]).round(4) + 0.0).tolist()
            qpos = description.with_followers(_rounded(robot, qpos | poser.bent_pose()))
    poses = body_poses(description, qpos)
    arms = {part: ArmFacts(link_pose(poses, poser.tcp), poser.reach) for part, poser in posers.items()}
    return RobotBlock(
        {"init_qpos": list(qpos.values()), "control_parts": parts, "solver_cfg": tools}, arms, robot.grippers
    )


def _limb_parts(robot: Robot) -> dict[str, list[str]]:
    """An arm and a hand for each limb, by its side where there are two, and ``body`` for all other joints."""
    limbs, poses, parts = find_arms(robot.description), body_poses(robot.description, robot.start_qpos), {}

    def leftness(limb: list[Joint]) -> tuple[int, float]:
        return ("left" in limb[0].name.lower()) - ("right" in limb[0].name.lower()), poses[limb[0].child][1, 3]

    sides = ["left", "right"] if len(limbs) == 2 else [f"limb{number}" for number in range(1, len(limbs) + 1)]
    for side, limb in zip(sides, sorted(limbs, key=leftness, reverse=True), strict=True):
        names, first_finger = [joint.name for joint in limb], find_hand(limb, finds_single_jaw=True)
        parts |= {f"{side}_arm": names[:first_finger], f"{side}_hand": names[first_finger:]}
    parts["body"] = [joint.name for joint in robot.description.joints if all(joint not in limb for limb in limbs)]
    return {part: names for part, names in parts.items() if names}


def _rounded(robot: Robot, qpos: dict[str, float]) -> dict[str, float]:
    joints = robot.description.joints
    return {joint.name: min(max(round(qpos[joint.name], 3), joint.lower), joint.upper) + 0.0 for joint in joints}


def _tool(robot: Robot, arm: str) -> tuple[str, np.ndarray]:
    """The end link and the TCP's offset from it. The TCP's z axis points out of the tool."""
    description = robot.description
    last = description.joint(robot.parts[arm][-1])
    for gripper in robot.grippers:
        if gripper.palm in description.bodies_below(last):
            return gripper.palm, gripper.grasp_frame()
    name = robot.end_link(arm)
    frame = np.array(description.links[name].offset)
    # Without a gripper, the tool points the way that its last link extends.
    surface = description.surface(last.child)
    middle = (surface.min(0) + surface.max(0)) / 2 if len(surface) else np.zeros(3)
    outward = frame[:3, 3] - last.anchor if np.linalg.norm(frame[:3, 3] - last.anchor) > 0.005 else None
    if outward is None:
        # A flange has its origin on its face, so the arm lies behind it.
        from_parent = last.pose[:3, :3].T @ last.pose[:3, 3]
        outward = max((from_parent, middle - last.anchor, frame[:3, 2] * 1e-3), key=np.linalg.norm)
        outward = last.axis * along if abs(along := outward @ last.axis) > 0.2 * np.linalg.norm(outward) else outward
    outward = frame[:3, :3].T @ outward
    index = int(np.abs(outward).argmax())
    offset, z = transform(), np.eye(3)[index] * np.sign(outward[index])
    x = np.eye(3)[(index + 1) % 3]
    offset[:3, :3] = np.column_stack([x, np.cross(z, x), z])
    if name == last.child and len(surface):
        offset[:3, 3] = z * max(0.0, (surface @ z).max())
    return name, offset


class _Poser:
    def __init__(self, robot: Robot, arm: list[str], tcp: Link) -> None:
        self._description, self._arm, self.tcp, self._start = robot.description, arm, tcp, robot.start_qpos
        joints = [robot.description.joint(name) for name in arm]
        self._lower, self._upper = np.array([joint.travel for joint in joints]).T
        self._middle = (self._lower + self._upper) / 2
        shoulder = moved(body_poses(robot.description, self._start)[joints[0].child], joints[0].anchor)
        self._base, self._is_on_body = shoulder * [1, 1, 0], robot.has_several_arms
        self.reach = self._reach()
        # An arm on a torso works below its shoulder, and not on the floor.
        self._base[2] = max(0.0, shoulder[2] - (HEIGHT + 0.3) * self.reach) * self._is_on_body

    def bent_pose(self) -> dict[str, float]:
        """The tool points down in front of the base, with the elbow up and the joints far from their limits."""
        heading = self._heading()
        goal = self._base + self.reach * (DISTANCE * heading + [0, 0, HEIGHT])
        margin = np.minimum(0.08 * (self._upper - self._lower), 0.3)
        lower, upper = self._lower + margin, self._upper - margin

        def errors(values: np.ndarray, pull: float) -> np.ndarray:
            pose = link_pose(self._poses(values), self.tcp)
            skew = pose[0, 1] * pose[1, 1]
            # Pointing straight down matters most, since a five-joint arm can hold its orientation only then.
            misses = [(pose[:3, 3] - goal) / max(self.reach, 0.01), 3 * (pose[:3, 2] - [0, 0, -1]), [skew]]
            return np.concatenate([*misses, pull * (values - self._middle)])

        def cost(values: np.ndarray) -> float:
            heights = [pose[2, 3] / max(self.reach, 0.01) for pose in self._poses(values).values()]
            strain = np.abs(values - self._middle).sum()
            return (
                10 * float(np.linalg.norm(errors(values, 0))) - 10 * min(0, *heights) - np.mean(heights) + 0.02 * strain
            )

        starts = lower + (upper - lower) * (0.5 + 0.7 * (spread_evenly(ATTEMPTS, len(lower)) - 0.5))
        found = [least_squares(errors, start, bounds=(lower, upper), args=(0.004,), max_nfev=30).x for start in starts]
        return dict(zip(self._arm, min(found, key=cost).tolist(), strict=True))

    def _heading(self) -> np.ndarray:
        """Along +x, unless the limits of the first joint put the middle of its travel elsewhere."""
        if self._upper[0] - self._lower[0] > 1.6 * np.pi or len(self._arm) == 1 or self._is_on_body:
            return np.array([1.0, 0.0, 0.0])
        samples = [np.array([qpos[name] for name in self._arm]) for qpos in sample_qpos(self._description, 100)]
        mean = np.mean([self._outreach(np.array([self._middle[0], *values[1:]])) for values in samples], axis=0)
        index = int(np.abs(mean).argmax())
        return np.eye(3)[index] * np.copysign(1, mean[index])

    def _reach(self) -> float:
        def nearness(values: np.ndarray) -> float:
            return -float(np.linalg.norm(self._outreach(values)))

        samples = self._lower + (self._upper - self._lower) * spread_evenly(100, len(self._arm))
        bounds = list(zip(self._lower, self._upper, strict=True))
        return -min(minimize(nearness, start, bounds=bounds).fun for start in sorted(samples, key=nearness)[:2])

    def _outreach(self, values: np.ndarray) -> np.ndarray:
        return (link_pose(self._poses(values), self.tcp)[:3, 3] - self._base) * [1, 1, 0]

    def _poses(self, values: np.ndarray) -> dict[str, np.ndarray]:
        return body_poses(self._description, self._start | dict(zip(self._arm, values, strict=True)))
