"""Reads a mesh file."""

from typing import Any

from rltask.errors import UserError


def read_mesh(path: str) -> Any:
    """As one of trimesh's meshes, with at least one triangle."""
    # Imports scipy, which must wait until Kit has started.
    import trimesh

    try:
        mesh = trimesh.load_mesh(path)
    except Exception as error:
        raise UserError(f"{path} cannot be read as a mesh: {error}") from error
    if not len(mesh.faces):
        raise UserError(f"{path} has no triangles.")
    return mesh
