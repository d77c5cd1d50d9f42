"""Workarounds for faults in Isaac Lab 3.0.0. Each has a test that fails once it is no longer needed."""

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any
from unittest import mock

from rltask.simulation.internals import import_ovphysx

PR_SET_TIMERSLACK, PR_GET_TIMERSLACK = 29, 30
POLL_NANOSECONDS = 3_000_000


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
    ovphysx = import_ovphysx()
    stock = ovphysx.PhysXConfig
    with mock.patch.object(ovphysx, "PhysXConfig", lambda **settings: stock(**settings | {"num_threads": count})):
        yield


@contextlib.contextmanager
def calm_background_threads() -> Iterator[None]:
    """Slow the polling of threads that start in this block, which inherit its timer slack.

    The collider cache of ovphysx has a thread that sleeps for a microsecond at a time, for ever. It wakes some 17,000
    times a second, takes a tenth of a core, and interrupts the stepping thread when no core is free.
    """
    prctl = ctypes.CDLL(None).prctl
    usual = prctl(PR_GET_TIMERSLACK)
    prctl(PR_SET_TIMERSLACK, ctypes.c_ulong(POLL_NANOSECONDS))
    try:
        yield
    finally:
        prctl(PR_SET_TIMERSLACK, ctypes.c_ulong(usual))
