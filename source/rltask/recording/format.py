"""The names and records of a trajectory file. ``docs/recording.md`` describes the layout."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rltask.rollout.scores import EpisodeResult

SUFFIXES = (".hdf5", ".h5")
FORMAT_VERSION = 1
ISAAC_LAB_FORMAT_VERSION = 1
"""Tells Isaac Lab's reader that quaternions are xyzw."""
QUATERNION_ORDER = "xyzw"

INITIAL_STATE = "initial_state"
STATES = "states"
GOALS = "task_initial_state"
PHYSICS = "physics"
SHAPES = "shapes"
FRAMES = "frames"
EVENT_STEPS = "interval_events/steps"
BEFORE_EVENTS = "interval_events/before"
EVENT_PHYSICS = "interval_events/physics"
OMITTED_IF_ZERO = ("joint_velocity_target", "joint_effort_target")

STOPPED = "stopped"
"""The cause of an episode that was saved before it ended."""
EXHAUSTED = "replay_exhausted"

Arrays = dict[str, np.ndarray]


class FileHeader(NamedTuple):
    """All that is written once, before any episode."""

    attributes: dict[str, Any]
    env_args: str
    datasets: list["DatasetSlice"]
    assets: dict[str, bytes]


class DatasetSlice(NamedTuple):
    """The part of an episode's frames that one dataset holds."""

    path: str
    lines: slice
    columns: slice | int


@dataclass
class EpisodeArrays:
    """An episode on its way to the file. Line 0 of ``frames`` is its start, and line k follows action k."""

    result: EpisodeResult
    env_id: int
    origin: np.ndarray
    frames: np.ndarray
    arrays: Arrays = field(default_factory=dict)
    flags: dict[str, bool] = field(default_factory=dict)


def under(arrays: Arrays, group: str) -> Arrays:
    """The arrays of one group, by their path within it."""
    return {path.removeprefix(f"{group}/"): values for path, values in arrays.items() if path.startswith(f"{group}/")}
