"""Hands episodes to the process that writes them."""

import contextlib
import json
import multiprocessing
import os
import pickle
import queue
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from rltask.errors import WorkerError
from rltask.files import check_destination, partial_path
from rltask.recording.format import (
    FORMAT_VERSION,
    ISAAC_LAB_FORMAT_VERSION,
    QUATERNION_ORDER,
    SUFFIXES,
    DatasetSlice,
    EpisodeArrays,
    FileHeader,
)

MAX_WAITING = 32
"""Steps' worth of episodes. Beyond it the simulator waits, so memory stays bounded on a slow disk."""


def check_trajectory_path(path: Path, force: bool) -> None:
    check_destination(path, force, "a trajectory", list(SUFFIXES))


class TrajectoryWriter:
    """``saved`` episodes are in the file, whatever happens next. A file that is replaced stays until the first is."""

    def __init__(self, path: Path, force: bool) -> None:
        check_trajectory_path(path, force)
        self.path, self.saved = path.resolve(), 0
        self._is_new = not self.path.exists()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self._is_new:
            # Claim the name, so that a second recording is refused at once.
            self.path.touch(exist_ok=force)
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            # In its own session, so that Ctrl+C lets it finish.
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "rltask.recording.writer_process",
                    *map(str, (theirs.fileno(), self.path, force)),
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env=os.environ | {"RLTASK_PATH": "", "OPENBLAS_NUM_THREADS": "1"},
            )
        self._failure: str | None = None
        self._has_begun = False
        self._waiting: queue.Queue[bytes | None] = queue.Queue(MAX_WAITING)
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._send, self._listen)]
        for thread in self._threads:
            thread.start()

    def begin(
        self, task_id: str, attributes: dict[str, Any], datasets: list[DatasetSlice], assets: dict[str, bytes]
    ) -> None:
        """Once, before any episode."""
        versions = {"format_version": ISAAC_LAB_FORMAT_VERSION, "rltask_format_version": FORMAT_VERSION}
        attributes = versions | {"quaternion_order": QUATERNION_ORDER} | attributes
        self._waiting.put(
            pickle.dumps(FileHeader(attributes, json.dumps({"env_name": task_id, "type": 2}), datasets, assets))
        )
        self._has_begun = True

    def add(self, episodes: list[EpisodeArrays]) -> None:
        if not self._threads[1].is_alive():
            self.close()
            raise WorkerError(f"Cannot write {self.path}: its recording has stopped.")
        self._waiting.put(pickle.dumps(episodes, protocol=5))

    def close(self) -> None:
        """Wait until every episode is saved. Without any, no new file is left."""
        if not self._connection.closed:
            if self._has_begun:
                self._waiting.put(pickle.dumps(None))
            else:
                self._process.kill()
            self._waiting.put(None)
            for thread in self._threads:
                thread.join()
            self._connection.close()
            if self._process.wait() and self._has_begun:
                self._failure = self._failure or "the writing process was ended"
            partial_path(self.path, self._process.pid).unlink(missing_ok=True)
            if self._is_new and self.path.is_file() and not self.path.stat().st_size:
                self.path.unlink()
            if self._failure:
                raise WorkerError(f"Cannot write {self.path}: {self._failure}. {self.saved} episode(s) were saved.")

    def _send(self) -> None:
        for message in iter(self._waiting.get, None):
            with contextlib.suppress(ConnectionError):
                self._connection.send_bytes(message)

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, ConnectionError):
            while isinstance(answer := self._connection.recv(), int):
                self.saved = answer
            self._failure = answer
