"""Reads what a USD model looks like. This module imports ``pxr``."""

# The stubs of pxr say that every call returns None.
# pyright: reportAttributeAccessIssue=false, reportOptionalSubscript=false, reportArgumentType=false
# pyright: reportGeneralTypeIssues=false

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from pxr import Usd, UsdGeom, UsdPhysics, UsdShade

from rltask.assets.primitives import primitive
from rltask.view.parts import Color, Part

GREY = (0.7, 0.7, 0.72)
COLOR_INPUTS = ("diffuseColor", "diffuse_color_constant", "base_color")
"""As UsdPreviewSurface, OmniPBR and OpenPBR name it."""


def read_parts(file: Path, body_paths: dict[str, str]) -> dict[str, list[Part]]:
    """Each body's visible shapes, or its colliders if it has none. Textures are left out."""
    stage = Usd.Stage.Open(str(file))
    transforms, parts = UsdGeom.XformCache(), {}
    for name, path in body_paths.items():
        body = stage.GetDefaultPrim().GetPrimAtPath(path)
        # A simulated pose has no scale, so that of the body stays in its vertices.
        to_body = transforms.GetLocalToWorldTransform(body).RemoveScaleShear().GetInverse()
        shapes = list(_shapes_of(body))
        parts[name] = [
            _moved(part, np.array(transforms.GetLocalToWorldTransform(shape) * to_body).T)
            for shape in list(filter(_is_visible, shapes)) or shapes
            for part in _parts(shape)
            if len(part.faces)
        ]
    return parts


def _shapes_of(body: Any) -> Iterator[Any]:
    prims = iter(Usd.PrimRange(body, Usd.TraverseInstanceProxies()))
    for prim in prims:
        if prim != body and prim.HasAPI(UsdPhysics.RigidBodyAPI):
            prims.PruneChildren()
        elif prim.IsA(UsdGeom.Gprim):
            yield prim


def _is_visible(prim: Any) -> bool:
    shape = UsdGeom.Imageable(prim)
    return shape.ComputePurpose() in ("default", "render") and shape.ComputeVisibility() != "invisible"


def _parts(prim: Any) -> Iterator[Part]:
    kind = prim.GetTypeName()
    if kind == "Mesh":
        yield from _mesh_parts(UsdGeom.Mesh(prim))
    elif kind == "Cube":
        yield Part.of(primitive("box", [prim.GetAttribute("size").Get()] * 3), _color(prim))
    elif kind == "Sphere":
        yield Part.of(primitive("sphere", [2 * prim.GetAttribute("radius").Get()] * 3), _color(prim))
    elif kind in ("Cylinder", "Capsule"):
        radius, height, axis = (prim.GetAttribute(name).Get() for name in ("radius", "height", "axis"))
        is_round = kind == "Capsule"
        mesh = trimesh.creation.capsule(height, radius) if is_round else primitive("cylinder", [2 * radius, 0, height])
        turn = trimesh.geometry.align_vectors([0, 0, 1], np.eye(3)["XYZ".index(axis)])
        yield _moved(Part.of(mesh, _color(prim)), turn)


def _mesh_parts(mesh: Any) -> Iterator[Part]:
    """One for each subset that has a material, and one for the other faces."""
    counts, indices = np.array(mesh.GetFaceVertexCountsAttr().Get() or (), int), mesh.GetFaceVertexIndicesAttr().Get()
    if not counts.size:
        return
    # Each polygon becomes a fan of triangles.
    fans = np.maximum(counts - 2, 0)
    polygon = np.repeat(np.arange(len(counts)), fans)
    first, blade = (counts.cumsum() - counts)[polygon], np.arange(fans.sum()) - (fans.cumsum() - fans)[polygon]
    corners = np.stack([first, first + blade + 1, first + blade + 2], axis=1)
    vertices, faces = np.array(mesh.GetPointsAttr().Get(), float), np.array(indices)[corners]
    stated = UsdGeom.PrimvarsAPI(mesh).GetPrimvar("normals")
    if stated.HasAuthoredValue():
        values, interpolation = stated.ComputeFlattened(), stated.GetInterpolation()
    else:
        values, interpolation = mesh.GetNormalsAttr().Get(), mesh.GetNormalsInterpolation()
    if values and interpolation in ("faceVarying", "vertex"):
        normals = np.array(values)[faces if interpolation == "vertex" else corners]
    else:
        normals = Part.of(trimesh.Trimesh(vertices, faces, process=False), GREY).normals
    owners = [mesh, *UsdShade.MaterialBindingAPI(mesh).GetMaterialBindSubsets()]
    owner = np.zeros(len(counts), int)
    for index, subset in enumerate(owners[1:], 1):
        owner[np.array(subset.GetIndicesAttr().Get(), int)] = index
    for index, schema in enumerate(owners):
        chosen = owner[polygon] == index
        used, renumbered = np.unique(faces[chosen], return_inverse=True)
        yield Part(vertices[used], renumbered.reshape(-1, 3), normals[chosen], _color(schema.GetPrim()))


def _color(prim: Any) -> Color:
    material = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
    nodes = Usd.PrimRange(material.GetPrim(), Usd.TraverseInstanceProxies()) if material else ()
    stated = [node.GetAttribute(f"inputs:{name}").Get() for node in nodes for name in COLOR_INPUTS]
    stated += list(prim.GetAttribute("primvars:displayColor").Get() or ())[:1]
    if (linear := next((value for value in stated if value is not None), None)) is None:
        return GREY
    red, green, blue = (np.clip(linear, 0, 1) ** (1 / 2.2)).tolist()[:3]
    return red, green, blue


def _moved(part: Part, matrix: np.ndarray) -> Part:
    normals = part.normals @ np.linalg.pinv(matrix[:3, :3])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True).clip(1e-12)
    return Part(trimesh.transform_points(part.vertices, matrix), part.faces, normals, part.color)
