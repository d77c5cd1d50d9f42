"""Checks a file that a command is going to write, before the work that fills it."""

import os
from collections.abc import Sequence
from pathlib import Path

from rltask.errors import UserError


def check_destination(path: Path, force: bool, noun: str, suffixes: Sequence[str]) -> None:
    """``noun`` is what the file is, such as "a video". Missing folders are no fault: the writer makes them."""
    if path.suffix.lower() not in suffixes or (path.exists() and not path.is_file()):
        raise UserError(f"{path} cannot be {noun}. Name a file that ends in {' or '.join(suffixes)}.")
    if path.exists() and not force:
        raise UserError(f"{path} exists. Choose another name, or replace it with --force (force=True in Python).")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UserError(f"Cannot write {path}: {folder} is not a folder that you may write to.")
