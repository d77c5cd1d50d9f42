"""Reads the text attributes of a trajectory, in a process of its own that imports nothing of this package.

On a damaged heap of strings, HDF5 loops for ever in C, where no signal handler of Python's runs.
"""

import contextlib
import signal
import sys
from typing import Any

import h5py

ROOT_TEXTS = ("deployment", "user_terms", "targets", "quaternion_order", "recorded_with", "columns", "cameras")
SECONDS = 2
"""For one group. The alarm then kills the process."""


def read_attributes(parent: Any, name: str) -> Any:
    signal.alarm(SECONDS)
    # The reader explains every fault that is an exception.
    with contextlib.suppress(Exception):
        if name == "/" or isinstance(parent.get(name, getlink=True), h5py.HardLink):
            node = parent[name]
            for key in ROOT_TEXTS if name == "/" else ("cause",):
                node.attrs.get(key)
            return node
    return ()


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    with contextlib.suppress(Exception), h5py.File(sys.argv[1], "r") as file:
        episodes = read_attributes(read_attributes(file, "/"), "data")
        for episode in episodes:
            read_attributes(episodes, episode)
