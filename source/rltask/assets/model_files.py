"""Reads a URDF, xacro or MJCF file into one tree of links."""

import contextlib
import functools
import signal
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from rltask.assets.child import in_child
from rltask.assets.meshes import refuse_lfs_pointer
from rltask.assets.ros_packages import package_folders
from rltask.assets.urdf import UrdfLink, parse_urdf
from rltask.errors import UserError

TREE_SUFFIXES = (".urdf", ".xacro", ".xml", ".mjcf")
XACRO_SECONDS = 30
LATEST_PHYSICS = 2


def read_tree(path: Path, physics_version: int = LATEST_PHYSICS) -> UrdfLink:
    """The root link."""
    robot = read_as_urdf(path)
    with _naming(path):
        return parse_urdf(robot, path.parent, physics_version)


def needs_conversion(path: Path) -> bool:
    """The file's content says whether it is xacro or MJCF."""
    with _naming(path):
        refuse_lfs_pointer(path)
        root = ElementTree.parse(path).getroot()
    return root.tag == "mujoco" or any("xacro" in element.tag for element in root.iter()) or path.suffix == ".xacro"


def read_as_urdf(path: Path) -> ElementTree.Element:
    is_converted = needs_conversion(path)
    with _naming(path):
        robot = ElementTree.parse(path).getroot()
        if is_converted:
            robot = ElementTree.fromstring(_as_urdf(path, robot.tag == "mujoco", path.stat().st_mtime_ns))
        if robot.tag != "robot":
            raise UserError(f"its top element is <{robot.tag}>, where URDF has <robot> and MJCF has <mujoco>.")
    return robot


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ElementTree.ParseError, ValueError, RecursionError) as error:
        raise UserError(f"{path}: {error}") from None


@functools.lru_cache(maxsize=8)
def _as_urdf(path: Path, is_mjcf: bool, _modified: int) -> str:
    return in_child(_convert_mjcf if is_mjcf else _expand_xacro, path)


def _convert_mjcf(path: Path) -> str:
    from rltask.assets.mjcf import mjcf_to_urdf

    return mjcf_to_urdf(path)


def _expand_xacro(path: Path) -> str:
    from xacrodoc import XacroDoc, packages

    def give_up(*_: object) -> None:
        raise TimeoutError(f"it takes more than the limit of {XACRO_SECONDS} seconds")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(XACRO_SECONDS)
    told: set[str] = set()
    while True:
        try:
            return XacroDoc.from_file(path, resolve_packages=False).dom.toxml()
        except Exception as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, packages.PackageNotFoundError):
                cause = cause.__context__
            found = cause and next(filter(Path.is_dir, package_folders(cause.args[0], path.parent)), None)
            if not (cause and found) or cause.args[0] in told:
                raise UserError(f"xacro cannot expand it: {' '.join(str(error).split())}") from None
            # xacrodoc knows only the package that holds the file, so tell it of each other one that is asked for.
            packages.update_package_cache({cause.args[0]: found})
            told.add(cause.args[0])
