"""What the signatures of Isaac Lab's terms do not say: which names a parameter takes, and what a term needs."""

import dataclasses
import re
import typing
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ValidationInfo, model_validator

from rltask.declaration.fields import Range
from rltask.declaration.references import EntityRef, JointsRef, SensedRef
from rltask.declaration.scope import declared, term_name
from rltask.mdp.signatures import REQUIRED, Parameter

PREFIX = "isaaclab."
FUNCTION_PARAMETERS = {"modify_fn": "initial_final_interpolate_fn"}
CONTACT_TERMS = {
    "illegal_contact": "any",
    "undesired_contacts": "sum",
    "contact_forces": "sum",
    "desired_contacts": "amin",
}
"""How each term's values for single bodies give its value for all."""
DRIVES = {
    "JointVelocityAction": "velocity",
    "BinaryJointVelocityAction": "velocity",
    "NonHolonomicAction": "velocity",
    "JointEffortAction": "effort",
    "OperationalSpaceControllerAction": "effort",
}
"""The actions whose targets are not positions."""
UNRECORDED = {"randomize_physics_scene_gravity": "gravity", "randomize_fixed_tendon_parameters": "tendons"}
UNRECORDED_ON_NEWTON = {
    "randomize_rigid_body_material": "materials on Newton",
    "randomize_rigid_body_collider_offsets": "collider offsets on Newton",
}
"""The events whose changes a trajectory does not hold."""

_NEEDS = {
    "image_.*": "a camera",
    "imu_.*|pva_.*": "an inertial sensor",
    "height_scan": "a ray caster",
    "body_incoming_wrench": "a joint wrench sensor",
    "reset_root_state_from_terrain|TerrainBasedPose2dCommand": "a terrain",
    "reset_nodal_state_uniform": "a deformable object",
    "SurfaceGripperBinaryAction": "a surface gripper",
    "randomize_visual_.*": "per-environment visual materials",
    "randomize_rigid_body_scale": "environments that differ before physics starts",
    "NormalVelocityCommand": "a `ranges.heading` that its own configuration lacks",
    "JointAction|BinaryJointAction": "a subclass",
}


def unmet_need(export: str) -> str | None:
    return next((need for pattern, need in _NEEDS.items() if re.fullmatch(pattern, export)), None)


class AssetRef(EntityRef):
    """A moving object, or an articulation optionally with ``joint_names`` or with ``link_names`` of moving links."""

    kinds = ("articulation", "dynamic", "kinematic")

    @model_validator(mode="after")
    def _check_bodies(self, info: ValidationInfo) -> Self:
        description = info.context and info.context.descriptions.get(self.uid)
        if not description:
            return self
        for name in self.link_names or ():
            if (body := description.links[name].body) != name:
                raise ValueError(f"Isaac Lab's terms see only moving links, and '{name}' is fixed to '{body}'.")
        return self


def _public_address(address: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*(\[\d+\])?(\.[A-Za-z]\w*(\[\d+\])?)*", address):
        raise ValueError("expected a dotted path of public names, such as rewards.NAME.weight.")
    return address


def _movable(scope: Any) -> list[str] | None:
    return scope.kinds and [uid for uid, kind in scope.kinds.items() if kind != "static"]


_TYPES = {
    "address": Annotated[str, AfterValidator(_public_address)],
    "modify_fn": Literal["isaaclab.initial_final_interpolate_fn"],
    "asset_name": Annotated[str, declared("moving entity", _movable)],
    "command_name": term_name("command"),
    "action_name": term_name("action"),
    "term_name": term_name("reward"),
    "success_term_name": term_name("reward"),
    "sensor_cfg": SensedRef,
    "com_range": dict[Literal["x", "y", "z"], Range],
}
# Isaac Lab takes a key that it does not know for a range of zero.
_BY_AXIS = dict[Literal["x", "y", "z", "roll", "pitch", "yaw"], Range]


def narrowed(export: str, parameter: Parameter) -> Parameter:
    """The parameter with a type that refuses what would fail, or be ignored, once the simulator runs."""
    name, annotation = parameter.name, parameter.annotation
    is_of_joints = "joint" in export or "actuator" in export
    if name == "asset_cfg":
        annotation = JointsRef if is_of_joints else AssetRef
    elif name in ("pose_range", "velocity_range") and typing.get_origin(annotation) is dict and not is_of_joints:
        annotation = _BY_AXIS
    default = REQUIRED if name == "command_name" else parameter.default
    return dataclasses.replace(parameter, annotation=_TYPES.get(name, annotation), default=default)
