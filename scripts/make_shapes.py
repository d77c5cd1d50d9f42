"""Writes the meshes of RLTask-PickAny-v1: ``python scripts/make_shapes.py config/assets/shapes``.

Each family has its proportions drawn four times. Ten of the families are concave.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import trimesh
from shapely import Point, Polygon, box

from rltask.assets.transforms import spread_evenly

SIZES = 4


def star(points: int, outer: float, inner: float) -> Polygon:
    angles, radii = np.arange(2 * points) * np.pi / points, np.tile([outer, inner], points)
    return Polygon(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]))


def bars(*corners: tuple[float, float, float, float]) -> Any:
    return shapely.union_all([box(*each) for each in corners]).simplify(0)


# Outlines seen from above, from a length, a width and the thickness of a limb.
OUTLINES: dict[str, Callable[[float, float, float], Any]] = {
    "ell": lambda a, b, t: bars((0, 0, a, t), (0, 0, t, b)),
    "tee": lambda a, b, t: bars((-a / 2, 0, a / 2, t), (-t / 2, 0, t / 2, b)),
    "cross": lambda a, b, t: bars((-a / 2, -t / 2, a / 2, t / 2), (-t / 2, -b / 2, t / 2, b / 2)),
    "fork": lambda a, b, t: bars((0, 0, a, t), (0, 0, t, b), (a - t, 0, a, b)),
    "step": lambda a, b, t: bars((0, 0, a / 2 + t / 2, t), (a / 2 - t / 2, 0, a / 2 + t / 2, b), (a / 2, b - t, a, b)),
    "dumbbell": lambda a, b, t: shapely.union_all(
        [box(0, -t / 2, a, t / 2), *(Point(x, 0).buffer(b / 3, 4) for x in (0, a))]
    ),
    "ring": lambda a, b, t: Point(0, 0).buffer(b / 2.6, 6).difference(Point(0, 0).buffer(b / 2.6 - t / 2, 6)),
    "star": lambda a, b, t: star(6, b / 2, b / 3),
    "brick": lambda a, b, t: box(0, 0, a, b / 2),
    "hexagon": lambda a, b, t: star(3, b / 2.5, b / 2.5),
}
# Profiles as (radius, height), from a radius and a height.
PROFILES: dict[str, Callable[[float, float], list[tuple[float, float]]]] = {
    "cup": lambda r, h: [(0, 0), (0.9 * r, 0), (r, h), (r - 0.005, h), (0.9 * r - 0.005, 0.006), (0, 0.006)],
    "spool": lambda r, h: [(0, 0), (r, 0), (r, h / 4), (r / 2, h / 3), (r / 2, h / 1.5), (r, 0.75 * h), (r, h), (0, h)],
    "barrel": lambda r, h: [(0, 0), (0.75 * r, 0), (r, h / 3), (r, h / 1.5), (0.75 * r, h), (0, h)],
}


def extruded(outline: Any, height: float) -> Any:
    corners = np.array([each.exterior.coords[:3] for each in shapely.constrained_delaunay_triangles(outline).geoms])
    vertices, faces = np.unique(corners.reshape(-1, 2), axis=0, return_inverse=True)
    flat = trimesh.Trimesh(np.pad(vertices, ((0, 0), (0, 1))), faces.reshape(-1, 3))
    upward = np.where(flat.face_normals[:, 2:] > 0, flat.faces, flat.faces[:, ::-1])
    return trimesh.creation.extrude_triangulation(vertices, upward, height)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shares = iter(spread_evenly(SIZES * (len(OUTLINES) + len(PROFILES)), 4))
    for name in (*OUTLINES, *PROFILES):
        for number in range(SIZES):
            length, width, limb, height = [0.07, 0.05, 0.016, 0.025] + next(shares) * [0.05, 0.035, 0.012, 0.025]
            if name in OUTLINES:
                mesh = extruded(OUTLINES[name](length, width, limb), height)
            else:
                mesh = trimesh.creation.revolve(np.array(PROFILES[name](width / 2.7, 1.4 * height)), sections=16)
            mesh.export(folder / f"{name}_{number}.obj", digits=5, header=None)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
