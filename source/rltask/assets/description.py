"""What a jointed model contains, known without a simulator."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

Matrix = list[list[float]]


@dataclass(frozen=True)
class Mimic:
    """A joint's position as ``multiplier * leader + offset``."""

    leader: str
    multiplier: float
    offset: float


@dataclass(frozen=True)
class AuthoredDrive:
    """The drive that a USD file gives to a joint, per radian or metre."""

    drive_type: str
    stiffness: float
    damping: float


@dataclass(frozen=True)
class Joint:
    """A moving joint, in radians or metres. A limit that the model does not state is infinite."""

    name: str
    kind: str
    parent: str
    child: str
    lower: float
    upper: float
    max_velocity: float
    max_effort: float
    mimic: Mimic | None
    pose: np.ndarray = field(compare=False)
    """The child's 4x4 pose in the parent, with the joint at zero."""
    axis: np.ndarray = field(compare=False)
    anchor: np.ndarray = field(compare=False)
    """A point on the axis. Both are in the child's frame."""
    damping: float = 0.0
    friction: float = 0.0
    armature: float = 0.0
    drive: AuthoredDrive | None = None

    @property
    def travel(self) -> tuple[float, float]:
        """The limits, or for a joint without any, one turn or one metre around zero."""
        reach = math.pi if self.kind == "revolute" else 0.5
        return (self.lower, self.upper) if math.isfinite(self.upper - self.lower) else (-reach, reach)


@dataclass(frozen=True)
class Link:
    """A named frame, fixed to a simulated body by a 4x4 offset."""

    body: str
    offset: Matrix


@dataclass(frozen=True, eq=False)
class Inertial:
    """A body's mass, its centre of mass, and its inertia about that centre."""

    mass: float
    centre: np.ndarray
    inertia: np.ndarray


@dataclass(frozen=True, eq=False)
class Description:
    """Joints from base to tip, links by name, and each body's prim path below the model."""

    joints: list[Joint]
    links: dict[str, Link]
    body_paths: dict[str, str]
    inertials: dict[str, Inertial]
    surface: Callable[[str], np.ndarray]
    """Returns points on a body's shapes, in its frame. There are none for a body without a shape."""
    link_surface: Callable[[str], np.ndarray]
    """Returns those of a body's points that belong to one of its links."""
    welded: dict[str, Link] = field(default_factory=dict)
    """The bodies that a fixed joint holds, each on the nearest body above it that has none. Only USD has them."""

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @property
    def body_names(self) -> list[str]:
        return list(self.body_paths)

    def joint(self, name: str) -> Joint:
        return self.joints[self.joint_names.index(name)]

    def with_followers(self, qpos: Mapping[str, float]) -> dict[str, float]:
        """A position for every joint: mimic joints follow their leaders, and the others default to zero."""
        filled = {joint.name: qpos.get(joint.name, 0.0) for joint in self.joints}
        mimics = {joint.name: joint.mimic for joint in self.joints if joint.mimic}
        return filled | {name: mimic.multiplier * filled[mimic.leader] + mimic.offset for name, mimic in mimics.items()}

    def moving_with(self, body: str) -> list[str]:
        """A body and those that are welded to it."""
        return [body, *(name for name, link in self.welded.items() if link.body == body)]

    def bodies_below(self, joint: Joint) -> list[str]:
        """Every body that a joint carries."""
        carried = [joint.child]
        for other in self.joints:
            if other.parent in carried:
                carried.append(other.child)
        return [name for body in carried for name in self.moving_with(body)]
