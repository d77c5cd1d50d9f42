"""Gives a model's bodies the shapes that they collide as, and that they are drawn with."""

import copy
import logging
from collections.abc import Collection
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from rltask.assets.bodies import Body
from rltask.assets.colliders import MeshRequest, prepare_colliders
from rltask.assets.meshes import box_points
from rltask.assets.transforms import moved
from rltask.assets.urdf import Placed, numbers
from rltask.errors import UserError

logger = logging.getLogger(__name__)


def check_colliders(bodies: list[Body]) -> None:
    """Raises if a collision mesh cannot be read."""
    prepare_colliders(_request(part) for body in bodies for part in body.shapes("collision") if _is_mesh(part))


def solid_shapes(body: Body) -> list[Placed]:
    """Its colliders, or if it has none, those of its visual shapes that can be read."""
    return body.shapes("collision") or list(filter(_is_readable, body.shapes("visual")))


def surface(body: Body) -> np.ndarray:
    """Points on a body's solid shapes. A round shape counts as its bounding box."""
    clouds = [np.zeros((0, 3))]
    for part in solid_shapes(body):
        shape = part.shape
        if _is_mesh(part):
            (collider,) = prepare_colliders([_request(part)]).values()
            points = collider.points * numbers(shape, "scale", (1, 1, 1))
        else:
            width, length = 2 * numbers(shape, "radius", (0,))[0], numbers(shape, "length", (0,))[0]
            points = box_points(numbers(shape, "size", (width, width, length + width * (shape.tag != "cylinder"))))
        clouds.append(moved(part.pose, points))
    return np.concatenate(clouds)


def replace_colliders(bodies: list[Body], concave: Collection[str], solid: Collection[str]) -> None:
    """Each mesh becomes its convex pieces. See :class:`rltask.assets.model.Model` for the two sets of bodies."""
    shapes = {body.name: solid_shapes(body) if body.name in solid else body.shapes("collision") for body in bodies}
    prepared = prepare_colliders(
        _request(part, name in concave) for name, parts in shapes.items() for part in parts if _is_mesh(part)
    )
    for body in bodies:
        body.parts = [part for part in body.parts if part.element.tag != "collision"]
        for part in shapes[body.name]:
            for piece in prepared[_request(part, body.name in concave)].pieces if _is_mesh(part) else [None]:
                collision = Element("collision")
                SubElement(collision, "geometry").append(shape := copy.deepcopy(part.shape))
                if piece is not None:
                    shape.set("filename", str(piece))
                body.parts.append(Placed(collision, part.pose))


def _is_mesh(part: Placed) -> bool:
    return part.shape.tag == "mesh"


def _request(part: Placed, is_split: bool = False) -> MeshRequest:
    scale = max(map(abs, numbers(part.shape, "scale", (1, 1, 1))))
    return MeshRequest(Path(part.shape.attrib["filename"]), scale if is_split else None)


def _is_readable(part: Placed) -> bool:
    try:
        prepare_colliders([_request(part)] if _is_mesh(part) else [])
    except UserError as error:
        logger.warning("A link without a collider cannot use its visual mesh: %s", error)
        return False
    return True
