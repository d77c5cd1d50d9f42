"""Draws the scene's bodies and goals at given poses."""

# The stubs of Warp know only arrays of floats.
# pyright: reportArgumentType=false

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
import warp as wp
from scipy.spatial.transform import Rotation

from rltask.assets.primitives import primitive
from rltask.declaration.scene import Scene
from rltask.mdp.goals import Goal
from rltask.view.meshes import Body, scene_bodies
from rltask.view.parts import Part
from rltask.view.video import tracer
from rltask.view.video.camera import Camera, Size, Viewpoint

DEVICE = "cpu"
"""Also beside a GPU, whose memory the simulator or a training may need."""
AWAY = (0.0, 0.0, -10 * tracer.FAR, 0.0, 0.0, 0.0, 1.0)
"""Where a body goes whose pose is not finite."""


class Canvas(NamedTuple):
    """Each pixel's colour and distance at its centre, and its final bytes."""

    colors: np.ndarray
    distances: np.ndarray
    pixels: np.ndarray


class Renderer:
    """Its solids are the scene's bodies and then the goals, as in a clip's poses. Threads may share it."""

    def __init__(self, layout: Scene, goals: list[Goal], bodies: list[Body] | None = None) -> None:
        wp.init()
        self.bodies = bodies or scene_bodies(layout)
        static = layout.objects_of_type("static")
        solids = [body.parts for body in self.bodies]
        solids += [[Part.of(primitive(goal.shape, goal.size), (0, 0, 0))] for goal in goals]
        self.kinds = np.array(
            [tracer.STATIC if body.uid in static else tracer.MOVING for body in self.bodies]
            + [tracer.MARK if sorted(goal.axes) == [0, 1] else tracer.GLASS for goal in goals]
        )
        self._meshes: list[wp.Mesh] = []
        self._face_count = 0
        described, bounds = zip(*map(self._solid, solids, self.kinds), strict=True)
        self.boxes = np.array([list(itertools.product(*box.T)) for box in bounds])
        """The corners of each solid's bounding box, in its own frame."""
        parts = list(itertools.chain(*solids))
        self._world = world = tracer.World()
        world.solids = wp.array(list(described), dtype=tracer.Solid, device=DEVICE)
        world.normals = _vectors(np.concatenate([part.normals for part in parts]))
        world.colors = _vectors(np.concatenate([np.tile(part.color, (len(part.faces), 1)) for part in parts]))
        world.bodies = len(self.bodies)
        world.floor = layout.ground.height if layout.ground else -2 * tracer.FAR

    def corners(self, poses: np.ndarray) -> np.ndarray:
        """``(solids, 8, 3)``: each solid's bounding box."""
        poses = _finite(poses)
        return self.boxes @ Rotation.from_quat(poses[:, 3:]).as_matrix().mT + poses[:, None, :3]

    def draw(
        self, poses: np.ndarray, camera: Camera | Viewpoint, size: Size, over: tuple[Canvas, np.ndarray] | None = None
    ) -> Canvas:
        """``over`` is an earlier picture, and a mask of the tiles in which this one may differ from it."""
        shape = size[::-1]
        if over is None:
            blank = Canvas(
                np.zeros((*shape, 3), np.float32), np.zeros(shape, np.float32), np.zeros((*shape, 3), np.uint8)
            )
            over = blank, np.ones([math.ceil(length / tracer.TILE) for length in shape], bool)
        canvas = Canvas(*(layer.copy() for layer in over[0]))
        tiles = wp.array(np.argwhere(over[1]), wp.vec2i, device=DEVICE)
        colors, distances, pixels = (
            wp.array(layer, kind, device=DEVICE, copy=False)
            for layer, kind in zip(canvas, (wp.vec3, wp.float32, wp.uint8), strict=True)
        )
        threads, shared = (
            (len(tiles), tracer.TILE, tracer.TILE),
            [self._world, self._shot(poses, camera, size), tiles, colors],
        )
        wp.launch(tracer.sample_centres, threads, [*shared, distances], device=DEVICE)
        wp.launch(tracer.smooth_edges, threads, [*shared, pixels], device=DEVICE)
        return canvas

    def areas(self, poses: np.ndarray, camera: Camera, size: Size) -> np.ndarray:
        """How many pixels show each solid."""
        shown = wp.empty(size[::-1], wp.int32, DEVICE)
        wp.launch(tracer.identify, size[::-1], [self._world, self._shot(poses, camera, size), shown], device=DEVICE)
        return np.bincount(shown.numpy()[shown.numpy() >= 0], minlength=len(self.kinds))

    def _solid(self, parts: list[Part], kind: int) -> tuple[Any, np.ndarray]:
        """Its description and its bounds. A ray never comes near one without parts, as it has no radius."""
        solid, bounds = tracer.Solid(), np.zeros((2, 3))
        solid.kind, solid.first_face = int(kind), self._face_count
        if parts:
            starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
            vertices = np.concatenate([part.vertices for part in parts])
            faces = np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=False)])
            self._meshes.append(mesh := wp.Mesh(_vectors(vertices), wp.array(faces.ravel(), wp.int32, device=DEVICE)))
            self._face_count += len(faces)
            bounds = np.array([vertices.min(0), vertices.max(0)])
            solid.mesh, solid.radius = mesh.id, np.linalg.norm(vertices - bounds.mean(0), axis=1).max()
        return solid, bounds

    def _shot(self, poses: np.ndarray, camera: Camera | Viewpoint, size: Size) -> Any:
        shot = tracer.Shot()
        poses = _finite(poses)
        shot.positions = _vectors(poses[:, :3])
        shot.rotations = wp.array(Rotation.from_quat(poses[:, 3:]).as_matrix(), wp.mat33, device=DEVICE)
        shot.centres = _vectors(self.corners(poses).mean(1))
        shot.corner, shot.right, shot.down = camera.rays(size)
        shot.eye, shot.focus, shot.sun = camera.eye, camera.focus, camera.sun.axes[2]
        return shot


def _finite(poses: np.ndarray) -> np.ndarray:
    is_finite = (np.abs(poses) < tracer.FAR).all(1) & (np.linalg.norm(poses[:, 3:], axis=1) > 0.5)
    return np.where(is_finite[:, None], poses, AWAY)


def _vectors(values: np.ndarray) -> wp.array:
    return wp.array(values, wp.vec3, device=DEVICE)
