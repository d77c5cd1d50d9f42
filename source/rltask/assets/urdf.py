"""Reads a URDF file into a tree of links and joints."""

import copy
import itertools
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from rltask.assets.ros_packages import find_file
from rltask.assets.transforms import from_quaternion, transform
from rltask.errors import UserError, suggest

JOINT_KINDS = ("revolute", "continuous", "prismatic", "fixed")
SHAPE_KINDS = ("box", "sphere", "cylinder", "capsule", "mesh")
SHAPE_NUMBERS = {"size": 3, "scale": 3, "radius": 1, "length": 1}
INERTIA_KEYS = {"ixx": (0, 0), "ixy": (0, 1), "ixz": (0, 2), "iyy": (1, 1), "iyz": (1, 2), "izz": (2, 2)}


@dataclass
class Placed:
    """A ``visual``, ``collision`` or ``inertial`` element, and its pose in the link."""

    element: Element
    pose: np.ndarray
    link: str = ""
    """Where links are merged, the one that it came from."""

    @property
    def shape(self) -> Element:
        """The ``box``, ``mesh`` or other element in its geometry."""
        return self.element.findall("geometry/*")[0]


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


def parse_urdf(robot: Element, folder: Path, physics_version: int) -> UrdfLink:
    """The root link of a ``robot`` element. Mesh paths become absolute, and names become valid in USD."""
    if physics_version == 1:
        for origin in robot.iter("origin"):
            origin.attrib.pop("quat_xyzw", None)
    materials = {material.get("name"): material for material in robot.iter("material") if len(material)}
    for link in robot.findall("link"):
        for material in link.iterfind("visual/material"):
            if not len(material):
                material.extend(copy.deepcopy(list(materials.get(material.get("name"), ()))))
        _resolve_shapes(link, folder, physics_version)
    return _build_tree(robot)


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
    position = numbers(origin, "xyz", (0, 0, 0))
    if origin is None or "quat_xyzw" not in origin.attrib:
        return transform(position, numbers(origin, "rpy", (0, 0, 0)))
    if "rpy" in origin.attrib or not any(quaternion := numbers(origin, "quat_xyzw", (0, 0, 0, 1))):
        raise UserError("an <origin> takes either `rpy` or a `quat_xyzw` that is not all zeros.")
    return from_quaternion(position, quaternion)


def _rename(element: Element | None, key: str) -> str:
    if element is None or not element.get(key):
        raise UserError("a link or joint lacks its name, parent or child.")
    element.set(key, name := re.sub(r"\W|^(?=\d)", "_", element.attrib[key], flags=re.ASCII))
    return name


def _build_tree(robot: Element) -> UrdfLink:
    links: dict[str, UrdfLink] = {}
    for element in robot.findall("link"):
        name = _rename(element, "name")
        if name in links:
            raise UserError(f"two links are named '{name}'.")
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


def _resolve_shapes(link: Element, folder: Path, physics_version: int) -> None:
    """A collider that cannot be built is an error. A visual shape or a texture that cannot be found is left out."""
    for part in (*link.findall("collision"), *link.findall("visual")):
        shapes, is_collider = part.findall("geometry/*"), part.tag == "collision"
        problem = None
        if len(shapes) != 1 or shapes[0].tag not in SHAPE_KINDS:
            problem = f"its <geometry> must hold one of {', '.join(SHAPE_KINDS)}, not {[each.tag for each in shapes]}."
        elif shapes[0].tag == "mesh" and not _resolve_file(shapes[0], folder):
            problem = (
                f"cannot find '{shapes[0].get('filename', '')}'. A package:// path is looked up in the folders above "
                "the URDF, then in ROS_PACKAGE_PATH and AMENT_PREFIX_PATH."
            )
        if physics_version == 1 and is_collider and [each.tag for each in shapes] != ["mesh"]:
            # Version 1 hands other geometry to the converter as it stands, which leaves out what it does not know.
            problem = None if shapes else problem
        if problem and is_collider:
            raise UserError(f"a collider of link '{link.get('name')}': {problem}")
        if problem:
            link.remove(part)
    for material in link.findall("visual/material"):
        for texture in material.findall("texture"):
            if not _resolve_file(texture, folder):
                material.remove(texture)


def _resolve_file(element: Element, folder: Path) -> bool:
    if found := find_file(element.get("filename", ""), folder):
        element.set("filename", str(found))
    return found is not None
