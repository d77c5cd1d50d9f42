"""Reads a trajectory file."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from rltask.declaration.deployment import Deployment
from rltask.declaration.paths import ASSETS
from rltask.declaration.scene import Scene
from rltask.env import registry
from rltask.env.task import DeclaredTask
from rltask.errors import UserError
from rltask.recording import format as names
from rltask.recording.format import Arrays, under
from rltask.recording.recorded_task import recorded_task
from rltask.recording.safe_hdf5 import (
    Damaged,
    attribute,
    position,
    read_arrays,
    read_frames,
    require_finite_reading,
    subgroup,
)
from rltask.rollout.scores import EpisodeResult


@dataclass(frozen=True)
class RecordedEpisode:
    """One recorded episode. States and physical properties are keyed ``KIND/UID/QUANTITY``."""

    index: int
    result: EpisodeResult
    origin: np.ndarray
    """Where its environment stood in the world."""
    actions: np.ndarray
    states: Arrays
    """T + 1 lines each: the start, then the state after each action."""
    targets: Arrays | None
    """``task_initial_state``, if the episode has it."""
    arrays: Arrays
    """Every dataset of the episode, by its path."""
    observations: Arrays = field(default_factory=dict)
    """The policy's vector by entry. A file from before 0.3.0 has only ``arrays["obs"]``."""


class Trajectory:
    """A sequence of episodes, each read when it is asked for. It holds no open file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise UserError(f"There is no file {self.path}. `rltask record` writes a trajectory.")
        if not self.path.stat().st_size:
            raise UserError(f"{self.path} is empty: its recording has saved no episode.")
        with self._opened() as file:
            state = self.path.stat()
            require_finite_reading(self.path.absolute(), (state.st_ino, state.st_size, state.st_ctime_ns))
            self._check_version(file)
            self.has_assets = file.id.links.exists(ASSETS.encode())
            about = json.loads(attribute(file, "recorded_with", str)) if "recorded_with" in file.attrs else {}
            self.device = str(dict(about).get("device", "auto"))
            self.deployment: dict[str, Any] = json.loads(attribute(file, "deployment", str))
            if not isinstance(self.deployment, dict):
                raise Damaged("its task is not a mapping")
            self.user_terms, self.target_keys = _names(file, "user_terms"), _names(file, "targets")
            columns, cameras = (
                json.loads(attribute(file, key, str)) if key in file.attrs else {} for key in ("columns", "cameras")
            )
            self._entries = {str(name): int(size) for name, size in dict(dict(columns).get("obs", {})).items()}
            self.action_names = [str(name) for name in dict(columns).get("actions", ())]
            self.cameras = {str(uid): dict(camera) for uid, camera in dict(cameras).items()}
            """The keys of each camera whose frames it holds, as under ``sensor``."""
            self.enhanced_determinism = bool(attribute(file, "enhanced_determinism", int))
            matches = (re.fullmatch(r"demo_(0|[1-9][0-9]{0,9})", str(name)) for name in subgroup(file, "data"))
            self.indices = sorted(int(match[1]) for match in matches if match)
            """The number of each episode. There are gaps where someone has deleted one."""
        if not self.indices:
            raise UserError(f"{self.path} holds no episode.")

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[RecordedEpisode]:
        return map(self.episode, self.indices)

    def task(self, own: str | os.PathLike[str] | None = None) -> DeclaredTask:
        """The recorded task. ``own`` names your copy of it, for a trajectory that does not hold its asset files."""
        return replace(recorded_task(self, own), enhanced_determinism=self.enhanced_determinism)

    def assets(self) -> dict[str, bytes]:
        """The models and meshes that it holds, by the paths that its task names."""
        with self._opened(" in its assets") as file:
            arrays = read_arrays(subgroup(file, ASSETS))
            if any(".." in name.split("/") for name in arrays):
                raise Damaged("the name of one leads out of their folder")
        return {f"{ASSETS}/{name}": values.tobytes() for name, values in arrays.items()}

    def register(self, own: str | os.PathLike[str] | None = None) -> str:
        """Register the recorded task, and return its id for ``gym.make``."""
        registry.register(task := self.task(own))
        return task.id

    def episode(self, index: int) -> RecordedEpisode:
        with self._opened(f" in episode {index}") as file:
            data = subgroup(file, "data")
            if not data.id.links.exists(f"demo_{index}".encode()):
                known = f"{len(self)}, numbered from {self.indices[0]} to {self.indices[-1]}"
                raise UserError(f"{self.path} has no episode {index}. It has {known}.")
            group = subgroup(data, f"demo_{index}")
            arrays = read_arrays(group)
            actions = arrays.get("actions", np.zeros(0))
            if actions.ndim != 2 or not len(actions) or not np.isfinite(actions).all():
                raise Damaged("'actions' is missing, or is not a table of finite numbers")
            success = bool(attribute(group, "success", int)) if "success" in group.attrs else None
            result = EpisodeResult(attribute(group, "cause", str), attribute(group, "num_samples", int), success)
            states, targets = _states(arrays, len(actions)), under(arrays, names.GOALS)
            targets = targets if group.id.links.exists(names.GOALS.encode()) else None
            columns = np.split(arrays["obs"], np.cumsum([*self._entries.values()]), axis=1) if self._entries else []
            named = dict(zip(self._entries, columns, strict=False))
            return RecordedEpisode(index, result, position(group, "origin"), actions, states, targets, arrays, named)

    def frames(self, index: int, camera: str, kind: str = "color") -> Iterator[np.ndarray]:
        """What a camera saw before each action of an episode, read one frame at a time."""
        kinds = [key.removeprefix("enable_") for key, value in self.cameras.get(camera, {}).items() if value is True]
        if kind not in kinds:
            raise UserError(f"{self.path} has no {kind} frames of a camera '{camera}'. `rltask render` adds frames.")
        with self._opened(f" in the frames of episode {index}") as file:
            yield from read_frames(subgroup(subgroup(subgroup(file, names.FRAMES), f"demo_{index}"), camera), kind)

    def shapes(self, episode: RecordedEpisode, scene: Scene) -> dict[str, str]:
        """The name of the shape that an episode had, of each object that has several."""
        found = {}
        for uid, entity in scene.varied.items():
            index = episode.arrays.get(f"{names.SHAPES}/{uid}", np.zeros(0))
            if index.shape != (1,) or index.dtype.kind not in "iu" or not 0 <= index[0] < len(entity.shapes):
                raise UserError(f"Episode {episode.index} of {self.path} is damaged: it lacks the shape of '{uid}'.")
            found[uid] = entity.shapes[int(index[0])].name
        return found

    def goal_problem(self, episode: RecordedEpisode, deployment: Deployment) -> str | None:
        """Why an episode's ``task_initial_state`` cannot restore its targets."""
        if episode.targets is None:
            return "has no task_initial_state"
        # A user's term can read a target without declaring it, so all that were recorded are needed.
        for key in (*deployment.targets_read, *self.target_keys):
            if (target := episode.targets.get(key)) is None:
                return f"has no task_initial_state for the target '{key}'"
            if not is_pose(target):
                return f"has a task_initial_state/{key} that is not 7 finite numbers"
        return None

    def require_goals(self, episode: RecordedEpisode, deployment: Deployment) -> None:
        if deployment.rl_task is not None and (problem := self.goal_problem(episode, deployment)):
            raise UserError(f"Episode {episode.index} of {self.path} {problem}. A new random goal cannot stand in.")

    def _check_version(self, file: h5py.File) -> None:
        if "rltask_format_version" not in file.attrs:
            raise UserError(f"{self.path} was not recorded by rltask: it has no task file and no task_initial_state.")
        known = {"rltask_format_version": names.FORMAT_VERSION, "format_version": names.ISAAC_LAB_FORMAT_VERSION}
        for name, version in known.items():
            if (found := attribute(file, name, int)) > version:
                raise UserError(
                    f"{self.path} is newer than this rltask: its {name} is {found}, not {version}. Upgrade."
                )
            if found != version:
                raise Damaged(f"its {name} is {found}, not {version}")
        if (order := attribute(file, "quaternion_order", str)) != names.QUATERNION_ORDER:
            raise Damaged(f"its quaternions are {order!r}, not {names.QUATERNION_ORDER}")

    @contextlib.contextmanager
    def _opened(self, where: str = "") -> Iterator[h5py.File]:
        try:
            with h5py.File(self.path, "r") as file:
                yield file
        except (UserError, PermissionError):
            raise
        except BlockingIOError:
            raise UserError(f"{self.path} is open for writing in another program. Close it there.") from None
        except (Damaged, OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError) as error:
            raise UserError(f"{self.path} is damaged{where}: {error}.") from None


def is_pose(values: np.ndarray) -> bool:
    return values.shape in ((1, 7), (7,)) and bool((np.abs(values) < np.finfo(np.float32).max).all())


def _names(file: h5py.File, key: str) -> list[str]:
    found = json.loads(attribute(file, key, str))
    if not isinstance(found, list) or not all(isinstance(name, str) and name.isprintable() for name in found):
        raise Damaged(f"the attribute '{key}' is not a list of names")
    return found


def _states(arrays: Arrays, steps: int) -> Arrays:
    first, later = under(arrays, names.INITIAL_STATE), under(arrays, names.STATES)
    states = {}
    for path in first | later:
        start, rest = first.get(path), later.get(path)
        if path.endswith(names.OMITTED_IF_ZERO):
            joints = f"{path.rpartition('/')[0]}/joint_position"
            start = np.zeros_like(first[joints]) if start is None else start
            rest = np.zeros_like(later[joints]) if rest is None else rest
        if start is None or start.ndim != 2 or len(start) != 1 or not np.isfinite(start).all():
            raise Damaged(f"'{names.INITIAL_STATE}/{path}' is missing, or is not one line of finite numbers")
        # Later states need not be finite: that is how an invalid episode ends.
        if rest is None or rest.shape[1:] != start.shape[1:] or len(rest) < steps:
            raise Damaged(f"'{names.STATES}/{path}' does not have a line for each of the {steps} actions")
        states[path] = np.concatenate([start, rest[:steps]])
    return states
