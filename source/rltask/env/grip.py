"""How hard fingers press by default, and how many solver iterations that takes.

PhysX resolves one contact at a time, so a light object between two fingers gives way by about
``force / mass * (physics_dt / iterations)^2``. At a gripper's full force that is more than a small object's width.
"""

import math

from rltask.assets.kinematics import STANDARD_GRAVITY
from rltask.declaration.attributes import DEFAULT_DENSITY
from rltask.declaration.deployment import Deployment
from rltask.declaration.physics import POSITION_ITERATIONS
from rltask.declaration.scene import RigidObject

LEAST_FORCE, MOST_FORCE = 5.0, 100.0
"""Newtons on each finger."""
WEIGHTS_HELD = 4.0
"""The force is at least this many times the heaviest object's weight."""
GIVE = 4e-4
"""Metres by which the fingers may sink into the lightest object."""
PAD_RADIUS = 0.006
"""Metres: the mean lever of the friction on a fingertip."""
MOST_ITERATIONS = 64


def grip_force(deployment: Deployment) -> float:
    """The most that the lightest object bears without more iterations, or what the heaviest needs if that is more."""
    if not (masses := _object_masses(deployment)):
        return MOST_FORCE
    iterations = deployment.physics_config.position_iterations
    borne = _borne(deployment, min(masses), iterations or POSITION_ITERATIONS)
    least = min(LEAST_FORCE, _borne(deployment, min(masses), iterations or MOST_ITERATIONS))
    # A drawer's handle is gripped as an object is.
    needed = WEIGHTS_HELD * max(STANDARD_GRAVITY * max(masses), LEAST_FORCE * bool(deployment.articulation))
    return min(max(borne, least, needed, _force_at_an_end(deployment)), MOST_FORCE)


def _force_at_an_end(deployment: Deployment) -> float:
    """Two hands share an object by its ends, where friction must also keep its weight from turning it."""
    if sum(len(robot.grippers) for robot in deployment.all_robots.values()) < 2:
        return 0.0
    objects = [deployment.objects[uid] for uid in deployment.objects_of_type("dynamic")]
    moments = [max(_masses(entity)) * max(shape.length for shape in entity.shapes) / 2 for entity in objects]
    return WEIGHTS_HELD * STANDARD_GRAVITY * max(moments) / PAD_RADIUS


def position_iterations(deployment: Deployment) -> int | None:
    """The declared number, or as many as let the lightest object bear the grip. None on Newton."""
    if deployment.physics != "physx" or deployment.physics_config.position_iterations:
        return deployment.physics_config.position_iterations
    if not (any(robot.grippers for robot in deployment.all_robots.values()) and (masses := _object_masses(deployment))):
        return POSITION_ITERATIONS
    needed = math.sqrt(grip_force(deployment) / _borne(deployment, min(masses), 1))
    return min(max(math.ceil(needed - 1e-6), POSITION_ITERATIONS), MOST_ITERATIONS)


def _borne(deployment: Deployment, mass: float, iterations: int) -> float:
    return GIVE * mass * (iterations / deployment.physics_config.physics_dt) ** 2


def _object_masses(deployment: Deployment) -> list[float]:
    """Those of the moving objects, with the ends of each range that an event draws one from."""
    masses = {uid: _masses(deployment.objects[uid]) for uid in deployment.objects_of_type("dynamic")}
    drawn = [
        end * mass
        for event in deployment.env.events.values()
        if event.func == "randomize_rigid_object_mass" and event.params.keys() == {"entity_cfg", "mass_range", "scale"}
        for end in event.params["mass_range"]
        for mass in (masses[event.params["entity_cfg"].uid] if event.params["scale"] else [1])
    ]
    return [*(mass for own in masses.values() for mass in own), *drawn]


def _masses(entity: RigidObject) -> list[float]:
    declared = entity.attrs.mass_props
    density = declared.density or DEFAULT_DENSITY
    return [declared.mass] if declared.mass else [max(shape.volume, 1e-9) * density for shape in entity.shapes]
