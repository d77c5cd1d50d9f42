"""The gains and limits of each joint's drive: what the file declares, or else what suits the model."""

import dataclasses
import math
from typing import Any

from rltask.assets.description import Joint
from rltask.assets.kinematics import joint_loads
from rltask.declaration.deployment import Deployment
from rltask.declaration.drives import DRIVE_QUANTITIES
from rltask.declaration.jointed import Jointed
from rltask.declaration.robot import Robot
from rltask.env.gains import Drive, fit_arm, fit_gripper
from rltask.env.grip import grip_force
from rltask.env.physics_cfg import NEWTON_SUBSTEPS
from rltask.mdp.table import TermTable

FIRST_STIFFNESS, FIRST_DAMPING = 1e4, 1e2
"""Of every joint of the robot, under physics version 1."""
UNLIMITED = 1e6
ISAAC_LAB_NAMES = {
    "stiffness": "stiffness",
    "damping": "damping",
    "max_velocity": "joint_velocity_limit",
    "max_effort": "joint_effort_limit",
    "armature": "armature",
    "friction": "friction",
    "passive_damping": "viscous_friction",
}

Declared = dict[str, dict[str, float]]
"""The file's values, by joint and then by quantity."""


def joint_drives(deployment: Deployment, entity: Jointed, terms: TermTable) -> dict[str, Drive]:
    """By joint name. An articulated object's joints are free unless it declares gains."""
    names, props = entity.description.joint_names, entity.joint_drive_props
    given = {quantity: props.per_joint(quantity, names) for quantity in DRIVE_QUANTITIES}
    declared = {name: {key: values[name] for key, values in given.items() if name in values} for name in names}
    modes = dict.fromkeys(names, "position")
    for term in deployment.env.actions.values():
        mode, driven = terms.find("action", term.func).driven_joints(term.params, entity, deployment)
        modes |= dict.fromkeys(driven if mode != "position" else (), mode)
    modes |= {joint.name: "mimic" for joint in entity.description.joints if joint.mimic}
    drives = (_first_drives if deployment.physics_version == 1 else _fitted_drives)(deployment, entity, declared, modes)
    for name, drive in drives.items():
        drive.max_velocity = declared[name].get("max_velocity", min(drive.max_velocity, UNLIMITED))
        drive.max_effort = declared[name].get("max_effort", min(drive.max_effort, UNLIMITED))
        drive.drive_type = props.drive_type or drive.drive_type
        if deployment.physics == "newton" and "armature" not in declared[name]:
            drive.armature = max(drive.armature or 0.0, _steadying_armature(deployment, drive))
    return drives


def actuator_settings(deployment: Deployment, drives: dict[str, Drive]) -> dict[str, Any]:
    """Keywords of Isaac Lab's actuator, each by joint name."""
    settings = {}
    for ours, theirs in ISAAC_LAB_NAMES.items():
        if values := {name: value for name, drive in drives.items() if (value := getattr(drive, ours)) is not None}:
            settings[theirs] = values
    if deployment.physics_version > 1 and deployment.physics == "physx":
        # On PhysX, `friction` alone holds only a joint that is at rest.
        settings["dynamic_friction"] = settings["friction"]
    return settings


def _first_drives(
    deployment: Deployment, entity: Jointed, declared: Declared, modes: dict[str, str]
) -> dict[str, Drive]:
    drives, is_robot = {}, isinstance(entity, Robot)
    for joint in entity.description.joints:
        drive = Drive(FIRST_STIFFNESS * is_robot, FIRST_DAMPING * is_robot, joint.max_velocity, joint.max_effort)
        drives[joint.name] = drive = dataclasses.replace(drive, **declared[joint.name])
        drive.stiffness *= modes[joint.name] == "position"
        drive.damping *= modes[joint.name] in ("position", "velocity")
    return drives


def _fitted_drives(
    deployment: Deployment, entity: Jointed, declared: Declared, modes: dict[str, str]
) -> dict[str, Drive]:
    description, dt, is_robot = entity.description, deployment.physics_config.physics_dt, isinstance(entity, Robot)
    drives = {joint.name: _as_modelled(joint) for joint in description.joints}
    servos = [name for name, mode in modes.items() if is_robot and mode in ("position", "velocity")]
    grippers = [
        gripper
        for gripper in (entity.grippers if isinstance(entity, Robot) else ())
        if all(each.name in servos for each in gripper.leaders)
    ]
    fingers = [joint.name for gripper in grippers for joint in gripper.leaders]
    arm = {name: dataclasses.replace(drives[name], **declared[name]) for name in servos if name not in fingers}
    fit_arm(description, arm, dt)
    drives |= arm
    for gripper in grippers:
        fit_gripper(description, gripper, drives, grip_force(deployment), dt)
    for joint in description.joints:
        drive, given, mode = drives[joint.name], declared[joint.name], modes[joint.name]
        drive.armature = given.get("armature", drive.armature or 0.0)
        drive.friction = given.get("friction", drive.friction)
        if "damping" in given:
            drive.passive_damping = 0.0
        if joint.name in servos:
            _take_given_gains(drive, joint, given, joint_loads(description)[joint.name].inertia)
            drive.stiffness *= mode == "position"
        elif mode == "mimic":
            # The leader's limits hold for it, and one of its own would fight the constraint.
            drive.max_velocity = math.inf
        else:
            _make_passive(drive, given, keeps_effort_limit=mode == "effort")
    return drives


def _as_modelled(joint: Joint) -> Drive:
    return Drive(0.0, 0.0, joint.max_velocity, joint.max_effort, joint.armature or None, joint.friction, joint.damping)


def _take_given_gains(drive: Drive, joint: Joint, given: dict[str, float], inertia: float) -> None:
    """The file's gains come first, then those of a USD model."""
    if joint.drive is not None:
        drive.drive_type = joint.drive.drive_type
        given = {"stiffness": joint.drive.stiffness, "damping": joint.drive.damping} | given
    if stiffness := given.get("stiffness"):
        critical = 2 * math.sqrt(stiffness * (inertia + (drive.armature or 0.0)))
        drive.damping = max(stiffness * drive.damping / (drive.stiffness or math.inf), critical)
    drive.stiffness, drive.damping = given.get("stiffness", drive.stiffness), given.get("damping", drive.damping)


def _make_passive(drive: Drive, given: dict[str, float], keeps_effort_limit: bool) -> None:
    """Its damping is the same from the model and from the file. It goes on the drive, where events can scale it."""
    drive.damping, drive.passive_damping = given.get("damping", drive.passive_damping or 0.0), 0.0
    if not keeps_effort_limit:
        drive.stiffness = given.get("stiffness", 0.0)
        # The limit is a motor's, and must not cap the damping of a joint that has none.
        drive.max_effort = drive.max_effort if drive.stiffness else math.inf


def _steadying_armature(deployment: Deployment, drive: Drive) -> float:
    """The least inertia at which a drive is stable when integrated explicitly, as MJWarp does at its effort limit."""
    physics = deployment.physics_config
    dt = physics.physics_dt / (physics.num_substeps or NEWTON_SUBSTEPS)
    if deployment.physics_version > 1 and drive.max_effort >= UNLIMITED:
        return 0.0
    return drive.damping * dt / 2 + drive.stiffness * dt**2 / 4
