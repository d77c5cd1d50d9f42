"""The scene: robot, objects, ground and light."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from rltask.assets.colliders import MeshRequest, prepare_colliders
from rltask.declaration.attributes import Attributes, Dynamics, Mass, Placed
from rltask.declaration.cameras import MAX_CAMERAS, Camera
from rltask.declaration.fields import (
    Color,
    Direction,
    EmptyIfNull,
    Location,
    Model,
    Name,
    NonNegative,
    Number,
    fail_at,
)
from rltask.declaration.jointed import Articulation, Jointed
from rltask.declaration.robot import Robot
from rltask.declaration.scope import named_robot
from rltask.declaration.shape_sets import HeldOut, ShapeGroup, Shapes, held_out_names
from rltask.declaration.shapes import Shape
from rltask.errors import UserError

BACKGROUND, GROUND = "background", "ground"
SCENERY_COLORS = {GROUND: (0.32, 0.34, 0.37), BACKGROUND: (0.8, 0.84, 0.9)}
MAX_ROBOTS, MAX_COMBINATIONS = 16, 100_000


class RigidObject(Placed):
    shape: Shapes
    held_out: HeldOut | None = None
    body_type: Literal["dynamic", "kinematic", "static"] = "dynamic"
    attrs: Attributes = Field(default_factory=Attributes)
    color: Color | None = None

    @property
    def rgb(self) -> tuple[float, float, float]:
        red, green, blue = self.color or ((0.72, 0.62, 0.48) if self.body_type == "static" else (0.85, 0.25, 0.2))
        return red, green, blue

    @property
    def is_varied(self) -> bool:
        """Whether each environment has one of a set of shapes."""
        return isinstance(self.shape, list)

    @property
    def shapes(self) -> list[Shape]:
        return self.shape if isinstance(self.shape, list) else [self.shape]

    @property
    def symmetry(self) -> str | int | None:
        """That which all its shapes have."""
        kinds = {shape.symmetry for shape in self.shapes}
        return kinds.pop() if len(kinds) == 1 else None if None in kinds else "box"

    def shape_group(self, group: ShapeGroup) -> list[int]:
        """Indices into ``shapes``. Without ``held_out``, every group is the whole set."""
        held = set(self.held_out or ())
        chosen = [(shape.name in held) == (group == "held_out") for shape in self.shapes]
        return [index for index, is_chosen in enumerate(chosen) if is_chosen or group == "all" or not held]

    @field_validator("held_out")
    @classmethod
    def _name_held_out(cls, chosen: Any, info: ValidationInfo) -> list[str] | None:
        return held_out_names(chosen, info.data["shape"]) if chosen and "shape" in info.data else None

    @model_validator(mode="after")
    def _check_static(self) -> Self:
        unused: list[tuple[Location, str]] = [
            (("attrs", key), "a static body never moves, so this has no effect. Remove it.")
            for key, empty in (("mass_props", Mass()), ("rigid_props", Dynamics()))
            if self.body_type == "static" and dict(getattr(self.attrs, key)) != dict(empty)
        ]
        if self.body_type == "static" and self.is_varied:
            unused.append((("shape",), "a static body has one shape. Use a rigid object with `body_type: kinematic`."))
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
    robots: Annotated[list[Robot], EmptyIfNull, Field(max_length=MAX_ROBOTS)] = []
    robot: Robot = Field(default=None, validate_default=True)  # pyright: ignore[reportAssignmentType]
    """The only robot, or the first of ``robots``."""
    rigid_object: Annotated[list[RigidObject], EmptyIfNull] = []
    articulation: Annotated[list[Articulation], EmptyIfNull] = []
    background: Annotated[list[Background], EmptyIfNull] = []
    sensor: Annotated[list[Camera], EmptyIfNull, Field(max_length=MAX_CAMERAS)] = []
    rigid_object_group: Unsupported = []
    light: Lights = Field(default_factory=Lights)
    ground: Annotated[
        Ground | None,
        BeforeValidator(_ground_block, json_schema_input_type=Ground | bool | None),
    ] = Field(default_factory=Ground)

    @field_validator("robot", mode="wrap")
    @classmethod
    def _choose_robot(cls, value: Any, handler: Any, info: ValidationInfo) -> Robot | None:
        if (robots := info.data.get("robots")) and value is not None:
            raise ValueError("give `robot` (or an `embodiment`) for one robot, or `robots` for several, not both.")
        if robots == [] and value is None:
            raise ValueError("this key is required. Add it.")
        return handler(value) if value is not None else robots and robots[0]

    @field_validator("rigid_object", "background")
    @classmethod
    def _check_meshes(cls, objects: list[RigidObject], info: ValidationInfo) -> list[RigidObject]:
        if info.context is not None and info.context.physics_version > 1:
            requests = {
                (index, "shape", *["fpath"] * (not each.is_varied)): [
                    MeshRequest(Path(shape.fpath)) for shape in each.shapes if shape.fpath
                ]
                for index, each in enumerate(objects)
            }
            # Together they take one child process. Only if that fails is each object's read alone, to say which it was.
            if _mesh_problem(*(request for own in requests.values() for request in own)):
                problems = {location: _mesh_problem(*own) for location, own in requests.items()}
                fail_at((location, problem) for location, problem in problems.items() if problem)
        if (count := math.prod(len(each.shapes) for each in objects)) > MAX_COMBINATIONS:
            raise ValueError(f"the objects' shapes give {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}.")
        return objects

    @model_validator(mode="after")
    def _check_uids(self) -> Self:
        if self.sensor and len(self.mask_names) > 256:
            fail_at([(("sensor",), "a scene with cameras has at most 254 entities, since a mask has one byte.")])
        if self.sensor and BACKGROUND in self.mask_names[1:]:
            fail_at(
                [(("sensor",), f"to a camera, '{BACKGROUND}' is where it sees nothing. Give the entity another uid.")]
            )
        seen = set() if self.robots else {self.robot.uid}
        for key in ("robots", "articulation", "rigid_object", "background", "sensor"):
            for index, entity in enumerate(getattr(self, key)):
                if entity.uid in seen:
                    fail_at([((key, index, "uid"), f"'{entity.uid}' is used twice. Choose another uid.")])
                seen.add(entity.uid)
        return self

    @property
    def all_robots(self) -> dict[str, Robot]:
        return {robot.uid: robot for robot in self.robots or [self.robot]}

    def robot_of(self, name: str | Mapping[str, Any] | None) -> Robot:
        """The robot that a name such as ``left/arm`` belongs to, or that a term's parameters name."""
        return self.all_robots.get(named_robot(name), self.robot)

    @property
    def robot_joint_names(self) -> list[str]:
        """Of all robots, in order. With several, each begins with its robot's uid."""
        robots = self.all_robots
        return [
            f"{uid}/{name}" if len(robots) > 1 else name
            for uid, robot in robots.items()
            for name in robot.description.joint_names
        ]

    @property
    def jointed(self) -> dict[str, Jointed]:
        return {**self.all_robots, **{entity.uid: entity for entity in self.articulation}}

    @property
    def cameras(self) -> dict[str, Camera]:
        return {camera.uid: camera for camera in self.sensor}

    @property
    def mask_names(self) -> list[str]:
        """What each value of a camera's mask stands for."""
        return [BACKGROUND, *self.jointed, *self.objects, GROUND]

    @property
    def varied(self) -> dict[str, RigidObject]:
        return {entity.uid: entity for entity in self.rigid_object if entity.is_varied}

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
