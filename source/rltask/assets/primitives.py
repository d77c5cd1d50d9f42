"""Boxes, spheres and cylinders: their measures, and their triangles."""

import math
from typing import Any

import numpy as np

SECTIONS = 48
FILLED = {"box": 1.0, "sphere": math.pi / 6, "cylinder": math.pi / 4}
"""The share of its bounding box that each fills."""
SPREAD = {"box": (1 / 12,) * 3, "sphere": (1 / 20,) * 3, "cylinder": (1 / 16, 1 / 16, 1 / 12)}
"""The mean square distance from the centre along each axis, for extents of 1."""


def primitive(kind: str, size: Any) -> Any:
    """One of trimesh's meshes: a ``box``, a ``sphere`` or a ``cylinder`` along z, with these full extents."""
    import trimesh

    if kind == "box":
        return trimesh.creation.box(size)
    if kind == "sphere":
        return trimesh.creation.icosphere(3, size[0] / 2)
    return trimesh.creation.cylinder(size[0] / 2, size[2], SECTIONS).smooth_shaded


def volume(kind: str, size: Any) -> float:
    return FILLED[kind] * math.prod(size)


def centre_and_inertia(parts: list[tuple[str, Any, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Of primitives of one density, each with its size and 4x4 pose. The inertia is for a mass of 1."""
    shares = np.array([volume(kind, size) for kind, size, _ in parts])
    shares /= shares.sum()
    centre, spread = shares @ [pose[:3, 3] for *_, pose in parts], np.zeros((3, 3))
    for share, (kind, size, pose) in zip(shares, parts, strict=True):
        axes, arm = pose[:3, :3], pose[:3, 3] - centre
        spread += share * (axes * np.square(size) * SPREAD[kind] @ axes.T + np.outer(arm, arm))
    return centre, np.trace(spread) * np.eye(3) - spread
