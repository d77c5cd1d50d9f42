"""The process that writes a trajectory.

HDF5 takes about as long to make an episode's groups as PhysX takes to simulate it, so this runs beside the simulator.
"""

import contextlib
import functools
import os
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

import h5py
import numpy as np
from h5py import h5a, h5d, h5g, h5p, h5s, h5t  # pyright: ignore[reportAttributeAccessIssue]

from rltask.errors import UserError
from rltask.recording.format import GOALS, OMITTED_IF_ZERO, EpisodeArrays, FileHeader
from rltask.recording.publisher import CHUNK_BYTES, Publisher, WorkingBytes

MIN_SAVE_SECONDS = 1.0
MAX_SAVING_SHARE = 0.05
"""On a slow disk saves get rarer, and take at most this share of the time."""
METADATA_CACHE_BYTES = 2**18
MAX_COMPACT_BYTES = 60_000

_space = functools.lru_cache(maxsize=4096)(h5s.create_simple)


@functools.cache
def _types(dtype: np.dtype) -> tuple[Any, Any]:
    """Returns HDF5's types for the file and for memory."""
    return h5t.py_create(dtype, logical=True), h5t.py_create(dtype)


@functools.lru_cache(maxsize=256)
def _layout(chunk: tuple[int, ...] | None) -> Any:
    """Either way a checksum covers the numbers: that of the dataset's header, which holds a small one, or gzip's."""
    settings = h5p.create(h5p.DATASET_CREATE)
    settings.set_obj_track_times(False)
    if chunk is None:
        settings.set_layout(h5d.COMPACT)
    else:
        settings.set_chunk(chunk)
        settings.set_deflate(1)
    return settings


def _write(group: Any, name: str, values: np.ndarray) -> None:
    lines = min(len(values), max(1, CHUNK_BYTES // max(values[:1].nbytes, 1)))
    layout = _layout((lines, *values.shape[1:]) if values.nbytes > MAX_COMPACT_BYTES else None)
    stored, held = _types(values.dtype)
    dataset = h5d.create(group, name.encode(), stored, _space(values.shape), layout)
    dataset.write(h5s.ALL, h5s.ALL, np.ascontiguousarray(values), held)


class WorkingFile:
    """Uses h5py's low-level calls, which are four times as fast for small datasets."""

    def __init__(self, source: WorkingBytes, header: FileHeader) -> None:
        self._datasets = header.datasets
        self.episodes = self._steps = 0
        # This format has checksums on its metadata, and no "still open" flag for a copy to inherit.
        self._file = h5py.File(source, "w", libver=("v108", "v108"))
        cache = self._file.id.get_mdc_config()
        cache.set_initial_size = True
        cache.initial_size = cache.min_size = cache.max_size = METADATA_CACHE_BYTES
        self._file.id.set_mdc_config(cache)
        self._file.attrs.update(header.attributes)
        for path, content in header.assets.items():
            folder, _, name = path.rpartition("/")
            _write(self._file.require_group(folder).id, name, np.frombuffer(content, np.uint8))
        self._data = self._file.create_group("data")
        self._data.attrs["env_args"] = header.env_args

    def add(self, episode: EpisodeArrays) -> None:
        groups = {"": h5g.create(self._data.id, b"demo_%d" % self.episodes)}

        def group(path: str) -> Any:
            if path not in groups:
                parent, _, name = path.rpartition("/")
                groups[path] = h5g.create(group(parent), name.encode())
            return groups[path]

        group(GOALS)
        for path, values in ({each.path: episode.frames[each[1:]] for each in self._datasets} | episode.arrays).items():
            parent, _, name = path.rpartition("/")
            if name not in OMITTED_IF_ZERO or path in episode.arrays or values.any():
                _write(group(parent), name, values)
        result = episode.result
        outcome = {"num_samples": result.steps, "cause": result.cause, "success": result.success} | episode.flags
        for name, value in (outcome | {"row": episode.env_id, "origin": episode.origin}).items():
            if value is not None:
                array = np.array(value, h5py.string_dtype() if isinstance(value, str) else None)
                stored, held = _types(array.dtype)
                h5a.create(groups[""], name.encode(), stored, _space(array.shape)).write(array, held)
        self.episodes += 1
        self._steps += result.steps

    def flush(self) -> None:
        self._data.attrs.modify("total", self._steps)
        self._file.flush()


def serve(connection: Connection, path: Path, force: bool) -> NoReturn:
    """Receives the header, lists of episodes, and None. Answers each save with the number of episodes."""
    publisher = Publisher(path, force)

    def leave(error: Exception | None = None) -> NoReturn:
        publisher.discard()
        if error is not None:
            number, text = getattr(error, "errno", None), str(error) if isinstance(error, UserError) else repr(error)
            with contextlib.suppress(ConnectionError):
                connection.send(os.strerror(number) if number else text)
        # The working file is of no further use, so HDF5 need not close it.
        os._exit(error is not None)

    try:
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        Path(name).unlink()
        source = WorkingBytes(descriptor, leave)
        file, saved, due, is_open = WorkingFile(source, connection.recv()), 0, 0.0, True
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
                file.flush()
                publisher.publish(source)
                due, saved = start + max(MIN_SAVE_SECONDS, (time.monotonic() - start) / MAX_SAVING_SHARE), file.episodes
                with contextlib.suppress(ConnectionError):
                    connection.send(saved)
    except Exception as error:
        leave(error)
    leave()


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])), Path(sys.argv[2]), sys.argv[3] == "True")
