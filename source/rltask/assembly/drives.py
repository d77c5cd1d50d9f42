"""The gains and limits of each joint's drive."""

from typing import Any

from rltask.assembly.physics import NEWTON_SUBSTEPS
from rltask.declaration.deployment import Deployment
from rltask.declaration.jointed import Jointed
from rltask.mdp.table import TermTable

ROBOT_STIFFNESS = 1e4
ROBOT_DAMPING = 1e2
UNLIMITED = 1e6
ISAAC_LAB_NAMES = {
    "stiffness": "stiffness",
    "damping": "damping",
    "max_velocity": "joint_velocity_limit",
    "max_effort": "joint_effort_limit",
    "armature": "armature",
    "friction": "friction",
}
FREED_GAINS = {"position": (), "velocity": ("stiffness",), "effort": ("stiffness", "damping")}


def drive_settings(deployment: Deployment, entity: Jointed, terms: TermTable) -> dict[str, Any]:
    """Keywords of an actuator, each by joint name. An articulated object's joints are free unless it declares gains."""
    joints, is_robot = entity.description.joints, entity is deployment.robot
    settings = {
        "stiffness": {joint.name: ROBOT_STIFFNESS * is_robot for joint in joints},
        "damping": {joint.name: ROBOT_DAMPING * is_robot for joint in joints},
        "max_velocity": {joint.name: min(joint.max_velocity, UNLIMITED) for joint in joints},
        "max_effort": {joint.name: min(joint.max_effort, UNLIMITED) for joint in joints},
    }
    for quantity in ISAAC_LAB_NAMES:
        if declared := entity.joint_drive_props.per_joint(quantity, entity.description.joint_names):
            settings[quantity] = settings.get(quantity, {}) | declared
    # A position drive would fight the leader of a mimic joint, and a velocity or effort action.
    freed = [("effort", [joint.name for joint in joints if joint.mimic])]
    for term in deployment.env.actions.values():
        freed.append(terms.find("action", term.func).driven_joints(term.params, entity, deployment.robot))
    for drive, names in freed:
        for gain in FREED_GAINS[drive]:
            settings[gain] |= dict.fromkeys(names, 0.0)
    if deployment.physics == "newton":
        settings["armature"] = _steadying_armature(deployment, settings) | settings.get("armature", {})
    return {ISAAC_LAB_NAMES[quantity]: values for quantity, values in settings.items()}


def _steadying_armature(deployment: Deployment, settings: dict[str, Any]) -> dict[str, float]:
    """The least inertia at which a drive is stable when integrated explicitly, as MJWarp does at its effort limit."""
    physics = deployment.physics_config
    dt = physics.physics_dt / (physics.num_substeps or NEWTON_SUBSTEPS)
    return {name: settings["damping"][name] * dt / 2 + gain * dt**2 / 4 for name, gain in settings["stiffness"].items()}
