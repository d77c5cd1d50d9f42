"""The scene: robot, objects, ground and light."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from rltask.assets.colliders import MeshRequest, prepare_colliders
from rltask.assets.meshes import MESH_SUFFIXES, read_mesh
from rltask.assets.solids import Solid
from rltask.declaration.attributes import Attributes, Dynamics, Mass, Placed
from rltask.declaration.fields import (
    Color,
    Direction,
    EmptyIfNull,
    Location,
    Model,
    Name,
    NonNegative,
    Number,
    Positive,
    Size3,
    fail_at,
)
from rltask.declaration.jointed import Jointed
from rltask.declaration.paths import existing_file
from rltask.declaration.robot import Robot
from rltask.errors import UserError

SHAPE_KEYS = {"Cube": ("size",), "Sphere": ("radius",), "Cylinder": ("radius", "height"), "Mesh": ("fpath",)}


class Shape(Model):
    shape_type: Literal["Cube", "Sphere", "Cylinder", "Mesh"]
    size: Size3 | None = None
    radius: Positive | None = None
    height: Positive | None = None
    fpath: Annotated[str, existing_file(*MESH_SUFFIXES)] | None = None
    scale: Size3 | None = None
    approximation: Literal["convexHull", "convexDecomposition"] | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        needed = SHAPE_KEYS[self.shape_type]
        allowed = ("shape_type", *needed, *(("scale", "approximation") if self.shape_type == "Mesh" else ()))
        wrong = [key for key, value in self if (key in needed if value is None else key not in allowed)]
        if wrong:
            fail_at(((key,), f"a {self.shape_type} is given by {' and '.join(needed)}.") for key in wrong)
        return self

    @property
    def symmetry(self) -> str | int | None:
        """As the orientation terms name it."""
        if self.size is None:
            return None if self.fpath else "cylinder"
        return "cube" if len(set(self.size)) == 1 else 4 if self.size[0] == self.size[1] else "box"

    def solid(self, physics_version: int) -> Solid:
        """A mesh counts as its bounding box."""
        if self.fpath is not None:
            return Solid.around(read_mesh(self.fpath, physics_version).bounds * (self.scale or 1.0))
        half, radius = np.array(self.size or [0.0, 0.0, self.height or 0.0]) / 2, self.radius or 0.0
        return Solid(np.zeros(3), half, *((radius, 0.0) if self.height else (0.0, radius)))


class RigidObject(Placed):
    shape: Shape
    body_type: Literal["dynamic", "kinematic", "static"] = "dynamic"
    attrs: Attributes = Field(default_factory=Attributes)
    color: Color | None = None

    @model_validator(mode="after")
    def _check_static(self) -> Self:
        unused: list[tuple[Location, str]] = [
            (("attrs", key), "a static body never moves, so this has no effect. Remove it.")
            for key, empty in (("mass_props", Mass()), ("rigid_props", Dynamics()))
            if self.body_type == "static" and dict(getattr(self.attrs, key)) != dict(empty)
        ]
        if unused:
            fail_at(unused)
        return self


class Background(RigidObject):
    body_type: Literal["static"] = "static"  # pyright: ignore[reportIncompatibleVariableOverride]


class Ground(Model):
    height: Number = 0.0


def _ground_block(value: Any) -> Any:
    """Only ``false`` removes the ground: ``ground:`` with nothing after it is an empty block, as everywhere."""
    if value is False:
        return None
    return {} if value is True or value is None else value


class Sun(Model):
    uid: Name = "sun"
    light_type: Literal["sun"] = "sun"
    color: Color = [1.0, 1.0, 1.0]
    intensity: NonNegative = 5.0
    direction: Direction = [0.3, 0.4, -1.0]


class Lights(Model):
    direct: Annotated[list[Sun], EmptyIfNull] = []


def _not_built(entries: list[Any]) -> list[Any]:
    if entries:
        raise ValueError("entries of this kind are not supported. Leave the list empty.")
    return entries


Unsupported = Annotated[list[Any], EmptyIfNull, AfterValidator(_not_built)]


def _mesh_problem(*requests: MeshRequest) -> str | None:
    try:
        prepare_colliders(requests)
    except UserError as error:
        return str(error)
    return None


class Scene(Model):
    robot: Robot
    rigid_object: Annotated[list[RigidObject], EmptyIfNull] = []
    articulation: Annotated[list[Jointed], EmptyIfNull] = []
    background: Annotated[list[Background], EmptyIfNull] = []
    sensor: Unsupported = []
    rigid_object_group: Unsupported = []
    light: Lights = Field(default_factory=Lights)
    ground: Annotated[
        Ground | None,
        BeforeValidator(_ground_block, json_schema_input_type=Ground | bool | None),
    ] = Field(default_factory=Ground)

    @field_validator("rigid_object", "background")
    @classmethod
    def _check_meshes(cls, objects: list[RigidObject], info: ValidationInfo) -> list[RigidObject]:
        if info.context is not None and info.context.physics_version > 1:
            requests = {i: MeshRequest(Path(each.shape.fpath)) for i, each in enumerate(objects) if each.shape.fpath}
            # Together they take one child process. Only if that fails is each read alone, to say which it was.
            if _mesh_problem(*requests.values()):
                problems = {index: _mesh_problem(request) for index, request in requests.items()}
                fail_at(((index, "shape", "fpath"), problem) for index, problem in problems.items() if problem)
        return objects

    @model_validator(mode="after")
    def _check_uids(self) -> Self:
        seen = {self.robot.uid}
        for key in ("articulation", "rigid_object", "background"):
            for index, entity in enumerate(getattr(self, key)):
                if entity.uid in seen:
                    fail_at([((key, index, "uid"), f"'{entity.uid}' is used twice. Choose another uid.")])
                seen.add(entity.uid)
        return self

    @property
    def jointed(self) -> dict[str, Jointed]:
        return {entity.uid: entity for entity in (self.robot, *self.articulation)}

    @property
    def objects(self) -> dict[str, RigidObject]:
        return {entity.uid: entity for entity in (*self.rigid_object, *self.background)}

    def objects_of_type(self, *body_types: str) -> list[str]:
        return [uid for uid, entity in self.objects.items() if entity.body_type in body_types]

    @property
    def movable(self) -> list[str]:
        """The entities whose pose can be set."""
        return [*self.jointed, *self.objects_of_type("dynamic", "kinematic")]

    @property
    def free(self) -> list[str]:
        """The entities that forces move as a whole."""
        return [*(uid for uid, entity in self.jointed.items() if not entity.fix_base), *self.objects_of_type("dynamic")]
