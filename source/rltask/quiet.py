"""Keeps the output of libraries away from the user."""

import contextlib
import ctypes
import logging
import os
import sys
import tempfile
from collections.abc import Iterator

logger = logging.getLogger(__name__)


@contextlib.contextmanager
def redirected(descriptor: int, target: int) -> Iterator[None]:
    """Send an output of the whole process elsewhere, that of native libraries too."""

    def flush() -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        ctypes.CDLL(None).fflush(None)

    flush()
    saved = os.dup(descriptor)
    os.dup2(target, descriptor)
    try:
        yield
    finally:
        flush()
        os.dup2(saved, descriptor)
        os.close(saved)


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Hide start-up tables and notices, but pass errors on. ``RLTASK_VERBOSE=1`` shows everything."""
    if os.environ.get("RLTASK_VERBOSE"):
        yield
        return
    with tempfile.TemporaryFile("w+", errors="replace") as hidden:
        try:
            with redirected(1, hidden.fileno()), redirected(2, hidden.fileno()):
                yield
        finally:
            hidden.seek(0)
            for line in [line for line in hidden if "[Error]" in line][:5]:
                logger.warning("%s", line.strip())
