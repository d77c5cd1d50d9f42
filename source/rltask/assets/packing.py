"""Gathers a model or a mesh with every file that it names, so that a copy of it needs nothing else."""

import functools
import hashlib
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple
from xml.etree import ElementTree

from rltask.assets.child import in_child
from rltask.assets.meshes import MAX_MESH_BYTES, MESH_SUFFIXES
from rltask.assets.model import USD_SUFFIXES
from rltask.assets.model_files import TREE_SUFFIXES, needs_conversion, read_as_urdf
from rltask.assets.ros_packages import find_file
from rltask.errors import UserError

LOOK_SUFFIXES = (".mtl", ".mdl", ".png", ".jpg", ".jpeg", ".tga", ".bmp", ".tif", ".tiff", ".exr", ".hdr", ".dds")
"""Only materials and pictures are taken along, whatever else a model may name."""
_NAMES_A_FILE = {
    ".obj": rb"(?m)^(\s*mtllib\s+)(.+?)(\s*)$",
    ".mtl": rb"(?m)^(\s*(?:map_\w+|bump|disp|decal|norm)\s+(?:-\w+(?:\s+[-\d.]+)*\s+)*)(.+?)(\s*)$",
    ".dae": rb"(<init_from>\s*)([^<]+\.\w+)(\s*</init_from>)",
}


class Packed(NamedTuple):
    digest: str
    """A hash of the content, whatever the files are called and wherever they are."""
    path: str
    """Which of the files is the model or the mesh itself."""
    files: dict[str, bytes]


def pack(path: Path, inside: Path | None = None) -> Packed:
    """A xacro or MJCF file is packed as the URDF that it stands for.

    Args:
        inside: For files from a stranger. Anything that leads out of this folder or runs code is refused unread.
    """
    _require_inside(path, inside)
    if path.suffix.lower() in USD_SUFFIXES:
        return _pack_usd(path, inside, path.stat().st_mtime_ns)
    return _pack_tree(path, inside) if path.suffix.lower() in TREE_SUFFIXES else _pack_mesh(path, inside)


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(sorted(hashlib.sha256(each).digest() for each in contents))).hexdigest()[:16]


def _require_inside(path: Path, inside: Path | None) -> None:
    if inside is not None and not path.resolve().is_relative_to(inside.resolve()):
        raise UserError(f"it names the file {path.name!r}, which it does not hold")


def _pack_mesh(path: Path, inside: Path | None) -> Packed:
    files: dict[str, bytes] = {}

    def add(file: Path) -> None:
        def rename(match: re.Match[bytes]) -> bytes:
            named = PureWindowsPath(match[2].decode(errors="replace").removeprefix("file://"))
            if found := find_file(named.as_posix(), file.parent):
                _require_inside(found, inside)
                if found.suffix.lower() in LOOK_SUFFIXES and found.name not in files:
                    add(found)
            return match[1] + named.name.encode() + match[3]

        files[file.name] = content = file.read_bytes()
        if pattern := _NAMES_A_FILE.get(file.suffix.lower()):
            files[file.name] = re.sub(pattern, rename, content)

    add(path)
    folder = f"meshes/{(digest := _digest(files.values()))}"
    return Packed(digest, f"{folder}/{path.name}", {f"{folder}/{name}": content for name, content in files.items()})


def _pack_tree(path: Path, inside: Path | None) -> Packed:
    if inside is not None and needs_conversion(path):
        raise UserError(f"its model {path.name!r} is not plain URDF")
    robot, files, named = read_as_urdf(path), {}, []
    robot[:] = [element for element in robot if element.tag in ("link", "joint", "material")]
    for holder in list(robot.iter()):
        for element in [*holder.iterfind("geometry/mesh"), *holder.iterfind("texture")]:
            file = find_file(element.get("filename", ""), path.parent)
            is_usable = file and file.suffix.lower() in (*MESH_SUFFIXES, *LOOK_SUFFIXES)
            if file and is_usable and (holder.tag == "collision" or file.stat().st_size <= MAX_MESH_BYTES):
                named.append((element, packed := pack(file, inside)))
                files |= packed.files
            else:
                _require_inside(file or path, inside)
                element.set("filename", "missing")
    for element, packed in named:
        element.set("filename", packed.digest)
    digest = _digest([ElementTree.canonicalize(ElementTree.tostring(robot, "unicode"), strip_text=True).encode()])
    for element, packed in named:
        element.set("filename", packed.path)
    name = re.sub(r"(\.urdf)?\.\w+$", ".urdf", path.name)
    # A file that names no other is copied as it is, with its comments.
    is_whole = not needs_conversion(path) and b"filename" not in (content := path.read_bytes())
    return Packed(digest, name, {name: content if is_whole else ElementTree.tostring(robot, "utf-8")} | files)  # pyright: ignore[reportPossiblyUnboundVariable]


@functools.lru_cache(maxsize=8)
def _pack_usd(path: Path, inside: Path | None, _modified: int) -> Packed:
    return in_child(_pack_layers, path, inside)


def _pack_layers(path: Path, inside: Path | None) -> Packed:
    """Every layer and texture goes into one folder, named after its content."""
    from pxr import Sdf, UsdUtils

    usd: Any = UsdUtils
    files: dict[str, bytes] = {}

    @functools.cache
    def add(file: Path) -> str:
        _require_inside(file, inside)
        suffix, content = file.suffix.lower(), file.read_bytes()
        if suffix == ".usdz":
            for layer in usd.ComputeAllDependencies(str(file))[0]:
                _require_inside(Path(layer.realPath.partition("[")[0]), inside)
        if suffix == ".usdz" or suffix not in USD_SUFFIXES:
            files[name := _digest([content]) + suffix] = content
            return name

        def rename(named: str) -> str:
            found = find_file(named, file.parent)
            is_usable = found and found.suffix.lower() in (*USD_SUFFIXES, *LOOK_SUFFIXES)
            return f"./{add(found)}" if found and is_usable else Path(named).name

        layer: Any = Sdf.Layer.OpenAsAnonymous(str(file))
        # Exporters write the source's absolute path here.
        layer.documentation = ""
        usd.ModifyAssetPaths(layer, rename)
        with tempfile.TemporaryDirectory() as scratch:
            layer.Export(str(copy := Path(scratch, name := _digest([layer.ExportToString().encode()]) + ".usdc")))
            files[name] = copy.read_bytes()
        return name

    top = Path(add(path.resolve()))
    files[own := path.stem + top.suffix] = files.pop(top.name)
    return Packed(top.stem, f"{top.stem}/{own}", {f"{top.stem}/{name}": content for name, content in files.items()})
