"""The files that a task file names."""

import os
from pathlib import Path
from typing import Any

from pydantic import AfterValidator

from rltask.assets.builtin import GRIPPER
from rltask.declaration.documents import Items, Table, is_file


def no_such_file(path: Path | str) -> str:
    hint = " Write / between folders, and no ~." if "\\" in str(path) or "~" in Path(path).parts else ""
    return f"there is no file '{path}'. A path is relative to the file that names it.{hint}"


def existing_file(*suffixes: str) -> AfterValidator:
    def check(path: str) -> str:
        if Path(path).suffix.lower() not in suffixes:
            raise ValueError(f"'{Path(path).name}' is not one of {', '.join(suffixes)}.")
        if not is_file(path):
            raise ValueError(no_such_file(path))
        return path

    return AfterValidator(check)


def names_an_asset(key: Any, value: Any) -> bool:
    """The built-in gripper's name only looks like a path."""
    return key in ("fpath", "urdf_path") and isinstance(value, str) and value != GRIPPER and "\0" not in value


def anchor_paths(node: Any) -> None:
    """Make each asset's path absolute, from the file that names it."""
    if isinstance(node, Table):
        for key, value in node.items():
            if names_an_asset(key, value):
                node[key] = os.path.realpath(node.places[key].folder / value)
    if isinstance(node, Table | Items):
        for child in node.values() if isinstance(node, Table) else node:
            anchor_paths(child)
