"""Turns a URDF tree into the bodies that are simulated: fixed links merge into their parent."""

import copy
import math
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from rltask.assets.description import Description, Joint, Link, Mimic
from rltask.assets.transforms import roll_pitch_yaw, transform
from rltask.assets.urdf import INERTIA_KEYS, Placed, UrdfLink, numbers
from rltask.errors import UserError, suggest

FALLBACK_MASS = 0.1
"""Kilograms for a moving link that states no mass."""
FALLBACK_RADIUS = 0.05
"""A link that states no inertia gets that of a solid ball with this radius."""


@dataclass
class Body:
    """Links that move as one, with the joint above them and its pose in the parent body."""

    name: str
    joint: Element | None = None
    parent: str = ""
    pose: np.ndarray = field(default_factory=transform)
    parts: list[Placed] = field(default_factory=list)
    frames: dict[str, np.ndarray] = field(default_factory=dict)


def merge_fixed_links(root: UrdfLink) -> list[Body]:
    """Bodies from base to tip."""
    bodies = [Body(root.name)]

    def add(link: UrdfLink, body: Body, pose: np.ndarray) -> None:
        if not link.is_fixed:
            body, pose = Body(link.name, link.joint, body.name, pose), transform()
            bodies.append(body)
        body.frames[link.name] = pose
        body.parts += [Placed(part.element, pose @ part.pose) for part in link.parts]
        for child in link.children:
            add(child, body, pose @ child.pose)

    add(root, bodies[0], transform())
    return bodies


def describe(bodies: list[Body]) -> Description:
    joints = [_joint(body, body.joint) for body in bodies if body.joint is not None]
    links = {name: Link(body.name, pose.tolist()) for body in bodies for name, pose in body.frames.items()}
    names = [joint.name for joint in joints]
    if not joints:
        raise UserError("the model has no moving joint. Declare it as a rigid object with a Mesh shape.")
    if len(set(names)) < len(names) or len(links) < sum(len(body.frames) for body in bodies):
        raise UserError("two joints or two links of the model share a name.")
    for joint in joints:
        if joint.mimic and joint.mimic.leader not in names:
            raise UserError(f"joint '{joint.name}' mimics a missing joint. {suggest(joint.mimic.leader, names)}")
    paths: dict[str, str] = {}
    for body in bodies:
        _mass_properties(body)
        # The converter nests each link in its parent.
        paths[body.name] = f"{paths.get(body.parent, 'Geometry')}/{body.name}"
    return Description(joints, links, paths)


def to_urdf(bodies: list[Body], visuals: bool) -> Element:
    """A URDF with one link per body, each with a positive mass and inertia."""
    robot = Element("robot", name="model")
    for body in bodies:
        link = SubElement(robot, "link", name=body.name)
        link.append(_inertial(*_mass_properties(body)))
        for index, part in enumerate(body.parts):
            if part.element.tag == "collision" or (visuals and part.element.tag == "visual"):
                link.append(shape := _moved(part.element, part.pose))
                shape.set("name", f"{shape.tag}_{index}")
                # The converter keeps one material per name.
                for material in shape.findall("material"):
                    material.set("name", f"{body.name}_{index}")
        if body.joint is not None:
            robot.append(joint := _moved(body.joint, body.pose))
            for parent in joint.findall("parent"):
                parent.set("link", body.parent)
    return robot


def _joint(body: Body, element: Element) -> Joint:
    name, kind = element.attrib["name"], element.attrib["type"]
    limit, mimic = element.find("limit"), element.find("mimic")
    lower, upper, velocity, effort = (numbers(limit, key, (0,))[0] for key in ("lower", "upper", "velocity", "effort"))
    if kind == "continuous":
        kind, lower, upper = "revolute", -math.inf, math.inf
    if lower >= upper:
        raise UserError(
            f"joint '{name}' has limits [{lower}, {upper}]. Give it a range, or make it fixed or continuous."
        )
    follows = None
    if mimic is not None:
        follows = Mimic(mimic.attrib["joint"], numbers(mimic, "multiplier", (1,))[0], numbers(mimic, "offset", (0,))[0])
    # Exporters write 0 for a velocity or effort that they do not know.
    return Joint(name, kind, body.parent, body.name, lower, upper, velocity or math.inf, effort or math.inf, follows)


def _mass_properties(body: Body) -> tuple[float, np.ndarray, np.ndarray]:
    """Mass, centre of mass, and inertia about that centre."""
    inertials = [part for part in body.parts if part.element.tag == "inertial"]
    masses = [numbers(part.element.find("mass"), "value", (0,))[0] for part in inertials]
    mass = sum(masses) or FALLBACK_MASS
    if mass < 0:
        raise UserError(f"link '{body.name}' has a negative mass.")
    centre = sum((m * part.pose[:3, 3] for m, part in zip(masses, inertials, strict=True)), np.zeros(3)) / mass
    inertia = np.zeros((3, 3))
    for part_mass, part in zip(masses, inertials, strict=True):
        own = np.zeros((3, 3))
        for key, (row, column) in INERTIA_KEYS.items():
            own[row, column] = own[column, row] = numbers(part.element.find("inertia"), key, (0,))[0]
        rotation, arm = part.pose[:3, :3], part.pose[:3, 3] - centre
        inertia += rotation @ own @ rotation.T + part_mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    if np.linalg.eigvalsh(inertia).min() < 1e-12:
        inertia += 0.4 * mass * FALLBACK_RADIUS**2 * np.eye(3)
    return mass, centre, inertia


def _inertial(mass: float, centre: np.ndarray, inertia: np.ndarray) -> Element:
    element = Element("inertial")
    SubElement(element, "mass", value=str(mass))
    SubElement(element, "inertia", {key: str(inertia[index]) for key, index in INERTIA_KEYS.items()})
    return _moved(element, transform(centre.tolist()))


def _moved(element: Element, pose: np.ndarray) -> Element:
    moved = copy.deepcopy(element)
    for origin in moved.findall("origin"):
        moved.remove(origin)
    SubElement(moved, "origin", xyz=" ".join(map(str, pose[:3, 3])), rpy=" ".join(map(str, roll_pitch_yaw(pose))))
    return moved
