"""A pinhole camera that looks down at a point."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

ELEVATION = math.radians(30)
HALF_HEIGHT = math.tan(math.radians(16))
"""Half of the picture's height, at a distance of 1."""
FILL = (0.9, 0.8)
"""The share of the picture's width and height that its subject may take. The captions need the rest."""


@dataclass(frozen=True)
class Camera:
    focus: np.ndarray
    azimuth: float
    """The direction from the focus to the eye, around z."""
    distance: float

    @classmethod
    def framing(cls, points: np.ndarray, azimuth: float, aspect: float) -> Self:
        """The nearest camera on this side that has all the points in view."""
        axes = _axes(azimuth)
        local, slopes = points @ axes.T, HALF_HEIGHT * np.array([aspect, 1]) * FILL
        # Each side of the view is a plane that touches the points. Where opposite sides meet, the eye may stand.
        high, low = ((sign * local[:, :2] + slopes * local[:, 2:]).max(0) for sign in (1, -1))
        depth = (local[:, 2].min() + local[:, 2].max()) / 2
        return cls(np.array([*(high - low) / 2, depth]) @ axes, azimuth, ((high + low) / 2 / slopes).max() - depth)

    @property
    def eye(self) -> np.ndarray:
        return self.focus + self.distance * _axes(self.azimuth)[2]

    @property
    def sun(self) -> np.ndarray:
        """Towards the light: high and to the left, so that a shadow shows how far up a thing is."""
        return _unit(self.azimuth - math.radians(55), math.radians(58))

    def rays(self, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The direction through the top left corner, and what a pixel to the right and a pixel down add to it."""
        (right, up, back), (width, height) = _axes(self.azimuth), size
        pixel = 2 * HALF_HEIGHT / height
        return pixel * (height * up - width * right) / 2 - back, pixel * right, -pixel * up


def _axes(azimuth: float) -> np.ndarray:
    """Right, up and back, one on each line."""
    right, back = _unit(azimuth + math.pi / 2, 0), _unit(azimuth, ELEVATION)
    return np.array([right, np.cross(back, right), back])


def _unit(azimuth: float, elevation: float) -> np.ndarray:
    level = math.cos(elevation)
    return np.array([level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)])
