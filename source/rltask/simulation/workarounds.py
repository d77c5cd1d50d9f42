"""Workarounds for faults in Isaac Lab 3.0.0. Each has a test that fails once it is no longer needed."""

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock


def allow_running_without_cuda() -> None:
    """Isaac Lab asks Warp for pinned host memory, which only a CUDA driver can give."""
    import warp as wp

    wp.init()
    if not wp.is_cuda_available():
        cpu: Any = wp.get_device("cpu")
        cpu.pinned_allocator = cpu.default_allocator


@contextlib.contextmanager
def physx_threads(count: int) -> Iterator[None]:
    """Set the worker threads of an ovphysx runtime that starts in this block. Isaac Lab always asks for 8."""
    from isaaclab_ov._runtime import import_ovphysx

    ovphysx = import_ovphysx()
    stock = ovphysx.PhysXConfig
    with mock.patch.object(ovphysx, "PhysXConfig", lambda **settings: stock(**settings | {"num_threads": count})):
        yield
