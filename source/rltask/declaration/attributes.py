"""Pose and physical attributes of things in the scene."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from rltask.declaration.fields import (
    CONFIG_METHODS,
    Fraction,
    Model,
    Name,
    NonNegative,
    Number,
    Positive,
    Vector3,
    not_reserved,
)
from rltask.declaration.scope import PhysxOnly

RESERVED_UIDS = (
    f"{CONFIG_METHODS} tcp ground terrain class_type num_envs env_spacing lazy_sensor_update replicate_physics "
    "filter_collisions clone_in_fabric clone_cfg".split()
)
DEFAULT_DENSITY = 1000.0
Uid = Annotated[Name, not_reserved(RESERVED_UIDS, "Choose another uid.")]


class Placed(Model):
    """Something in the scene. ``init_rot`` is in degrees about the fixed X, Y and Z axes, in that order."""

    uid: Uid
    init_pos: Vector3 = [0.0, 0.0, 0.0]
    init_rot: Vector3 = [0.0, 0.0, 0.0]


class Mass(Model):
    mass: Positive | None = None
    density: Positive | None = None

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if self.mass and self.density:
            raise ValueError("give `mass` or `density`, not both.")
        return self


class Dynamics(Model):
    linear_damping: Annotated[NonNegative | None, PhysxOnly] = None
    angular_damping: Annotated[NonNegative | None, PhysxOnly] = None
    max_depenetration_velocity: Annotated[Positive | None, PhysxOnly] = None
    max_linear_velocity: Annotated[Positive | None, PhysxOnly] = None
    max_angular_velocity: Annotated[Positive | None, PhysxOnly] = None


class Collision(Model):
    contact_offset: Annotated[Positive | None, PhysxOnly] = None
    rest_offset: Annotated[Number | None, PhysxOnly] = None

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.contact_offset is not None and self.contact_offset <= (self.rest_offset or 0):
            raise ValueError("contact_offset must be larger than rest_offset.")
        return self


class Material(Model):
    static_friction: NonNegative = 0.5
    dynamic_friction: NonNegative = 0.5
    restitution: Fraction = 0.0


class Attributes(Model):
    mass_props: Mass = Field(default_factory=Mass)
    rigid_props: Dynamics = Field(default_factory=Dynamics)
    collision_props: Collision = Field(default_factory=Collision)
    material_props: Material = Field(default_factory=Material)
