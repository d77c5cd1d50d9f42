"""Writes files so that a crash or a full disk leaves the old content whole."""

import contextlib
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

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


def partial_path(path: Path, process: int | None = None) -> Path:
    return path.with_name(f".{path.stem}.{process or os.getpid()}.partial{path.suffix}")


@contextlib.contextmanager
def replacing(path: Path, force: bool = True) -> Iterator[Path]:
    """A temporary path to write, which becomes ``path`` once the block has finished.

    Without ``force``, a file that has appeared there meanwhile stays, and the new one gets another name.
    """
    partial = partial_path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        if not force:
            path.touch(exist_ok=False)
        partial.replace(path)
    except OSError as error:
        if not (isinstance(error, FileExistsError) and partial.exists()):
            raise type(error)(f"Cannot write {path}: {error.strerror or error}.") from None
        partial.replace(aside := path.with_stem(f"{path.stem}.{os.getpid()}"))
        raise UserError(
            f"{path} appeared while this command ran, and is untouched. The result is in {aside}."
        ) from None
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str, force: bool = True) -> None:
    with replacing(path, force) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def write_tree(folder: Path, files: dict[str, bytes]) -> None:
    """``files`` are keyed by their paths within the folder."""
    for name, content in files.items():
        (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)


def to_yaml(data: Any) -> str:
    """In the data's own order, which matters for terms."""
    yaml = YAML(typ="safe", pure=True)
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.width = 120
    yaml.dump(data, text := io.StringIO())
    return text.getvalue()
