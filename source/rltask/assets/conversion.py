"""Converts a URDF to USD. It imports ``pxr``, so it runs in a child process."""

# The stubs of pxr say that every call returns None.
# pyright: reportAttributeAccessIssue=false, reportOptionalMemberAccess=false, reportGeneralTypeIssues=false

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree

from rltask.assets.meshes import check_mesh_file, joined, read_parts
from rltask.errors import UserError

CONVERTER_MESHES = (".stl", ".obj", ".dae")
BASE_JOINT = "root_joint"
"""The converter takes this name for the joint that fixes the base."""


def convert(urdf: Element, folder: Path, physics_version: int) -> None:
    """Writes ``model.usdc``."""
    # It registers Newton's schemas, which must happen before pxr looks for any.
    from urdf_usd_converter import Converter

    _make_visuals_readable(urdf, folder)
    if physics_version == 1:
        for mesh in urdf.iterfind("link/collision/geometry/mesh"):
            read_parts(Path(mesh.attrib["filename"]), is_link=True)
    else:
        # The converter's units for these are not PhysX's, so the actuator's configuration carries them.
        for joint in urdf.findall("joint"):
            joint[:] = [child for child in joint if child.tag != "dynamics"]
    capsules = _capsules_as_cylinders(urdf, ("visual",) if physics_version == 1 else ("visual", "collision"))
    ElementTree(urdf).write(folder / "model.urdf")
    try:
        Converter(layer_structure=False, scene=False).convert(str(folder / "model.urdf"), str(folder))
    except RuntimeError as error:
        raise UserError(f"The URDF cannot be converted to USD: {error}") from error
    _finish(folder / "model.usdc", urdf, capsules, physics_version)


def _make_visuals_readable(urdf: Element, folder: Path) -> None:
    """A mesh in another format becomes an STL file, and what cannot be read is left out."""
    from PIL import Image

    for link in urdf.findall("link"):
        for index, visual in enumerate(link.findall("visual")):
            try:
                for mesh in visual.findall("geometry/mesh"):
                    check_mesh_file(file := Path(mesh.attrib["filename"]))
                    parts = read_parts(file, is_link=True)
                    if file.suffix.lower() not in CONVERTER_MESHES:
                        joined(parts).export(file := folder / f"{link.get('name')}_{index}.stl")
                        mesh.set("filename", str(file))
            except UserError:
                link.remove(visual)
    for material in urdf.findall("link/visual/material"):
        for texture in material.findall("texture"):
            try:
                Image.open(texture.attrib["filename"]).close()
            except OSError:
                material.remove(texture)


def _capsules_as_cylinders(urdf: Element, tags: tuple[str, ...]) -> set[tuple[str, str]]:
    """The converter knows no capsule. Returns the link and the name of each."""
    capsules = set()
    for link in urdf.findall("link"):
        for part in link:
            if part.tag in tags and (shape := part.find("geometry/capsule")) is not None:
                shape.tag = "cylinder"
                capsules.add((link.attrib["name"], part.attrib["name"]))
    return capsules


def _finish(file: Path, urdf: Element, capsules: set[tuple[str, str]], physics_version: int) -> None:
    from pxr import Usd, UsdGeom, UsdPhysics

    stage = Usd.Stage.Open(str(file))
    missing = {(link.get("name"), part.get("name")) for link in urdf.iter("link") for part in link.iter("collision")}
    for prim in stage.Traverse():
        if (key := (prim.GetParent().GetName(), prim.GetName())) in capsules:
            prim.SetTypeName("Capsule")
            capsule = UsdGeom.Capsule(prim)
            capsule.GetExtentAttr().Set(UsdGeom.Boundable.ComputeExtentFromPlugins(capsule, Usd.TimeCode.Default()))
        if key in missing and any(below.HasAPI(UsdPhysics.CollisionAPI) for below in Usd.PrimRange(prim)):
            missing.remove(key)
    # The converter only warns of a shape that it cannot build.
    if missing and physics_version > 1:
        raise UserError(f"A collider of link '{min(missing)[0]}' cannot be converted to USD.")
    if urdf.find(f"joint[@name='{BASE_JOINT}']") is not None:
        joints = [prim for prim in stage.Traverse() if prim.IsA(UsdPhysics.Joint)]
        renamed = next(prim for prim in joints if prim.GetDisplayName() == BASE_JOINT)
        for prim, name in ((renamed.GetParent().GetChild(BASE_JOINT), f"{BASE_JOINT}_to_world"), (renamed, BASE_JOINT)):
            editor = Usd.NamespaceEditor(stage)
            editor.RenamePrim(prim, name)
            editor.ApplyEdits()
    stage.Save()
