"""What a jointed model contains, known without a simulator."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rltask.errors import UserError, suggest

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


def match_names(patterns: Iterable[str], names: Sequence[str], noun: str) -> list[str]:
    """The names that match any regular expression, in the model's order. Each pattern must match."""
    matched: set[str] = set()
    for pattern in patterns:
        try:
            hits = [name for name in names if re.fullmatch(pattern, name)]
        except re.error as error:
            raise UserError(f"'{pattern}' is not a regular expression ({error}). {suggest(pattern, names)}") from None
        if not hits:
            raise UserError(f"no {noun} matches '{pattern}'. {suggest(pattern, names)}")
        matched.update(hits)
    return [name for name in names if name in matched]
