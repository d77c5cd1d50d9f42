"""A folder of converted models and meshes, keyed by content."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs
from filelock import FileLock


def cache_folder(contents: Iterable[bytes]) -> Path:
    """Where the result for these contents is kept. It exists only once it is whole."""
    digest = hashlib.sha256()
    for content in contents:
        digest.update(hashlib.sha256(content).digest())
    root = Path(os.environ.get("RLTASK_CACHE") or platformdirs.user_cache_dir("rltask")).absolute()
    return root / digest.hexdigest()[:32]


def fill_once(folder: Path, build: Callable[[Path], object]) -> Path:
    """``build`` fills a folder of the cache once, however many processes ask."""
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.is_dir():
                (unfinished := Path(scratch, "model")).mkdir()
                build(unfinished)
                unfinished.rename(folder)
    return folder
