"""Finds where two fingers can hold a shape that is no simple solid."""

import itertools
from typing import Any

import numpy as np

from rltask.assets.cache import cache_folder, fill_once
from rltask.assets.gripper import Jaws
from rltask.assets.meshes import surface_points

PLANNING = b"1"
"""Part of the cache's key. Raise it when the same shape would give other grasps."""
POINTS, ANGLES, KEPT = 4000, 12, 4
"""Points on the surface, closing directions in half a turn, and the grasps kept for each approach."""
SHIFTS = (0.0, -0.008, 0.008, -0.016, 0.016, -0.028, 0.028, -0.045, 0.045)
"""Metres to the side of the centre of mass at which a grasp is tried."""
PAD, CONTACT = 0.009, 0.001
"""Half the width of a finger, and the metres within which a point touches it."""
GAP = 0.035
"""Metres between two portions of a shape into which an open finger fits."""
SPARE = 0.012
"""Metres by which the fingers should open wider than the shape."""
WIDTH_COST, LEVER_COST, SLANT_COST, POINT_COST, MISFIT_COST = 30.0, 80.0, 300.0, 1.5, 50.0
"""In radians of turning: each metre of width, from the centre of mass, and of a contact off the finger's middle; a
contact that is a mere point; and no fit."""


def planned_grasps(mesh: Any, jaws: Jaws) -> np.ndarray:
    """One line for each grasp, in the mesh's frame: centre, closing direction, approach, width and cost."""
    key = [PLANNING, np.array(mesh.triangles).tobytes(), repr((jaws.gaps[-1], jaws.tip, jaws.depth)).encode()]
    return np.load(fill_once(cache_folder(key), lambda out: np.save(out / "grasps", _plan(mesh, jaws))) / "grasps.npy")


def _plan(mesh: Any, jaws: Jaws) -> np.ndarray:
    points = np.vstack([surface_points(mesh.triangles, POINTS), mesh.vertices[:: len(mesh.vertices) // POINTS + 1]])
    mass_centre, grasps = mesh.center_mass if mesh.volume > 1e-9 else mesh.centroid, []
    for approach in np.vstack([np.eye(3), -np.eye(3)]):
        depths = points @ approach
        reached = min(np.ptp(depths) / 2, jaws.depth) + jaws.tip
        near, found = points[depths <= depths.min() + reached] - mass_centre, []
        first, second = np.roll(approach, 1), np.roll(approach, 2)
        for angle in np.arange(ANGLES) * np.pi / ANGLES:
            closing = first * np.cos(angle) + second * np.sin(angle)
            side = np.cross(approach, closing)
            along, across = near @ closing, near @ side
            order = along.argsort()
            options = [
                (cost + LEVER_COST * np.hypot(middle, shift), mass_centre + closing * middle + side * shift, width)
                for shift in SHIFTS
                for cost, middle, width in _spans(along[order], across[order] - shift, jaws.gaps[-1])
            ]
            if options:
                cost, centre, width = min(options, key=lambda option: option[0])
                found.append([*centre, *closing, *approach, width, cost])
        grasps += sorted(found, key=lambda grasp: grasp[-1])[:KEPT]
    return np.array(grasps)


def _spans(along: np.ndarray, across: np.ndarray, widest: float) -> list[tuple[float, float, float]]:
    """The cost, the middle and the width of each portion between the fingers. The points are sorted by ``along``."""
    between = np.abs(across) < PAD
    along, across, spans = along[between], across[between], []
    ends = [0, *np.flatnonzero(np.diff(along) > GAP) + 1, len(along)]
    for own in (slice(start, end) for start, end in itertools.pairwise(ends) if end - start > 2):
        low, high = along[own][[0, -1]]
        contacts = [across[own][np.abs(along[own] - face) < CONTACT] for face in (low, high)]
        cost = sum(
            SLANT_COST * max(each.min(), -each.max(), 0) + POINT_COST * (1 - np.ptp(each) / (2 * PAD))
            for each in contacts
        )
        spans.append(
            (
                cost + WIDTH_COST * (high - low) + MISFIT_COST * (high - low > widest - SPARE),
                (low + high) / 2,
                high - low,
            )
        )
    return spans
