"""Reads HDF5 that a stranger may have written: plain numbers and text from this one file, of bounded size."""

import functools
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5l, h5z  # pyright: ignore[reportAttributeAccessIssue]

from rltask.recording.format import Arrays

MAX_BYTES = 2**30
MAX_OBJECTS = 10_000
MAX_DEPTH = 8
MAX_TEXT = 1_000_000
MAX_METRES = 1e6
BUILT_IN_FILTERS = (h5z.FILTER_DEFLATE, h5z.FILTER_SHUFFLE, h5z.FILTER_FLETCHER32)
"""Any other filter would make HDF5 load a plug-in."""


class Damaged(Exception):
    """What is wrong, as a clause."""


@functools.lru_cache(maxsize=16)
def require_finite_reading(path: Path, _state: tuple[int, ...]) -> None:
    """Refuse a file on which HDF5 would hang or crash. ``_state`` changes whenever the file does."""
    probe = [sys.executable, "-P", Path(__file__).with_name("probe_process.py"), path]
    if subprocess.run(probe, capture_output=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}).returncode < 0:
        raise Damaged("HDF5 cannot get through its header")


def member(group: h5py.Group, name: str) -> Any:
    if not group.id.links.exists(name.encode()):
        raise Damaged(f"'{name}' is missing")
    if group.id.links.get_info(name.encode()).type != h5l.TYPE_HARD:
        raise Damaged(f"'{name}' is a link, which could lead to another file")
    return group[name]


def subgroup(group: h5py.Group, name: str) -> h5py.Group:
    if not isinstance(found := member(group, name), h5py.Group):
        raise Damaged(f"'{name}' is not a group")
    return found


def attribute[T](node: h5py.HLObject, name: str, kind: type[T]) -> T:
    if name not in node.attrs:
        raise Damaged(f"the attribute '{name}' is missing")
    stored = node.attrs.get_id(name)
    is_plain = stored.dtype.kind in "biu" or h5py.check_string_dtype(stored.dtype) is not None
    value: Any = node.attrs[name] if stored.shape == () and is_plain else None
    value = value.item() if isinstance(value, np.generic) else value
    value = value.decode() if isinstance(value, bytes) else value
    if not isinstance(value, kind) or (isinstance(value, str) and len(value) > MAX_TEXT):
        raise Damaged(f"the attribute '{name}' is not one {kind.__name__} of a usual size")
    return value


def position(node: h5py.HLObject, name: str) -> np.ndarray:
    stored = node.attrs.get_id(name) if name in node.attrs else None
    values = np.asarray(node.attrs[name]) if stored and stored.shape == (3,) and stored.dtype.kind == "f" else None
    if values is None or not (np.abs(values) < MAX_METRES).all():
        raise Damaged(f"the attribute '{name}' is not a position")
    return values


def read_arrays(root: h5py.Group) -> Arrays:
    """Every dataset below a group, by path."""
    arrays, groups, objects, size = {}, [("", root)], 0, 0
    while groups:
        prefix, group = groups.pop()
        objects += len(group)
        if objects > MAX_OBJECTS or prefix.count("/") > MAX_DEPTH:
            raise Damaged("its groups are too many, or contain themselves")
        for name in map(str, group):
            if isinstance(found := member(group, name), h5py.Group):
                groups.append((f"{prefix}{name}/", found))
                continue
            size += _checked_size(found, prefix + name)
            if size > MAX_BYTES:
                raise Damaged(f"'{prefix}{name}' takes the episode over the limit of {MAX_BYTES:,} bytes")
            arrays[prefix + name] = np.asarray(found[()])
    return arrays


def read_frames(group: h5py.Group, name: str) -> Iterator[np.ndarray]:
    """The lines of a dataset of any length, each of which is of bounded size."""
    _checked_size(frames := member(group, name), name)
    if max(math.prod(frames.shape[1:]), math.prod(frames.chunks or ())) * frames.dtype.itemsize > MAX_BYTES:
        raise Damaged(f"a frame of '{name}' is over the limit of {MAX_BYTES:,} bytes")
    yield from frames


def _checked_size(dataset: Any, path: str) -> int:
    if not isinstance(dataset, h5py.Dataset):
        raise Damaged(f"'{path}' is not a dataset")
    settings = dataset.id.get_create_plist()
    # First, since even asking for a virtual dataset's shape opens its sources.
    if settings.get_layout() == h5d.VIRTUAL or settings.get_external_count():
        raise Damaged(f"'{path}' takes its data from another file")
    if any(settings.get_filter(index)[0] not in BUILT_IN_FILTERS for index in range(settings.get_nfilters())):
        raise Damaged(f"'{path}' uses a compression other than gzip")
    if dataset.dtype.kind not in "fiub" or dataset.shape is None:
        raise Damaged(f"'{path}' does not hold numbers")
    return max(math.prod(dataset.shape), math.prod(dataset.chunks or ())) * max(dataset.dtype.itemsize, 4)
