"""The shape of a rigid object: a primitive, a mesh, or several primitives as one body."""

import functools
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from rltask.assets import primitives
from rltask.assets.colliders import Collider, MeshRequest, prepare_colliders
from rltask.assets.meshes import MESH_SUFFIXES, joined, read_mesh
from rltask.assets.solids import Solid
from rltask.assets.transforms import transform
from rltask.declaration.fields import (
    VARIANT,
    Count,
    Model,
    Name,
    Positive,
    PositiveRange,
    Size3,
    Vector3,
    either,
    fail_at,
    ordered_range,
    sized,
)
from rltask.declaration.paths import existing_file

MAX_PARTS, MAX_SHAPES = 64, 1000
NEEDED_KEYS = {
    "Cube": ("size",),
    "Sphere": ("radius",),
    "Cylinder": ("radius", "height"),
    "Mesh": ("fpath",),
    "Compound": ("parts",),
}
MESH_KEYS = ("scale", "approximation")
KINDS = {"Cube": "box", "Sphere": "sphere", "Cylinder": "cylinder"}

if TYPE_CHECKING:
    # A range is gone once the object has been checked.
    Length = float
    Lengths = list[float]
else:
    Length = either(Positive, PositiveRange, list)
    Lengths = Annotated[
        Annotated[Size3, Tag(f"{VARIANT}one")]
        | Annotated[list[Size3], *sized(2), AfterValidator(ordered_range), Tag(f"{VARIANT}range")],
        Discriminator(lambda value: VARIANT + ("range" if is_range(value) else "one")),
    ]


def is_range(lengths: Any) -> bool:
    return isinstance(lengths, list) and any(isinstance(each, list) for each in lengths)


class _Sized(Model):
    shape_type: str
    size: Size3 | None = None
    radius: Positive | None = None
    height: Positive | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        needed = NEEDED_KEYS[self.shape_type]
        others = {key for keys in NEEDED_KEYS.values() for key in keys} - {*needed}
        others |= set() if self.shape_type == "Mesh" else {*MESH_KEYS}
        if wrong := [key for key, value in self if key in (needed if value is None else others)]:
            fail_at(((key,), f"a {self.shape_type} is given by {' and '.join(needed)}.") for key in wrong)
        return self

    @property
    def primitive(self) -> tuple[str, list[float]]:
        """A primitive's kind, and its full extents."""
        width = 2 * (self.radius or 0.0)
        return KINDS[self.shape_type], self.size or [width, width, self.height or width]

    def _own_solid(self) -> Solid:
        half, radius = np.array(self.size or [0.0, 0.0, self.height or 0.0]) / 2, self.radius or 0.0
        return Solid(np.zeros(3), half, *((radius, 0.0) if self.height else (0.0, radius)))


class ShapePart(_Sized):
    """A primitive within a body. ``rot`` is in degrees, as ``init_rot``."""

    shape_type: Literal["Cube", "Sphere", "Cylinder"]  # pyright: ignore[reportIncompatibleVariableOverride]
    pos: Vector3 = [0.0, 0.0, 0.0]
    rot: Vector3 = [0.0, 0.0, 0.0]

    @property
    def pose(self) -> np.ndarray:
        return transform(self.pos, np.radians(self.rot))

    def solid(self) -> Solid:
        """A turned part counts as its bounding box."""
        own = self._own_solid()
        own = Solid(own.centre, np.abs(self.pose[:3, :3]) @ own.extents) if any(self.rot) else own
        return own._replace(centre=np.array(self.pos))


Parts = Annotated[list[ShapePart], Field(min_length=1, max_length=MAX_PARTS)]


def _mesh_or_folder(path: str) -> str:
    return path if Path(path).is_dir() else existing_file(*MESH_SUFFIXES).func(path)  # pyright: ignore[reportCallIssue]


class Shape(_Sized):
    """A range of sizes stands for ``count`` shapes, and a folder for each mesh in it."""

    shape_type: Literal["Cube", "Sphere", "Cylinder", "Mesh", "Compound"]  # pyright: ignore[reportIncompatibleVariableOverride]
    size: Lengths | None = None
    radius: Length | None = None
    height: Length | None = None
    fpath: Annotated[str, AfterValidator(_mesh_or_folder)] | None = None
    scale: Lengths | None = None
    approximation: Literal["convexHull", "convexDecomposition"] | None = None
    parts: Parts | None = None
    name: Name | None = None
    count: Annotated[Count, Field(le=MAX_SHAPES)] | None = None

    @property
    def is_centred(self) -> bool:
        """The meshes of a set, which alone have names, get their origin in their middle, as primitives have it."""
        return self.name is not None

    @property
    def symmetry(self) -> str | int | None:
        """As the orientation terms name it."""
        if self.size is None:
            return "cylinder" if self.radius else None
        return "cube" if len(set(self.size)) == 1 else 4 if self.size[0] == self.size[1] else "box"

    @functools.cached_property
    def volume(self) -> float:
        """Where parts overlap, both count, as in PhysX."""
        if self.fpath is None:
            return sum(primitives.volume(*each.primitive) for each in self.parts or [self])
        return self._collider().volume * math.prod(self.scale or ())

    @property
    def length(self) -> float:
        """The longest side of its bounding box."""
        solid = Solid.around(self._collider().points * (self.scale or 1.0)) if self.fpath else self.solid(0)
        return 2 * float(solid.extents.max())

    def _collider(self) -> Collider:
        """What is known of a mesh without reading it, which has to wait until Kit has started."""
        (collider,) = prepare_colliders([MeshRequest(Path(str(self.fpath)))]).values()
        return collider

    def meshes(self, physics_version: int) -> list[Any]:
        """One of trimesh's meshes for each part."""
        if self.fpath is not None:
            return [read_mesh(self.fpath, physics_version, self.scale or 1.0, self.is_centred)]
        if self.parts is None:
            return [primitives.primitive(*self.primitive)]
        return [primitives.primitive(*part.primitive).apply_transform(part.pose) for part in self.parts]

    def mesh(self, physics_version: int) -> Any:
        return joined(self.meshes(physics_version))

    def solid(self, physics_version: int) -> Solid:
        """A mesh or a compound counts as its bounding box."""
        if self.fpath is not None:
            return Solid.around(self.meshes(physics_version)[0].bounds)
        return Solid.enclosing([part.solid() for part in self.parts]) if self.parts else self._own_solid()
