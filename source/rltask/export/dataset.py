"""Writes a trajectory as a LeRobot dataset of version 3. LeRobot's own pins do not resolve beside Isaac Lab's."""

import contextlib
import itertools
import json
import os
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rltask.declaration.deployment import Deployment
from rltask.errors import UserError
from rltask.files import partial_path
from rltask.recording.trajectory import RecordedEpisode, Trajectory

DATA = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEOS = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
EPISODES_IN_FILE, FILES_IN_CHUNK = 100, 1000
# As pandas stores a table whose index is the text, which is how LeRobot reads the tasks.
TASKS_INDEX = {
    "index_columns": ["task"],
    "columns": [{"name": "task", "field_name": "task", "pandas_type": "unicode", "numpy_type": "object"}],
}


class _Statistics:
    def __init__(self) -> None:
        self._count, self._sums, self._low, self._high = 0, np.zeros((2, 1)), np.inf, -np.inf

    def add(self, lines: np.ndarray) -> None:
        lines = lines.reshape(len(lines), -1).astype(np.float64)
        self._count, self._sums = (
            self._count + len(lines),
            self._sums + np.array([lines.sum(0), np.square(lines).sum(0)]),
        )
        self._low, self._high = np.minimum(self._low, lines.min(0)), np.maximum(self._high, lines.max(0))

    def summary(self, shape: tuple[int, ...], frames: int) -> dict[str, Any]:
        mean, square = self._sums / self._count
        values = {"min": self._low, "max": self._high, "mean": mean, "std": np.sqrt((square - mean**2).clip(0))}
        return {key: np.reshape(each, shape).tolist() for key, each in values.items()} | {"count": [frames]}


def export_dataset(file: str | os.PathLike[str], out: str | os.PathLike[str]) -> dict[str, Any]:
    """The folder appears only once it is whole. It needs no simulator, and holds one frame at a time."""
    out, trajectory = Path(out).resolve(), Trajectory(file)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} exists, and nothing is overwritten. Name a new or empty folder.")
    deployment = trajectory.task().deployment
    if deployment.sensor and not trajectory.cameras:
        raise UserError(f"{file} has no frames of its task's cameras. Add them with `rltask render`.")
    if abs((fps := round(1 / deployment.step_dt)) * deployment.step_dt - 1) > 1e-3:
        raise UserError(
            f"LeRobot needs a whole number of steps in a second, and {file} has {1 / deployment.step_dt:g}."
        )
    (partial := partial_path(out)).mkdir(parents=True)
    try:
        summary = _Writer(trajectory, deployment, fps, partial).write()
        partial.rename(out)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return {"folder": str(out), **summary}


class _Writer:
    def __init__(self, trajectory: Trajectory, deployment: Deployment, fps: int, folder: Path) -> None:
        self._trajectory, self._deployment, self._fps, self._folder = trajectory, deployment, fps, folder
        self._task = deployment.description or deployment.id
        colored = [uid for uid, camera in trajectory.cameras.items() if camera["enable_color"]]
        self._videos = {f"observation.images.{uid}": uid for uid in colored}
        self._statistics: dict[str, _Statistics] = defaultdict(_Statistics)
        self._features: dict[str, dict[str, Any]] = {}
        self._episodes: list[dict[str, Any]] = []
        self._verdicts: list[bool | None] = []
        self._frames = 0

    def write(self) -> dict[str, Any]:
        for number, indices in enumerate(itertools.batched(self._trajectory.indices, EPISODES_IN_FILE)):
            place = {"chunk_index": number // FILES_IN_CHUNK, "file_index": number % FILES_IN_CHUNK}
            self._write_steps(indices, place)
            for key, camera in self._videos.items():
                self._write_video(key, camera, indices, place)
        self._write_descriptions()
        accepted = None if None in self._verdicts else sum(map(bool, self._verdicts))
        counts = {"episodes": len(self._episodes), "accepted": accepted, "frames": self._frames}
        return counts | {"fps": self._fps, "features": list(self._features)}

    def _path(self, name: str) -> Path:
        (path := self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        return path

    def _write_steps(self, indices: tuple[int, ...], place: dict[str, int]) -> None:
        with contextlib.ExitStack() as stack:
            writer = None
            for episode in map(self._trajectory.episode, indices):
                table = pa.table({key: _column(values) for key, values in self._columns(episode).items()})
                writer = writer or stack.enter_context(pq.ParquetWriter(self._path(DATA.format(**place)), table.schema))
                writer.write_table(table)
                span = {"dataset_from_index": self._frames, "dataset_to_index": self._frames + len(table)}
                files = {f"data/{key}": value for key, value in place.items()}
                files |= {f"meta/episodes/{key}": 0 for key in place}
                own = {"episode_index": len(self._episodes), "tasks": [self._task], "length": len(table)}
                self._episodes.append(own | span | files)
                self._verdicts.append(episode.result.success)
                self._frames += len(table)

    def _columns(self, episode: RecordedEpisode) -> dict[str, np.ndarray]:
        """Each line is the state before an action, that action, and what came of it."""
        steps, deployment = np.arange(len(episode.actions)), self._deployment
        joints = [episode.states[f"articulation/{uid}/joint_position"][:-1] for uid in deployment.all_robots]
        is_last, actions = steps == steps[-1], episode.actions.astype(np.float32)
        observed = [
            f"{name}_{index}" for name, values in episode.observations.items() for index in range(values.shape[1])
        ]
        names = {"observation.state": deployment.robot_joint_names, "action": self._trajectory.action_names}
        columns = {"observation.state": np.hstack(joints).astype(np.float32), "action": actions}
        if not self._videos:
            # Without a picture, this is all that tells a policy where things are.
            columns["observation.environment_state"] = episode.arrays["obs"][: len(steps)].astype(np.float32)
            names["observation.environment_state"] = observed
        columns |= {"next.reward": episode.arrays["rewards"][: len(steps)].astype(np.float32), "next.done": is_last}
        columns |= {
            "next.success": is_last & bool(episode.result.success),
            "timestamp": (steps / self._fps).astype(np.float32),
        }
        columns |= {"frame_index": steps, "episode_index": 0 * steps + len(self._episodes)}
        columns |= {"index": steps + self._frames, "task_index": 0 * steps}
        for key, values in columns.items():
            self._statistics[key].add(values)
            shape = list(values.shape[1:2]) or [1]
            self._features[key] = {"dtype": values.dtype.name, "shape": shape, "names": names.get(key) or None}
        return columns

    def _write_video(self, key: str, camera: str, indices: tuple[int, ...], place: dict[str, int]) -> None:
        width, height = (self._trajectory.cameras[camera][side] for side in ("width", "height"))
        pixels, count = "yuv444p" if width % 2 or height % 2 else "yuv420p", 0
        # As a file object, since FFmpeg reads a name with a colon as an address.
        with self._path(VIDEOS.format(video_key=key, **place)).open("wb") as file, av.open(file, "w", "mp4") as video:
            # Training reads frames at random, so every second one is a key frame.
            stream: Any = video.add_stream("libx264", self._fps, {"crf": "16", "g": "2", "bf": "0"})
            stream.width, stream.height, stream.pix_fmt = width, height, pixels
            for index, episode in zip(indices, self._episodes[-len(indices) :], strict=True):
                start = count
                for image in self._trajectory.frames(index, camera):
                    self._statistics[key].add(image[::4, ::4].reshape(-1, 3) / 255)
                    video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
                    count += 1
                if count - start != episode["length"]:
                    raise UserError(f"{self._trajectory.path} is damaged: episode {index} lacks frames of '{camera}'.")
                times = {"from_timestamp": start / self._fps, "to_timestamp": count / self._fps}
                episode |= {f"videos/{key}/{name}": value for name, value in (place | times).items()}
            video.mux(stream.encode())
        about = {"height": height, "width": width, "codec": "h264", "pix_fmt": pixels, "fps": self._fps, "channels": 3}
        info = {f"video.{name}": value for name, value in about.items()} | {"has_audio": False}
        self._features[key] = {"dtype": "video", "shape": [height, width, 3], "names": ["height", "width", "channels"]}
        self._features[key]["info"] = info

    def _write_descriptions(self) -> None:
        robots = [robot.robot_type or Path(str(robot.fpath)).stem for robot in self._deployment.all_robots.values()]
        info = {
            "codebase_version": "v3.0",
            "robot_type": "+".join(robots),
            "total_episodes": len(self._episodes),
            "total_frames": self._frames,
            "total_tasks": 1,
            "chunks_size": FILES_IN_CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "fps": self._fps,
            "splits": {"train": f"0:{len(self._episodes)}"},
            "data_path": DATA,
            "video_path": VIDEOS if self._videos else None,
            "features": self._features,
        }
        statistics = {
            key: each.summary((3, 1, 1) if key in self._videos else (-1,), self._frames)
            for key, each in self._statistics.items()
        }
        self._path("meta/info.json").write_text(json.dumps(info, indent=2))
        self._path("meta/stats.json").write_text(json.dumps(statistics, indent=2))
        tasks = pa.table({"task_index": [0], "task": [self._task]}, metadata={"pandas": json.dumps(TASKS_INDEX)})
        pq.write_table(tasks, self._path("meta/tasks.parquet"))
        pq.write_table(pa.Table.from_pylist(self._episodes), self._path("meta/episodes/chunk-000/file-000.parquet"))


def _column(values: np.ndarray) -> Any:
    """LeRobot stores a feature of one value as a plain number."""
    if values.ndim == 1 or values.shape[1] == 1:
        return pa.array(values.ravel())
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
