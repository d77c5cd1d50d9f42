"""A jointed model by its source: a built-in robot, or a URDF, xacro, MJCF or USD file."""

import copy
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

from rltask.assets import builtin, shapes
from rltask.assets.bodies import Body, describe, let_followers_follow, merge_fixed_links, to_urdf
from rltask.assets.cache import cache_folder, fill_once
from rltask.assets.child import in_child
from rltask.assets.conversion import convert
from rltask.assets.description import Description
from rltask.assets.model_files import LATEST_PHYSICS, read_tree
from rltask.assets.urdf import UrdfLink
from rltask.assets.usd_description import describe_usd
from rltask.errors import UserError

CONVERSION = b"3"
"""Part of the cache's key. Raise it when the same files would convert differently, or be refused."""
USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")


@dataclass(frozen=True)
class Model:
    """``source`` is a built-in robot's name or a file. ``hand`` is mounted on the link ``mount``."""

    source: str
    hand: str | None = None
    mount: str | None = None
    physics_version: int = LATEST_PHYSICS
    concave_bodies: tuple[str, ...] = ()
    """Their meshes are split into convex pieces. Any other body's mesh collides as its hull."""
    solid_bodies: tuple[str, ...] = ()
    """If one of these has no collider, it collides as its visual shapes."""

    @property
    def is_usd(self) -> bool:
        return Path(self.source).suffix.lower() in USD_SUFFIXES

    def describe(self) -> Description:
        if self.is_usd and self.hand:
            raise UserError("a hand cannot be mounted on a USD robot. Use a URDF, or add the hand to the USD file.")
        if self.is_usd:
            return describe_usd(Path(self.source))
        bodies = self._bodies()
        description = describe(bodies, shapes.surface)
        if self.physics_version > 1:
            shapes.check_colliders(bodies)
        return description

    def usd_file(self, visuals: bool) -> Path:
        """The model as USD. Without ``visuals`` a URDF converts and loads much faster."""
        if self.is_usd:
            return Path(self.source)
        bodies = self._bodies()
        if self.physics_version > 1:
            shapes.replace_colliders(bodies, self.concave_bodies, self.solid_bodies)
        urdf = to_urdf(bodies, visuals)
        # The key holds what the files contain, not where they are.
        placeless = copy.deepcopy(urdf)
        files = [Path(element.attrib.pop("filename")) for element in placeless.findall(".//*[@filename]")]
        settings = f"{version('urdf-usd-converter')} {self.physics_version}".encode()
        folder = cache_folder([CONVERSION, settings, ElementTree.tostring(placeless), *map(Path.read_bytes, files)])
        return fill_once(folder, lambda out: in_child(convert, urdf, out, self.physics_version)) / "model.usdc"

    def _bodies(self) -> list[Body]:
        robot = builtin.ROBOTS.get(self.source)
        root = robot.read() if robot else read_tree(Path(self.source), self.physics_version)
        if self.hand:
            file = builtin.GRIPPER_FILE if self.hand == builtin.GRIPPER else Path(self.hand)
            _mount(read_tree(file, self.physics_version), root, self.mount or root.walk()[-1].name)
        bodies = merge_fixed_links(root)
        if self.physics_version > 1:
            let_followers_follow(bodies)
        return bodies


def _mount(hand: UrdfLink, arm: UrdfLink, flange: str) -> None:
    """Both files often have a link called ``base`` or ``world``. The hand's then gets a prefix."""
    taken = {link.name for link in arm.walk()}
    for link in hand.walk():
        if link.name in taken:
            link.name = f"hand_{link.name}"
            for child in () if link.joint is None else link.joint.findall("child"):
                child.set("link", link.name)
    arm.find(flange).children.append(hand)
