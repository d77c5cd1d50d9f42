"""Drives that fit a robot's model: its inertia, its effort and speed limits, and the time step."""

import math
from dataclasses import dataclass

from rltask.assets.description import Description, Joint
from rltask.assets.gripper import Gripper
from rltask.assets.kinematics import joint_loads

QUICKEST_RESPONSE = 0.01
"""Seconds. A shorter time step makes the drives no stiffer, so it changes only the precision."""
USUAL_SPEED = {"revolute": math.pi, "prismatic": 1.0}
"""For a joint whose model states none."""
TIP_SPEED = 0.3
"""Metres per second. A faster finger knocks an object away before the other arrives."""
TIP_ERROR = 0.001
"""Metres from its target at which a finger presses with its full force."""
SELF_LOCKING = 0.25
"""The friction of a finger's gear, as a share of its grip. Without it, two fingers at full force drift together."""


@dataclass
class Drive:
    """One joint's settings, in SI units. None leaves a setting to the model's file."""

    stiffness: float = 0.0
    damping: float = 0.0
    max_velocity: float = math.inf
    max_effort: float = math.inf
    armature: float | None = None
    friction: float | None = None
    passive_damping: float | None = None
    """Damping in the joint itself, which neither the drive's target nor its effort limit affects."""
    drive_type: str = "force"


def fit_arm(description: Description, drives: dict[str, Drive], physics_dt: float) -> None:
    """Fills in the gains of drives whose limits are set, and those limits and armatures that are not."""
    loads, response = joint_loads(description), max(physics_dt, QUICKEST_RESPONSE)
    joints, lag = [description.joint(name) for name in drives], response
    for joint in joints:
        drive, load = drives[joint.name], loads[joint.name]
        peers = [loads[other.name] for other in description.joints if other.kind == joint.kind]
        if math.isinf(drive.max_velocity):
            drive.max_velocity = USUAL_SPEED[joint.kind]
        if math.isinf(drive.max_effort):
            # Enough to hold itself and to reach full speed in a tenth of a second. A wrist also carries a payload.
            needs = [2 * each.weight + each.inertia * drive.max_velocity / 0.1 for each in (load, *peers)]
            drive.max_effort = max(needs[0], max(needs) / 5)
        if drive.armature is None:
            # A geared motor needs about one step to reach full speed. Without that inertia the solver does not settle.
            rotor = drive.max_effort * response / drive.max_velocity if drive.max_velocity else 0.0
            drive.armature = min(rotor, max(peer.inertia for peer in peers))
        inertia = load.inertia + drive.armature
        drive.stiffness = 4 * inertia / response**2
        if drive.max_effort:
            lag = max(lag, drive.max_velocity * inertia / (2 * drive.max_effort))
    # Damping over stiffness is a drive's lag. It leaves the weakest joint time to brake, and is the same for all
    # joints, so that a TCP moves in a straight line.
    for drive in drives.values():
        drive.damping = drive.stiffness * min(lag, 2 * response)


def fit_gripper(
    description: Description, gripper: Gripper, drives: dict[str, Drive], force: float, physics_dt: float
) -> None:
    """Fills in the drives of a gripper's joints, so that each fingertip presses with ``force`` newtons at most."""
    response = 2 * max(physics_dt, QUICKEST_RESPONSE)
    for joint in gripper.leaders:
        drive, speeds = drives[joint.name], gripper.tip_speeds(joint)
        lever = max(float(speeds.max()), 0.01 if joint.kind == "revolute" else 0.1)
        grip = force * max(float(speeds.sum()), lever)
        locking = SELF_LOCKING * (len(gripper.leaders) > 1)
        drive.max_effort = min(drive.max_effort, grip * (1 + locking))
        drive.max_velocity = min(drive.max_velocity, TIP_SPEED / lever)
        # The hand's controller works against the model's own friction, which would stall a gentle grip.
        drive.friction = drive.max_effort * locking / (1 + locking)
        drive.passive_damping = 2 * drive.friction / drive.max_velocity
        drive.stiffness = drive.max_effort * lever / TIP_ERROR
        rotor = drive.max_effort * response / drive.max_velocity
        followers = _followers(description, joint)
        for name, multiplier in ({joint.name: 1.0} | followers).items():
            # Spread over a linkage, it keeps each light link from being flung off its constraint.
            drives[name].armature = max(drives[name].armature or 0.0, rotor / (1 + len(followers)) / multiplier**2)
        for name in followers:
            drives[name].friction = drives[name].passive_damping = 0.0
        inertia = rotor + joint_loads(description)[joint.name].inertia
        drive.damping = max(drive.stiffness * response, 2 * math.sqrt(drive.stiffness * inertia))


def _followers(description: Description, leader: Joint) -> dict[str, float]:
    """The multiplier of each, taken as 1 for a joint that hardly moves."""
    mimics = {joint.name: joint.mimic for joint in description.joints if joint.mimic}
    return {
        name: mimic.multiplier if abs(mimic.multiplier) > 0.1 or description.joint(name).kind != leader.kind else 1.0
        for name, mimic in mimics.items()
        if mimic.leader == leader.name and mimic.multiplier
    }
