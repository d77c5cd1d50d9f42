"""Reads a mesh file. ``trimesh`` imports ``scipy``, which must wait until Kit has started."""

import functools
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from rltask.assets.transforms import spread_evenly, transform
from rltask.errors import UserError

MESH_SUFFIXES = (".stl", ".obj", ".ply", ".glb", ".dae")
MAX_MESH_BYTES = 50_000_000
"""About a million triangles in a binary STL file."""
SURFACE_POINTS = 1000
TO_Z_UP = {
    "Y_UP": transform(rpy=(np.pi / 2, 0, 0)),
    "X_UP": transform(rpy=(np.pi / 2, 0, 0)) @ transform(rpy=(0, 0, np.pi / 2)),
}


def refuse_lfs_pointer(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(24) == b"version https://git-lfs.":
            raise UserError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull` in its repository.")


def check_mesh_file(path: Path) -> None:
    """Refuse what can be seen without reading the whole file."""
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise UserError(f"the mesh {path} is not one of {', '.join(MESH_SUFFIXES)}. Convert it.")
    if (size := path.stat().st_size) > MAX_MESH_BYTES:
        limit = f"{MAX_MESH_BYTES / 1e6:g} MB"
        raise UserError(f"{path} has {size / 1e6:.0f} MB, and the limit for a mesh is {limit}. Simplify it.")
    refuse_lfs_pointer(path)


def read_parts(path: Path, is_link: bool) -> list[Any]:
    """Each object in the file as one of trimesh's meshes, in metres and with z up.

    A link's COLLADA file is not turned, since ROS ignores its up axis and URDFs are written to suit that.
    """
    import trimesh

    suffix = path.suffix.lower()
    try:
        options: dict[str, Any] = {"split_objects": True, "skip_materials": True} if suffix == ".obj" else {}
        scene: Any = trimesh.load_scene(path, **options)
        parts = [part for part in scene.dump() if len(getattr(part, "faces", ()))]
        up_axis = "Y_UP" if suffix == ".glb" else None
        if suffix == ".dae" and not is_link:
            up_axis = (ElementTree.parse(path).findtext("{*}asset/{*}up_axis") or "").strip()
        for part in parts:
            if part.units:
                part.convert_units("meters")
            part.apply_transform(TO_Z_UP.get(up_axis or "", transform()))
    except Exception as error:
        raise UserError(f"{path} cannot be read as a mesh: {error}") from error
    if not parts:
        raise UserError(f"{path} has no triangles.")
    return parts


def read_mesh(path: str, physics_version: int, scale: Any = 1.0, is_centred: bool = False) -> Any:
    """A rigid object's file as one of trimesh's meshes. Version 1 takes its numbers as they stand."""
    mesh = _read_mesh(path, physics_version, Path(path).stat().st_mtime_ns).copy().apply_scale(scale)
    return mesh.apply_translation(-mesh.bounds.mean(0)) if is_centred else mesh


@functools.lru_cache(maxsize=256)
def _read_mesh(path: str, physics_version: int, _modified: int) -> Any:
    import trimesh

    parts = read_parts(Path(path), is_link=False)
    return trimesh.load_mesh(path) if physics_version == 1 else joined(parts)


def joined(parts: list[Any]) -> Any:
    """One mesh without colours, in which vertices that coincide are merged."""
    import trimesh

    return trimesh.Trimesh(*trimesh.util.append_faces([p.vertices for p in parts], [p.faces for p in parts]))


def is_nearly_convex(mesh: Any, hollow: float = 0.03) -> bool:
    """Whether it fills all but this share of its hull. A flat mesh has no hull, and counts as convex."""
    is_flat = np.linalg.matrix_rank(mesh.vertices - mesh.vertices[0], tol=1e-6) < 3
    return bool(is_flat or abs(abs(mesh.volume) / mesh.convex_hull.volume - 1) < hollow)


def surface_points(triangles: np.ndarray, count: int = SURFACE_POINTS) -> np.ndarray:
    """Points that are spread evenly over ``(n, 3, 3)`` triangles."""
    edges = triangles[:, 1:] - triangles[:, :1]
    areas, spread = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1).cumsum(), spread_evenly(count, 3)
    chosen, weights = np.searchsorted(areas, spread[:, 0] * areas[-1]), spread[:, 1:]
    weights = np.where(weights.sum(1, keepdims=True) > 1, 1 - weights, weights)
    return triangles[chosen, 0] + (weights[:, :, None] * edges[chosen]).sum(1)


def box_points(size: Any) -> np.ndarray:
    """A grid of points on the faces of a box around the origin."""
    grid = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 13)] * 3), axis=-1).reshape(-1, 3)
    return grid[np.abs(grid).max(1) > 0.49] * size
