"""Turns mesh files into plain STL files in metres, which the USD converter reads right, and keeps them in the cache."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rltask.assets.cache import cache_folder, fill_once
from rltask.assets.child import in_child
from rltask.assets.meshes import check_mesh_file, is_nearly_convex, joined, read_parts, surface_points
from rltask.errors import UserError

PREPARATION = b"2"
"""Part of the cache's key. Raise it when the same file would give other pieces, or be refused."""
MAX_PIECES = 24
TOLERANCE = 0.002
"""Metres by which a convex piece may stand off the mesh, or a hundredth of the mesh's size if that is more."""
MOST_HOLLOW = 0.12
"""A link's mesh that leaves less than this share of its hull empty, as a motor or a flange does, is not split."""


class MeshRequest(NamedTuple):
    file: Path
    split_at_scale: float | None = None
    """If given, a concave mesh is split into convex pieces. The tolerance holds for the mesh at this scale."""


class Collider(NamedTuple):
    folder: Path

    @property
    def pieces(self) -> list[Path]:
        """Each of these collides as its convex hull."""
        return sorted(self.folder.glob("piece_*.stl"))

    @property
    def points(self) -> np.ndarray:
        return np.load(self.folder / "points.npy")

    @property
    def volume(self) -> float:
        return float(np.load(self.folder / "volume.npy"))


def prepare_colliders(requests: Iterable[MeshRequest]) -> dict[MeshRequest, Collider]:
    """Raises for a file that cannot be read. All that the cache lacks are read in one child process."""
    folders = {}
    for request in dict.fromkeys(requests):
        check_mesh_file(request.file)
        settings = f"{request.file.suffix.lower()} {request.split_at_scale}".encode()
        folders[request] = cache_folder([PREPARATION, settings, request.file.read_bytes()])
    if missing := {request: folder for request, folder in folders.items() if not folder.is_dir()}:
        in_child(_prepare_all, missing)
    return {request: Collider(folder) for request, folder in folders.items()}


def _prepare_all(folders: dict[MeshRequest, Path]) -> None:
    for request, folder in folders.items():
        fill_once(folder, lambda out, request=request: _prepare(request, out))


def _prepare(request: MeshRequest, folder: Path) -> None:
    parts = [joined([part]) for part in read_parts(request.file, is_link=True)]
    whole = joined(parts)
    if not len(whole.faces) or not whole.area > 0:
        raise UserError(f"{request.file} has no triangles of finite size.")
    # A file of several convex objects has been split already.
    is_split = len(parts) > 1 and all(part.is_watertight and is_nearly_convex(part) for part in parts)
    pieces = parts if is_split else [whole]
    if request.split_at_scale and not is_split and not is_nearly_convex(whole, MOST_HOLLOW):
        pieces = _convex_pieces(whole, request.split_at_scale)
    for index, piece in enumerate(pieces):
        piece.export(folder / f"piece_{index:03}.stl")
    np.save(folder / "points.npy", surface_points(whole.triangles))
    np.save(folder / "volume.npy", abs(whole.volume))


def _convex_pieces(mesh: Any, scale: float) -> list[Any]:
    import coacd
    import trimesh

    coacd.set_log_level("error")
    size = float(mesh.extents.max())
    # A shallow search finds nearly the same cuts as the default one, in a twentieth of the time.
    pieces = coacd.run_coacd(
        coacd.Mesh(mesh.vertices, mesh.faces),
        # CoACD measures in half-lengths of the mesh.
        threshold=min(2 * max(TOLERANCE / scale / size, 0.01), 0.2),
        max_convex_hull=MAX_PIECES,
        preprocess_resolution=80,
        resolution=500,
        mcts_nodes=8,
        mcts_iterations=20,
        mcts_max_depth=1,
    )
    return [trimesh.Trimesh(*piece) for piece in pieces] if len(pieces) > 1 else [mesh]
