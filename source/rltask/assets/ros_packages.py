"""Finds the files and ROS packages that a model names, without ROS."""

import os
from pathlib import Path


def find_file(name: str, folder: Path) -> Path | None:
    """``name`` is a path from ``folder``, or a ``file://`` or ``package://`` address."""
    candidates = [folder / name.removeprefix("file://")]
    if name.startswith("package://"):
        package, _, inside = name.removeprefix("package://").partition("/")
        # A downloaded package's folder often has another name, such as my_arm-main.
        candidates = [root / inside for root in (*package_folders(package, folder), folder, *folder.parents)]
    return next((path.resolve() for path in candidates if os.path.isfile(path)), None)  # noqa: PTH113


def package_folders(package: str, folder: Path) -> list[Path]:
    """Where a package may be: in a folder above the model, or on one of ROS's search paths."""
    searched = [Path(entry) for entry in os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep) if entry]
    searched += [Path(entry, "share") for entry in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if entry]
    return [root / package for root in (folder, *folder.parents, *searched)]
