"""A jointed model by its source: a built-in robot, a URDF file or a USD file."""

import copy
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

from rltask.assets import builtin
from rltask.assets.bodies import Body, describe, merge_fixed_links, to_urdf
from rltask.assets.cache import cached_folder
from rltask.assets.description import Description
from rltask.assets.meshes import read_mesh
from rltask.assets.urdf import read_urdf
from rltask.assets.usd_description import describe_usd
from rltask.errors import UserError

CONVERSION = b"2"
"""Part of the cache's key. Raise it when the same files would convert differently, or be refused."""
USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")


@dataclass
class Model:
    """``source`` is a built-in robot's name or a file. ``hand`` is mounted on the link ``mount``."""

    source: str
    hand: str | None = None
    mount: str | None = None

    @property
    def is_usd(self) -> bool:
        return Path(self.source).suffix.lower() in USD_SUFFIXES

    def describe(self) -> Description:
        if self.is_usd and self.hand:
            raise UserError("a hand cannot be mounted on a USD robot. Use a URDF, or add the hand to the USD file.")
        return describe_usd(Path(self.source)) if self.is_usd else describe(self._bodies())

    def usd_file(self, visuals: bool) -> Path:
        """The model as USD. Without ``visuals`` a URDF converts and loads much faster."""
        if self.is_usd:
            return Path(self.source)
        urdf = to_urdf(self._bodies(), visuals)
        # The key holds what the files contain, not where they are.
        placeless = copy.deepcopy(urdf)
        files = [Path(element.attrib.pop("filename")) for element in placeless.findall(".//*[@filename]")]
        contents = [CONVERSION, version("urdf-usd-converter").encode(), ElementTree.tostring(placeless)]
        folder = cached_folder(contents + [file.read_bytes() for file in files], lambda out: _convert(urdf, out))
        return folder / "model.usdc"

    def _bodies(self) -> list[Body]:
        robot = builtin.ROBOTS.get(self.source)
        root = robot.read() if robot else read_urdf(Path(self.source))
        if self.hand:
            hand = read_urdf(builtin.GRIPPER_FILE if self.hand == builtin.GRIPPER else Path(self.hand))
            root.find(self.mount or root.walk()[-1].name).children.append(hand)
        return merge_fixed_links(root)


def _convert(urdf: ElementTree.Element, folder: Path) -> None:
    # Imports pxr, which must wait until Kit has started.
    from urdf_usd_converter import Converter

    # The converter only warns of a mesh that it cannot read, and leaves the link without a collider.
    for mesh in urdf.iterfind("link/collision/geometry/mesh"):
        read_mesh(mesh.attrib["filename"])
    ElementTree.ElementTree(urdf).write(folder / "model.urdf")
    try:
        Converter(layer_structure=False, scene=False).convert(str(folder / "model.urdf"), str(folder))
    except RuntimeError as error:
        raise UserError(f"The URDF cannot be converted to USD: {error}") from error
