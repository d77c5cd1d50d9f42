"""An articulated object that is made of primitives in the task file. It stands for a URDF file in the cache."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from rltask.assets import primitives
from rltask.assets.cache import cache_folder, fill_once
from rltask.assets.urdf import INERTIA_KEYS
from rltask.declaration.attributes import DEFAULT_DENSITY, Mass
from rltask.declaration.fields import Color, Direction, Model, NonNegative, Range, Vector3, fail_at
from rltask.declaration.shapes import Parts
from rltask.errors import suggest

MAX_LINKS = 64


def _plain(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError(f"{name!r} cannot name a link. Use the letters a to z, digits and _, and begin with a letter.")
    return name


class LinkJoint(Model):
    """It is named ``LINK_joint``. Its axis is in the link's frame, and passes through the link's origin."""

    joint_type: Literal["hinge", "slider"]
    axis: Direction
    limits: Range | None = None
    damping: NonNegative = 0.0
    friction: NonNegative = 0.0

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.limits is None and self.joint_type == "slider":
            raise ValueError("a slider needs `limits`, in metres.")
        if self.limits and self.limits[0] == self.limits[1]:
            raise ValueError("these limits leave no travel. For a fixed link, remove `joint`.")
        if self.limits and self.joint_type == "hinge" and max(map(abs, self.limits)) > math.tau + 1e-3:
            raise ValueError("a hinge's limits are in radians, within one turn. Leave them out for an endless one.")
        return self


class ObjectLink(Mass):
    """``pos`` and ``rot`` place it in its parent, which by default is the first link."""

    parts: Parts
    parent: str | None = None
    pos: Vector3 = [0.0, 0.0, 0.0]
    rot: Vector3 = [0.0, 0.0, 0.0]
    joint: LinkJoint | None = None
    color: Color = [0.72, 0.62, 0.48]


def _check_tree(links: dict[str, ObjectLink]) -> dict[str, ObjectLink]:
    (root, first), names = next(iter(links.items())), list(links)
    if first.parent or first.joint or any(first.pos + first.rot):
        fail_at([((root,), "the first link is the base, which `init_pos` places. It has no parent, joint or pose.")])
    for index, (name, link) in enumerate(links.items()):
        if link.parent not in (None, *names[:index]):
            fail_at([((name, "parent"), f"expected a link above this one. {suggest(link.parent, names[:index])}")])
    if not any(link.joint for link in links.values()):
        raise ValueError("no link has a `joint`. Add one, or make this a rigid object with `shape_type: Compound`.")
    return links


Links = Annotated[
    dict[Annotated[str, AfterValidator(_plain)], ObjectLink],
    Field(min_length=1, max_length=MAX_LINKS),
    AfterValidator(_check_tree),
]


def urdf_file(links: dict[str, ObjectLink]) -> Path:
    robot, root = Element("robot", name="model"), next(iter(links))
    for name, link in links.items():
        _add_link(robot, name, link)
        if name != root:
            _add_joint(robot, name, link.parent or root, link)
    content = tostring(robot)
    return fill_once(cache_folder([content]), lambda out: (out / "links.urdf").write_bytes(content)) / "links.urdf"


def _add(parent: Element, tag: str, **values: Any) -> Element:
    return SubElement(parent, tag, {key: " ".join(map(str, np.ravel(value))) for key, value in values.items()})


def _add_link(robot: Element, name: str, link: ObjectLink) -> None:
    element, volume = _add(robot, "link", name=name), sum(primitives.volume(*part.primitive) for part in link.parts)
    mass = link.mass or volume * (link.density or DEFAULT_DENSITY)
    centre, inertia = primitives.centre_and_inertia([(*part.primitive, part.pose) for part in link.parts])
    _add(inertial := _add(element, "inertial"), "origin", xyz=centre)
    _add(inertial, "mass", value=mass)
    _add(inertial, "inertia", **{key: mass * inertia[place] for key, place in INERTIA_KEYS.items()})
    for part in link.parts:
        sizes = {"size": part.size, "radius": part.radius, "length": part.height}
        for tag in ("collision", "visual"):
            _add(holder := _add(element, tag), "origin", xyz=part.pos, rpy=np.radians(part.rot))
            _add(_add(holder, "geometry"), part.primitive[0], **{key: size for key, size in sizes.items() if size})
        _add(_add(element[-1], "material", name=f"{name}_color"), "color", rgba=[*link.color, 1])


def _add_joint(robot: Element, name: str, parent: str, link: ObjectLink) -> None:
    joint, kind = link.joint, "fixed"
    if joint is not None:
        kind = "prismatic" if joint.joint_type == "slider" else "revolute" if joint.limits else "continuous"
    element = _add(robot, "joint", name=f"{name}_joint", type=kind)
    _add(element, "parent", link=parent)
    _add(element, "child", link=name)
    _add(element, "origin", xyz=link.pos, rpy=np.radians(link.rot))
    if joint is not None:
        _add(element, "axis", xyz=np.divide(joint.axis, np.linalg.norm(joint.axis)))
        _add(element, "dynamics", damping=joint.damping, friction=joint.friction)
        if joint.limits:
            _add(element, "limit", lower=joint.limits[0], upper=joint.limits[1])
