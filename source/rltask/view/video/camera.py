"""A pinhole camera that looks down at a point."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

HALF_HEIGHT = math.tan(math.radians(16))
"""Half of the picture's height, at a distance of 1."""
FILL = (0.88, 0.82)
"""The share of the picture's width and height that its subject may take. The captions need the rest."""

Size = tuple[int, int]
"""Width and height."""


class Side(NamedTuple):
    """The direction from which something is seen or lit, in degrees: around z from x, and above the horizon."""

    azimuth: float
    elevation: float

    @property
    def axes(self) -> np.ndarray:
        """Right, up and back, one on each line."""
        around, above = np.radians(self)
        right = np.array([-np.sin(around), np.cos(around), 0])
        back = np.array([np.cos(above) * np.cos(around), np.cos(above) * np.sin(around), np.sin(above)])
        return np.array([right, np.cross(back, right), back])


@dataclass(frozen=True)
class Camera:
    focus: np.ndarray
    side: Side
    distance: float

    @classmethod
    def framing(cls, points: np.ndarray, side: Side, aspect: float) -> Self:
        """The nearest camera on this side that has all the points in view."""
        local, slopes = points @ side.axes.T, HALF_HEIGHT * np.array([aspect, 1]) * FILL
        # Each edge of the view is a plane that touches the points. Where opposite ones meet, the eye may stand.
        high, low = ((sign * local[:, :2] + slopes * local[:, 2:]).max(0) for sign in (1, -1))
        depth = (local[:, 2].min() + local[:, 2].max()) / 2
        return cls(np.array([*(high - low) / 2, depth]) @ side.axes, side, ((high + low) / 2 / slopes).max() - depth)

    def towards(self, other: "Camera", share: float) -> "Camera":
        """Between two cameras on one side. It sees whatever both see."""
        distance = self.distance + share * (other.distance - self.distance)
        return Camera(self.focus + share * (other.focus - self.focus), self.side, distance)

    @property
    def eye(self) -> np.ndarray:
        return self.focus + self.distance * self.side.axes[2]

    @property
    def sun(self) -> Side:
        """High and to the left, so that a shadow shows how far up a thing is."""
        return Side(self.side.azimuth - 55, 58)

    def rays(self, size: Size) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The direction through the top left corner, and what a pixel to the right and a pixel down add to it."""
        (right, up, back), (width, height) = self.side.axes, size
        pixel = 2 * HALF_HEIGHT / height
        return pixel * (height * up - width * right) / 2 - back, pixel * right, -pixel * up

    def project(self, points: np.ndarray, size: Size) -> tuple[np.ndarray, np.ndarray]:
        """Their pixels, and how far in front of the eye they are."""
        local = (points - self.eye) @ np.linalg.inv(self.rays(size))
        return local[..., 1:] / local[..., :1], local[..., 0]

    def points_at(self, pixels: np.ndarray, distances: np.ndarray, size: Size) -> np.ndarray:
        corner, right, down = self.rays(size)
        directions = corner + pixels @ np.array([right, down])
        return self.eye + directions * (distances / np.linalg.norm(directions, axis=-1))[..., None]

    def seen_from_sun(self, points: np.ndarray) -> np.ndarray:
        """A point and its shadow get the same two numbers."""
        return points @ self.sun.axes[:2].T


class Viewpoint(NamedTuple):
    """A camera at a given 4x4 pose, with OpenCV's axes. ``half_height`` is that of its picture at a distance of 1."""

    pose: np.ndarray
    half_height: float

    @property
    def eye(self) -> np.ndarray:
        return self.pose[:3, 3]

    @property
    def focus(self) -> np.ndarray:
        return self.eye + self.pose[:3, 2]

    @property
    def sun(self) -> Side:
        return Side(-55, 58)

    def rays(self, size: Size) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (right, down, forward), (width, height) = self.pose[:3, :3].T, size
        pixel = 2 * self.half_height / height
        return forward - pixel * (width * right + height * down) / 2, pixel * right, pixel * down
