"""The time step, gravity and solver settings."""

import math
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo

from rltask.declaration.fields import Count, Flag, Index, Model, Number, Vector3
from rltask.declaration.scope import NewtonOnly, PhysxOnly

POSITION_ITERATIONS = 8


def _solver_default(default: int, last_version: float = math.inf) -> AfterValidator:
    def fill(value: int | None, info: ValidationInfo) -> int | None:
        applies = info.context is None or (
            info.context.backend == "physx" and info.context.physics_version <= last_version
        )
        return default if value is None and applies else value

    return AfterValidator(fill)


class PhysicsConfig(Model):
    physics_dt: Annotated[Number, Field(ge=1e-5, le=1)] = 0.01
    gravity: Vector3 = [0.0, 0.0, -9.81]
    # Since version 2, the default follows from the scene.
    position_iterations: Annotated[
        Annotated[Count, Field(le=255)] | None, PhysxOnly, _solver_default(POSITION_ITERATIONS, last_version=1)
    ] = Field(default=None, validate_default=True)
    velocity_iterations: Annotated[Annotated[Index, Field(le=255)] | None, PhysxOnly, _solver_default(0)] = Field(
        default=None, validate_default=True
    )
    enhanced_determinism: Annotated[Flag | None, PhysxOnly] = None
    num_substeps: Annotated[Count | None, NewtonOnly] = None
    solver_iterations: Annotated[Count | None, NewtonOnly] = None
    max_contacts: Annotated[Count | None, NewtonOnly] = None
