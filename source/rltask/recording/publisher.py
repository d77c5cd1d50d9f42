"""Keeps a whole trajectory at its path while HDF5, which has no journal, writes a nameless working file.

Two copies take turns. The hidden one gets the bytes that have changed, and then takes the place of the visible one.
"""

import contextlib
import fcntl
import io
import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from rltask.errors import UserError
from rltask.files import partial_path

CHUNK_BYTES = 2**20


class WorkingBytes(io.FileIO):
    """Notes which ranges are written. An error goes to ``fail``, since HDF5 does not survive an exception here."""

    def __init__(self, descriptor: int, fail: Callable[[Exception], NoReturn]) -> None:
        super().__init__(descriptor, "r+")
        self._fail = fail
        self.changed: list[range] = []

    def write(self, data: Any, /) -> int:
        start, written, data = self.tell(), 0, memoryview(data)
        try:
            while written < len(data):
                written += super().write(data[written:])
        except OSError as error:
            self._fail(error)
        is_adjacent = self.changed and self.changed[-1].stop == start
        self.changed.append(range(self.changed.pop().start if is_adjacent else start, start + written))
        return written


class Publisher:
    def __init__(self, path: Path, force: bool) -> None:
        self._path, self._spare = path, partial_path(path)
        self._may_replace, self._own = force, None
        self._spare_lacks: list[range] = []
        # The lease in _is_unread would otherwise end the process if someone opened the file just then.
        signal.signal(signal.SIGIO, signal.SIG_IGN)

    def publish(self, source: WorkingBytes) -> None:
        size, changed, source.changed = os.fstat(source.fileno()).st_size, source.changed, []
        if not (is_reused := _is_unread(self._spare)):
            self.discard()
        with self._spare.open("r+b" if is_reused else "wb") as spare:
            for span in self._spare_lacks + changed if is_reused else [range(size)]:
                spare.seek(span.start)
                for start in span[::CHUNK_BYTES]:
                    spare.write(os.pread(source.fileno(), min(CHUNK_BYTES, span.stop - start), start))
            spare.truncate(size)
            os.fsync(spare.fileno())
        self._swap()
        self._spare_lacks = changed

    def discard(self) -> None:
        self._spare.unlink(missing_ok=True)

    def _swap(self) -> None:
        present, kept = self._path.stat() if self._path.exists() else None, self._spare.with_suffix(".kept")
        is_own = present and (present.st_ino, present.st_mtime_ns) == self._own
        if present and present.st_size and not (is_own or self._may_replace):
            self._spare.replace(aside := self._path.with_stem(f"{self._path.stem}.{os.getpid()}"))
            raise UserError(f"another program has written that file meanwhile, so the episodes are in {aside}")
        # Without hard links, every save copies the whole file.
        with contextlib.suppress(OSError):
            if is_own:
                kept.hardlink_to(self._path)
        self._spare.replace(self._path)
        self._may_replace, self._own = False, ((new := self._path.stat()).st_ino, new.st_mtime_ns)
        with contextlib.suppress(FileNotFoundError):
            kept.replace(self._spare)


def _is_unread(path: Path) -> bool:
    """Linux grants this lease only if nobody else has the file open, as a reader from before the last swap may."""
    try:
        with path.open("r+b") as file:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            return os.fstat(file.fileno()).st_nlink == 1
    except OSError:
        return False
