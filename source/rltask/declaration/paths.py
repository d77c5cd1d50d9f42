"""The files that a task file names."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import AfterValidator

from rltask.assets.builtin import GRIPPER
from rltask.assets.packing import pack
from rltask.declaration.documents import Items, Table, is_file

ASSETS = "assets"
"""The folder in which a run, a trajectory or a copied task holds its models and meshes."""
ASSET_HOLDERS = ("robot", "robots", "rigid_object", "articulation", "background")
Keys = tuple[Any, ...]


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


def with_assets(task: dict[str, Any], change: Callable[[Keys, str], str]) -> dict[str, Any]:
    """A copy in which each asset's path is what ``change`` makes of it, given the keys that lead there."""

    def changed(node: Any, keys: Keys) -> Any:
        if isinstance(node, dict):
            return {key: changed(value, (*keys, key)) for key, value in node.items()}
        if isinstance(node, list):
            return [changed(value, (*keys, index)) for index, value in enumerate(node)]
        return change(keys, node) if names_an_asset(keys[-1], node) else node

    return {key: changed(value, (key,)) if key in ASSET_HOLDERS else value for key, value in task.items()}


def asset_paths(task: dict[str, Any]) -> dict[Keys, str]:
    found: dict[Keys, str] = {}
    with_assets(task, found.setdefault)
    return found


class AssetBundle:
    """The files that a copy of a task needs, by their paths from that copy."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def add(self, file: Path | str) -> str:
        """Returns the path that the copy names."""
        packed = pack(Path(file))
        is_taken = self.files.get(f"{ASSETS}/{packed.path}", packed.files[packed.path]) != packed.files[packed.path]
        folder = f"{ASSETS}/{packed.digest}" if is_taken else ASSETS
        self.files |= {f"{folder}/{name}": content for name, content in packed.files.items()}
        return f"{folder}/{packed.path}"

    def add_task(self, resolved: dict[str, Any]) -> dict[str, Any]:
        return with_assets(resolved, lambda _, file: self.add(file))
