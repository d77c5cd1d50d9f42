"""The gains and limits that a file gives to joints."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field, ValidationInfo, field_validator

from rltask.declaration.fields import Model, NonNegative, either
from rltask.declaration.patterns import match_names
from rltask.declaration.scope import PhysxOnly
from rltask.errors import UserError

if TYPE_CHECKING:
    PerJoint = float | dict[str, float]
else:
    PerJoint = either(NonNegative, dict[str, NonNegative], dict)


class DriveProps(Model):
    """Each number is one value for all joints, or a mapping from joint patterns."""

    drive_type: Literal["force", "acceleration"] | None = Field(default=None, validate_default=True)
    stiffness: PerJoint | None = None
    damping: PerJoint | None = None
    max_velocity: PerJoint | None = None
    max_effort: PerJoint | None = None
    armature: PerJoint | None = None
    friction: PerJoint | None = None

    @field_validator("drive_type")
    @classmethod
    def _check_backend(cls, drive_type: str | None, info: ValidationInfo) -> str | None:
        if drive_type is None and info.context is not None and info.context.physics_version == 1:
            return "force"
        return drive_type if drive_type == "force" else PhysxOnly.func(drive_type, info)  # pyright: ignore[reportCallIssue]

    def per_joint(self, quantity: str, joints: list[str]) -> dict[str, float]:
        """The declared values of one quantity, by joint name."""
        return by_joint(getattr(self, quantity), joints)


def by_joint(declared: float | dict[str, float] | None, joints: list[str]) -> dict[str, float]:
    """One number for all joints, or a mapping from patterns, as a value for each joint that it covers."""
    if not isinstance(declared, dict):
        return {} if declared is None else dict.fromkeys(joints, float(declared))
    values: dict[str, float] = {}
    for pattern, value in declared.items():
        for joint in match_names([pattern], joints, "joint"):
            if joint in values:
                raise UserError(f"two patterns match '{joint}'. Make them exclusive.")
            values[joint] = value
    return values


DRIVE_QUANTITIES = tuple(name for name in DriveProps.model_fields if name != "drive_type")
