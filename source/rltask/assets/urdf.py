"""Reads a URDF file into a tree of links and joints."""

import itertools
import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from rltask.assets.transforms import transform
from rltask.errors import UserError, suggest

JOINT_KINDS = ("revolute", "continuous", "prismatic", "fixed")
MESH_SUFFIXES = (".stl", ".obj", ".dae")
SHAPE_NUMBERS = {"size": 3, "scale": 3, "radius": 1, "length": 1}
INERTIA_KEYS = {"ixx": (0, 0), "ixy": (0, 1), "ixz": (0, 2), "iyy": (1, 1), "iyz": (1, 2), "izz": (2, 2)}


@dataclass
class Placed:
    """A ``visual``, ``collision`` or ``inertial`` element, and its pose in the link."""

    element: Element
    pose: np.ndarray


@dataclass
class UrdfLink:
    """A link, with the joint that it hangs from."""

    name: str
    parts: list[Placed] = field(default_factory=list)
    joint: Element | None = None
    pose: np.ndarray = field(default_factory=transform)
    children: list["UrdfLink"] = field(default_factory=list)

    @property
    def is_fixed(self) -> bool:
        return self.joint is None or self.joint.get("type") == "fixed"

    def walk(self) -> list["UrdfLink"]:
        """This link and those below it, depth first."""
        return [self, *(link for child in self.children for link in child.walk())]

    def find(self, name: str) -> "UrdfLink":
        links = {link.name: link for link in self.walk()}
        if name not in links:
            raise UserError(f"there is no link '{name}'. {suggest(name, links)}")
        return links[name]


def read_urdf(path: Path) -> UrdfLink:
    """The root link of a URDF file. Mesh paths become absolute, and names become valid in USD."""
    try:
        robot = ElementTree.parse(path).getroot()
        if robot.tag != "robot" or any("xacro" in element.tag for element in robot.iter()):
            raise UserError("this is not a plain URDF. Expand a xacro file with `xacro` first.")
        _resolve_files(robot, path.parent)
        return _build_tree(robot)
    except (OSError, ElementTree.ParseError, ValueError, RecursionError) as error:
        raise UserError(f"{path}: {error}") from None


def numbers(element: Element | None, key: str, default: tuple[float, ...]) -> tuple[float, ...]:
    """An attribute that holds as many finite numbers as the default."""
    text = None if element is None else element.get(key)
    if element is None or text is None:
        return default
    try:
        values = tuple(float(word) for word in text.split())
    except ValueError:
        values = ()
    if len(values) != len(default) or not all(map(math.isfinite, values)):
        raise UserError(f'<{element.tag} {key}="{text}"> needs {len(default)} finite number(s).')
    return values


def _pose(element: Element) -> np.ndarray:
    origin = element.find("origin")
    return transform(numbers(origin, "xyz", (0, 0, 0)), numbers(origin, "rpy", (0, 0, 0)))


def _rename(element: Element | None, key: str) -> str:
    if element is None or not element.get(key):
        raise UserError("a link or joint lacks its name, parent or child.")
    element.set(key, name := re.sub(r"\W|^(?=\d)", "_", element.attrib[key], flags=re.ASCII))
    return name


def _build_tree(robot: Element) -> UrdfLink:
    materials = {material.get("name"): material for material in robot.iter("material") if len(material)}
    links: dict[str, UrdfLink] = {}
    for element in robot.findall("link"):
        name = _rename(element, "name")
        if name in links:
            raise UserError(f"two links are named '{name}'.")
        for material in element.iterfind("visual/material"):
            if not len(material):
                material.extend(materials.get(material.get("name"), ()))
        for shape, (key, count) in itertools.product(element.iterfind("*/geometry/*"), SHAPE_NUMBERS.items()):
            numbers(shape, key, (1,) * count)
        parts = [Placed(part, _pose(part)) for part in element if part.tag in ("visual", "collision", "inertial")]
        links[name] = UrdfLink(name, parts)
    for joint in robot.findall("joint"):
        name = _rename(joint, "name")
        if joint.get("type") not in JOINT_KINDS:
            raise UserError(
                f"joint '{name}' is of type '{joint.get('type')}'. {suggest(joint.get('type'), JOINT_KINDS)}"
            )
        if joint.get("type") != "fixed" and not any(numbers(joint.find("axis"), "xyz", (1, 0, 0))):
            raise UserError(f"the axis of joint '{name}' has no length.")
        parent, child = _rename(joint.find("parent"), "link"), _rename(joint.find("child"), "link")
        for link in (parent, child):
            if link not in links:
                raise UserError(f"joint '{name}' names a missing link '{link}'. {suggest(link, links)}")
        if links[child].joint is not None:
            raise UserError(f"link '{child}' hangs from two joints; a URDF is a tree.")
        if joint.find("mimic") is not None:
            _rename(joint.find("mimic"), "joint")
        links[child].joint, links[child].pose = joint, _pose(joint)
        links[parent].children.append(links[child])
    roots = [link for link in links.values() if link.joint is None]
    if len(roots) != 1 or len(roots[0].walk()) != len(links):
        raise UserError(f"the links must form one tree, but its roots are {[root.name for root in roots]}.")
    return roots[0]


def _resolve_files(robot: Element, folder: Path) -> None:
    for element in (*robot.iterfind("link/*/geometry/mesh"), *robot.iter("texture")):
        name = element.get("filename", "")
        found = next((path for path in _candidates(name, folder) if path.is_file()), None)
        if found is None:
            raise UserError(
                f"cannot find '{name}'. A package:// path is looked up in the folders above the URDF, "
                "then in ROS_PACKAGE_PATH and AMENT_PREFIX_PATH."
            )
        if element.tag == "mesh" and found.suffix.lower() not in MESH_SUFFIXES:
            raise UserError(f"the mesh '{name}' is not one of {', '.join(MESH_SUFFIXES)}. Convert it.")
        element.set("filename", str(found.resolve()))


def _candidates(name: str, folder: Path) -> list[Path]:
    if not name.startswith("package://"):
        return [folder / name.removeprefix("file://")]
    package, _, inside = name.removeprefix("package://").partition("/")
    above = [folder, *folder.parents]
    searched = [Path(entry) for entry in os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep) if entry]
    searched += [Path(entry, "share") for entry in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if entry]
    # A downloaded package's folder often has another name, such as my_arm-main.
    return [root / package / inside for root in (*above, *searched)] + [root / inside for root in above]
