"""A folder of converted models, keyed by content."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs
from filelock import FileLock


def cached_folder(contents: Iterable[bytes], build: Callable[[Path], None]) -> Path:
    """The folder made from these contents. ``build`` fills it once, however many processes ask."""
    digest = hashlib.sha256()
    for content in contents:
        digest.update(hashlib.sha256(content).digest())
    root = Path(os.environ.get("RLTASK_CACHE") or platformdirs.user_cache_dir("rltask")).absolute()
    folder = root / digest.hexdigest()[:32]
    if not folder.is_dir():
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=root) as scratch:
            if not folder.is_dir():
                (unfinished := Path(scratch, "model")).mkdir()
                build(unfinished)
                unfinished.rename(folder)
    return folder
