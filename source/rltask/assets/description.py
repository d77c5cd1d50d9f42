"""What a jointed model contains, known without a simulator."""

from dataclasses import dataclass

Matrix = list[list[float]]


@dataclass(frozen=True)
class Mimic:
    """A joint's position as ``multiplier * leader + offset``."""

    leader: str
    multiplier: float
    offset: float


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
    mimic: Mimic | None = None


@dataclass(frozen=True)
class Link:
    """A named frame, fixed to a simulated body by a 4x4 offset."""

    body: str
    offset: Matrix


@dataclass(frozen=True)
class Description:
    """Joints from base to tip, links by name, and each body's prim path below the model."""

    joints: list[Joint]
    links: dict[str, Link]
    body_paths: dict[str, str]

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @property
    def body_names(self) -> list[str]:
        return list(self.body_paths)
