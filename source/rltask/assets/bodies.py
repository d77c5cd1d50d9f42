"""Turns a URDF tree into the bodies that are simulated: fixed links merge into their parent."""

import copy
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from rltask.assets.description import Description, Inertial, Joint, Link, Mimic
from rltask.assets.transforms import roll_pitch_yaw, transform
from rltask.assets.urdf import INERTIA_KEYS, Placed, UrdfLink, numbers
from rltask.errors import UserError, suggest

FALLBACK_MASS = 0.1
"""Kilograms for a moving link that states no mass."""
FALLBACK_RADIUS = 0.05
"""A link that states no inertia gets that of a solid ball with this radius."""
DYNAMICS_KEYS = ("damping", "friction", "armature")
"""URDF has no armature. The URDF that is made of an MJCF file carries it here."""


@dataclass
class Body:
    """Links that move as one, with the joint above them and its pose in the parent body."""

    name: str
    joint: Element | None = None
    parent: str = ""
    pose: np.ndarray = field(default_factory=transform)
    parts: list[Placed] = field(default_factory=list)
    frames: dict[str, np.ndarray] = field(default_factory=dict)

    def shapes(self, tag: str) -> list[Placed]:
        """Its ``collision`` or its ``visual`` elements."""
        return [part for part in self.parts if part.element.tag == tag]


def merge_fixed_links(root: UrdfLink) -> list[Body]:
    """Bodies from base to tip."""
    bodies = [Body(root.name)]

    def add(link: UrdfLink, body: Body, pose: np.ndarray) -> None:
        if not link.is_fixed:
            body, pose = Body(link.name, link.joint, body.name, pose), transform()
            bodies.append(body)
        body.frames[link.name] = pose
        body.parts += [Placed(part.element, pose @ part.pose, link.name) for part in link.parts]
        for child in link.children:
            add(child, body, pose @ child.pose)

    add(root, bodies[0], transform())
    return bodies


def describe(bodies: list[Body], surface: Callable[[Body], np.ndarray]) -> Description:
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
        # The converter nests each link in its parent.
        paths[body.name] = f"{paths.get(body.parent, 'Geometry')}/{body.name}"
    by_name = {body.name: body for body in bodies}

    def link_surface(link: str) -> np.ndarray:
        body = by_name[links[link].body]
        return surface(replace(body, parts=[part for part in body.parts if part.link == link]))

    inertials = {body.name: _mass_properties(body) for body in bodies}
    return Description(
        joints, links, paths, inertials, functools.cache(lambda name: surface(by_name[name])), link_surface
    )


def let_followers_follow(bodies: list[Body]) -> None:
    """Tie each mimic joint to the first leader of its chain, and widen limits that would keep it from following."""
    joints = {body.joint.attrib["name"]: body.joint for body in bodies if body.joint is not None}
    for name, follower in joints.items():
        leader, multiplier, offset, chain = follower, 1.0, 0.0, [name]
        while (mimic := _mimic(leader)) and mimic.leader in joints:
            if mimic.leader in chain:
                raise UserError(f"the joints {', '.join(chain)} mimic each other in a circle.")
            leader, offset = joints[mimic.leader], offset + multiplier * mimic.offset
            multiplier, chain = multiplier * mimic.multiplier, [*chain, mimic.leader]
        if leader is follower or mimic:
            continue
        follower.findall("mimic")[0].attrib = {"joint": chain[-1], "multiplier": str(multiplier), "offset": str(offset)}
        if math.isinf(_limits(leader)[1]) and follower.get("type") == "revolute":
            follower.set("type", "continuous")
        elif math.isfinite(_limits(leader)[1]) and follower.get("type") != "continuous":
            ends = [*_limits(follower), *(multiplier * end + offset for end in _limits(leader))]
            limit = next(follower.iter("limit"), None)
            limit = SubElement(follower, "limit") if limit is None else limit
            limit.attrib |= {"lower": str(min(ends)), "upper": str(max(ends))}


def to_urdf(bodies: list[Body], visuals: bool) -> Element:
    """A URDF with one link per body, each with a positive mass and inertia."""
    robot = Element("robot", name="model")
    for body in bodies:
        link = SubElement(robot, "link", name=body.name)
        link.append(_inertial(_mass_properties(body)))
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
    name, (lower, upper) = element.attrib["name"], _limits(element)
    if lower >= upper:
        raise UserError(
            f"joint '{name}' has limits [{lower}, {upper}]. Give it a range, or make it fixed or continuous."
        )
    # Exporters write 0 for a velocity or effort that they do not know.
    velocity, effort = (abs(numbers(element.find("limit"), key, (0,))[0]) or math.inf for key in ("velocity", "effort"))
    dynamics = {key: abs(numbers(element.find("dynamics"), key, (0,))[0]) for key in DYNAMICS_KEYS}
    axis = np.array(numbers(element.find("axis"), "xyz", (1, 0, 0)))
    kind = "prismatic" if element.get("type") == "prismatic" else "revolute"
    return Joint(
        *(name, kind, body.parent, body.name, lower, upper, velocity, effort, _mimic(element)),
        pose=body.pose,
        axis=axis / np.linalg.norm(axis),
        anchor=np.zeros(3),
        damping=dynamics["damping"],
        friction=dynamics["friction"],
        armature=dynamics["armature"],
    )


def _limits(joint: Element) -> tuple[float, float]:
    if joint.get("type") == "continuous":
        return -math.inf, math.inf
    return numbers(joint.find("limit"), "lower", (0,))[0], numbers(joint.find("limit"), "upper", (0,))[0]


def _mimic(joint: Element) -> Mimic | None:
    if (mimic := joint.find("mimic")) is None:
        return None
    return Mimic(mimic.attrib["joint"], numbers(mimic, "multiplier", (1,))[0], numbers(mimic, "offset", (0,))[0])


def _mass_properties(body: Body) -> Inertial:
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
    return Inertial(mass, centre, inertia)


def _inertial(inertial: Inertial) -> Element:
    element = Element("inertial")
    SubElement(element, "mass", value=str(inertial.mass))
    SubElement(element, "inertia", {key: str(inertial.inertia[index]) for key, index in INERTIA_KEYS.items()})
    return _moved(element, transform(inertial.centre))


def _moved(element: Element, pose: np.ndarray) -> Element:
    moved = copy.deepcopy(element)
    for origin in moved.findall("origin"):
        moved.remove(origin)
    SubElement(moved, "origin", xyz=" ".join(map(str, pose[:3, 3])), rpy=" ".join(map(str, roll_pitch_yaw(pose))))
    return moved
