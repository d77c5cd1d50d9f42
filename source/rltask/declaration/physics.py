"""The time step, gravity and solver settings."""

from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo

from rltask.declaration.fields import Count, Flag, Index, Model, Number, Vector3
from rltask.declaration.scope import NewtonOnly, PhysxOnly


def _solver_default(default: int) -> AfterValidator:
    def fill(value: int | None, info: ValidationInfo) -> int | None:
        return default if value is None and (info.context is None or info.context.backend == "physx") else value

    return AfterValidator(fill)


class PhysicsConfig(Model):
    physics_dt: Annotated[Number, Field(ge=1e-5, le=1)] = 0.01
    gravity: Vector3 = [0.0, 0.0, -9.81]
    position_iterations: Annotated[Annotated[Count, Field(le=255)] | None, PhysxOnly, _solver_default(8)] = Field(
        default=None, validate_default=True
    )
    velocity_iterations: Annotated[Annotated[Index, Field(le=255)] | None, PhysxOnly, _solver_default(0)] = Field(
        default=None, validate_default=True
    )
    enhanced_determinism: Annotated[Flag | None, PhysxOnly] = None
    num_substeps: Annotated[Count | None, NewtonOnly] = None
    solver_iterations: Annotated[Count | None, NewtonOnly] = None
    max_contacts: Annotated[Count | None, NewtonOnly] = None
