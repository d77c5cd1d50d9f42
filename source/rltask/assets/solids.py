"""Simple shapes that stand in for objects, links and handles where a grasp or a free place is worked out."""

from typing import Any, NamedTuple

import numpy as np

from rltask.assets.description import Description
from rltask.assets.transforms import moved, spread_evenly

HANDLE_REACH = 0.03
"""Metres around a frame without a shape of its own, within which its body's surface counts as the handle."""
SLANT = 0.6
"""The tangent of the angle by which an approach leans along a bar, towards the way that the hand points at first."""


def _directions(count: int) -> np.ndarray:
    heights, turns = (spread_evenly(count, 2) * [2, 2 * np.pi] - [1, 0]).T
    radii = np.sqrt(1 - heights**2)
    return np.vstack([np.eye(3), -np.eye(3), np.column_stack([radii * np.cos(turns), radii * np.sin(turns), heights])])


DIRECTIONS = _directions(250)
"""The six axes, and unit vectors that are spread over all other directions."""


def outermost(points: np.ndarray) -> np.ndarray:
    """The few points that span nearly the same convex hull, and exactly the same box."""
    return points[np.unique((points @ DIRECTIONS.T).argmax(0))]


class Solid(NamedTuple):
    """A box, widened by a disc in its x and y and by a ball. That covers boxes, cylinders and spheres exactly."""

    centre: np.ndarray
    half: np.ndarray
    disc: Any = 0.0
    ball: Any = 0.0

    @classmethod
    def around(cls, points: np.ndarray) -> "Solid":
        low, high = points.min(0), points.max(0)
        return cls((low + high) / 2, (high - low) / 2)

    @classmethod
    def enclosing(cls, solids: list["Solid"]) -> "Solid":
        return cls.around(np.array([each.centre + side * each.extents for each in solids for side in (-1, 1)]))

    @property
    def extents(self) -> np.ndarray:
        """The half sizes of its bounding box."""
        return self.half + self.ball + np.array([self.disc, self.disc, 0])


def body_solids(description: Description) -> dict[str, Solid]:
    """In each body's frame. A body without a shape is left out."""
    return {body: Solid.around(points) for body in description.body_names if len(points := description.surface(body))}


def handle_points(description: Description, link: str, offset: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The surface of a handle and that of its whole body, in the handle's frame, which ``offset`` may move."""
    frame = description.links[link]
    to_handle = np.linalg.inv(frame.offset @ (np.eye(4) if offset is None else offset))
    own, body = (
        moved(to_handle, points) for points in (description.link_surface(link), description.surface(frame.body))
    )
    if offset is not None or not len(own):
        own = body[np.linalg.norm(body, axis=1) < HANDLE_REACH]
    return own, body


def handle_approach(handle: Solid, body: np.ndarray, start: np.ndarray, can_tilt: bool, widest: float) -> np.ndarray:
    """The axis of a handle's frame along which the hand comes onto it, having pointed along ``start``."""

    def cost(direction: np.ndarray) -> float:
        axis, points = np.abs(direction).argmax(), body - handle.centre
        ahead, sides = points @ direction, np.delete(handle.half, axis)
        in_line = np.linalg.norm(np.delete(points, axis, 1), axis=1) < HANDLE_REACH
        beyond = ahead[in_line & (np.abs(ahead) > handle.half[axis] + 0.005) & (np.abs(ahead) < 0.15)]
        turn = float(np.arccos(np.clip(direction @ start, -1, 1)))
        is_unfit = (beyond < 0).any() or 2 * sides.min() > 0.8 * widest
        is_end_of_bar = handle.half[axis] > 2 * sides.max()
        faces_panel = (beyond > 0).any()
        return (turn if can_tilt else 20 * turn) + 10 * is_unfit + 2 * is_end_of_bar - 0.3 * faces_panel

    best = min(np.vstack([np.eye(3), -np.eye(3)]), key=cost)
    # A bar is held as well at a slant, which keeps the wrist off its limits.
    bar = np.eye(3)[handle.half.argmax()] * (handle.half.max() > 2 * np.median(handle.half))
    return best + SLANT * bar * (bar @ start) * (can_tilt and abs(bar @ best) < 0.5)
