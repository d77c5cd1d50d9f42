"""The process that writes a trajectory.

HDF5 takes about as long to make an episode's groups as PhysX takes to simulate it, so this runs beside the simulator.
HDF5 also has no journal, and a kill within a flush can lose the whole file. So it only ever writes a nameless working
file, and a flushed copy of that takes the trajectory's place from time to time.
"""

import contextlib
import functools
import os
import shutil
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5a, h5d, h5g, h5p, h5s, h5t  # pyright: ignore[reportAttributeAccessIssue]

from rltask.files import replacing
from rltask.recording.format import GOALS, OMITTED_IF_ZERO, DatasetSlice, EpisodeArrays

MIN_SAVE_SECONDS = 1.0
MAX_SAVING_SHARE = 0.05
"""Copies grow with the file, so they get rarer, and take at most this share of the time."""
METADATA_CACHE_BYTES = 2**18

_space = functools.lru_cache(maxsize=4096)(h5s.create_simple)
_UNTIMED = h5p.create(h5p.DATASET_CREATE)
_UNTIMED.set_obj_track_times(False)


@functools.cache
def _types(dtype: np.dtype) -> tuple[Any, Any]:
    """In the file, and in memory."""
    return h5t.py_create(dtype, logical=True), h5t.py_create(dtype)


class WorkingFile:
    """Uses h5py's low-level calls, which are four times as fast for small datasets."""

    def __init__(self, path: Path, attributes: dict[str, Any], env_args: str, datasets: list[DatasetSlice]) -> None:
        self._path, self._datasets = path, datasets
        self.episodes = self._steps = 0
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        self._bytes = os.fdopen(descriptor, "rb", buffering=0)
        # This format has checksums on its metadata, and no "still open" flag for a copy to inherit.
        self._file = h5py.File(name, "w", libver=("v108", "v108"), locking=False)
        Path(name).unlink()
        cache = self._file.id.get_mdc_config()
        cache.set_initial_size = True
        cache.initial_size = cache.min_size = cache.max_size = METADATA_CACHE_BYTES
        self._file.id.set_mdc_config(cache)
        self._file.attrs.update(attributes)
        self._data = self._file.create_group("data")
        self._data.attrs["env_args"] = env_args

    def add(self, episode: EpisodeArrays) -> None:
        groups = {"": h5g.create(self._data.id, b"demo_%d" % self.episodes)}

        def group(path: str) -> Any:
            if path not in groups:
                parent, _, name = path.rpartition("/")
                groups[path] = h5g.create(group(parent), name.encode())
            return groups[path]

        group(GOALS)
        for path, values in (
            {dataset.path: episode.frames[dataset[1:]] for dataset in self._datasets} | episode.arrays
        ).items():
            parent, _, name = path.rpartition("/")
            if name not in OMITTED_IF_ZERO or path in episode.arrays or values.any():
                stored, held = _types(values.dtype)
                dataset = h5d.create(group(parent), name.encode(), stored, _space(values.shape), _UNTIMED)
                dataset.write(h5s.ALL, h5s.ALL, np.ascontiguousarray(values), held)
        result = episode.result
        outcome = {"num_samples": result.steps, "cause": result.cause, "success": result.success} | episode.flags
        for name, value in (outcome | {"row": episode.env_id, "origin": episode.origin}).items():
            if value is not None:
                array = np.array(value, h5py.string_dtype() if isinstance(value, str) else None)
                stored, held = _types(array.dtype)
                h5a.create(groups[""], name.encode(), stored, _space(array.shape)).write(array, held)
        self.episodes += 1
        self._steps += result.steps

    def save(self) -> None:
        self._data.attrs.modify("total", self._steps)
        self._file.flush()
        self._bytes.seek(0)
        with replacing(self._path) as partial, partial.open("wb") as copy:
            shutil.copyfileobj(self._bytes, copy, 2**20)


def serve(connection: Connection) -> None:
    """Receives the file's settings, lists of episodes, and None. Answers each save with the number of episodes."""
    file, saved, due, is_open = WorkingFile(*connection.recv()), 0, 0.0, True
    while is_open:
        if connection.poll(max(0.0, due - time.monotonic()) if file.episodes > saved else None):
            episodes = None
            # If the recorder is killed, what has arrived is still saved.
            with contextlib.suppress(EOFError, OSError):
                episodes = connection.recv()
            is_open = episodes is not None
            for episode in episodes or ():
                file.add(episode)
        if file.episodes > saved and (not is_open or time.monotonic() >= due):
            start = time.monotonic()
            file.save()
            due = start + max(MIN_SAVE_SECONDS, (time.monotonic() - start) / MAX_SAVING_SHARE)
            saved = file.episodes
            with contextlib.suppress(ConnectionError):
                connection.send(saved)


def main() -> None:
    connection = Connection(int(sys.argv[1]))
    try:
        serve(connection)
    except Exception as error:
        with contextlib.suppress(ConnectionError):
            connection.send(os.strerror(number) if (number := getattr(error, "errno", None)) else repr(error))
        os._exit(1)
    # The working file is of no further use, so HDF5 need not close it.
    os._exit(0)


if __name__ == "__main__":
    main()
