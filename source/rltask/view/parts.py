"""Coloured triangles, and the simple shapes made of them."""

from dataclasses import dataclass

import numpy as np
import trimesh

Color = tuple[float, float, float]
"""sRGB, from 0 to 1."""
SMOOTH_COSINE = 0.85
"""Without normals of its own, a surface is drawn smooth where it bends less than this."""


@dataclass(frozen=True)
class Part:
    """Triangles of one colour, in their body's frame."""

    vertices: np.ndarray
    faces: np.ndarray
    normals: np.ndarray
    """``(faces, 3, 3)``: one for each corner."""
    color: Color

    @classmethod
    def of(cls, mesh: trimesh.Trimesh, color: Color) -> "Part":
        flat, smooth = mesh.face_normals[:, None], mesh.vertex_normals[mesh.faces]
        is_smooth = (flat * smooth).sum(2, keepdims=True) > SMOOTH_COSINE
        return cls(np.asarray(mesh.vertices), np.asarray(mesh.faces), np.where(is_smooth, smooth, flat), color)
