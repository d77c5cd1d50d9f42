"""Draws what stands still in a clip once, and after that only where something else may be seen or cast a shadow."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from rltask.view.video import tracer
from rltask.view.video.camera import Camera
from rltask.view.video.renderer import AWAY, Renderer

STILL = 1e-5
DIRECTIONS = np.array([[1, 0, 1, 1], [0, 1, 1, -1]], np.float32)
"""Outlines in a plane are compared along its axes and diagonals."""


class Backdrop:
    def __init__(self, renderer: Renderer, camera: Camera, size: tuple[int, int], poses: np.ndarray) -> None:
        """``poses`` has a line for each step of the clip."""
        self._renderer, self._camera, self._size = renderer, camera, size
        self._moves = ~(np.abs(poses - poses[0]) < STILL).all((0, 2))
        self._canvas = renderer.draw(np.where(self._moves[:, None], AWAY, poses[0]), camera, size)
        pixels = np.stack(np.meshgrid(*(np.arange(length, dtype=np.float32) + 0.5 for length in size)), axis=2)
        points = camera.points_at(pixels, self._canvas.distances, size)
        self._on_screen, self._in_sunlight = _tile_bounds(pixels), _tile_bounds(camera.seen_from_sun(points))

    def picture(self, poses: np.ndarray) -> np.ndarray:
        """``(height, width, 3)`` bytes."""
        corners = self._renderer.corners(poses)[self._moves]
        pixels, depths = self._camera.project(corners, self._size)
        tiles = _overlap(self._on_screen, pixels) | _overlap(self._in_sunlight, self._camera.seen_from_sun(corners))
        # Neither a mark nor what reaches behind the camera has such an outline.
        tiles |= (depths <= 0).any() or (self._renderer.kinds[self._moves] == tracer.MARK).any()
        return self._renderer.draw(poses, self._camera, self._size, (self._canvas, tiles)).pixels


def _tile_bounds(plane: np.ndarray) -> list[np.ndarray]:
    """The lowest and highest values of each tile and the pixels around it, whose surfaces its extra rays can meet."""
    bounds = []
    for extreme, pick in ((minimum_filter1d, np.minimum), (maximum_filter1d, np.maximum)):
        values = plane.astype(np.float32) @ DIRECTIONS
        for axis in (0, 1):
            values = pick.reduceat(extreme(values, 3, axis), np.arange(0, values.shape[axis], tracer.TILE), axis)
        bounds.append(values[:, :, None])
    return bounds


def _overlap(tiles: list[np.ndarray], corners: np.ndarray) -> np.ndarray:
    outlines = corners @ DIRECTIONS
    return ((tiles[0] <= outlines.max(1)) & (tiles[1] >= outlines.min(1))).all(3).any(2)
