"""Finds what a demonstration goes by that differs between episodes, and that the policy's observations do not tell."""

from collections.abc import Iterator
from typing import Any

from rltask.declaration.deployment import Deployment
from rltask.declaration.references import EntityRef, TargetKey
from rltask.declaration.scope import TermLookup
from rltask.declaration.terms import nested


def unobserved(deployment: Deployment, terms: TermLookup) -> list[str]:
    """Nothing is known if the policy has an image, or an observation of the user's own."""
    seen = [term for term in deployment.env.observations.values() if term.group == "policy" and term.mode == "add"]
    if not deployment.demonstration or deployment.env.images or any(terms.is_users(term.func or "") for term in seen):
        return []
    places, turns = set[str](), set[str]()
    for term in seen:
        known, params = terms.find("observation", term.func or "").target, dict(term.params)
        turns |= _read_by(params.pop("axes_cfg", None))
        read = _read_by(params) | {_target(params.get("command_name"))}
        places |= set() if hasattr(known, "hides_position") else read
        turns |= read if hasattr(known, "tells_orientation") or not terms.is_builtin(term.func or "") else set()
    moved, turned = _drawn(deployment)
    gaps = [f"where {name} is" for name in sorted(_read_by(deployment.demonstration) & moved - places)]
    can_turn = any(_can_turn(deployment, terms))
    return gaps + [f"how {name} is turned" for name in sorted(_aligned(deployment) & turned - turns) if can_turn]


def _target(key: Any) -> str:
    return f"the target '{key}'"


def _read_by(block: Any) -> set[str]:
    values = list(nested(block))
    entities = {f"'{value.uid}'" for value in values if isinstance(value, EntityRef)}
    return entities | {_target(value) for value in values if isinstance(value, TargetKey)}


def _drawn(deployment: Deployment) -> tuple[set[str], set[str]]:
    """What events may move, and what they may turn."""
    moved = set(map(_target, deployment.targets_read))
    turned = set(moved)
    for event in deployment.env.events.values():
        params = event.params
        if event.func == "randomize_target_pose" and not params["reference_entity_cfg"]:
            own, (low, high) = {_target(params["store_key"])}, params["position_range"]
            moved -= own if low == high else set()
            turned -= set() if params["rotation_range"] else own
        elif event.func == "randomize_rigid_object_pose":
            moved |= _read_by(params)
            turned |= _read_by(params) if params["rotation_range"] else set()
        elif not event.func.startswith("randomize_"):
            moved, turned = moved | _read_by(params), turned | _read_by(params)
    return moved - {f"'{uid}'" for uid in deployment.all_robots}, turned


def _aligned(deployment: Deployment) -> set[str]:
    """What the hand turns to suit: an object with corners, and a goal under ``align``."""
    steps = deployment.demonstration or []
    picks = [step.pick for step in steps if step.pick]
    picked = [pick for pick in picks if not all(shape.radius for shape in deployment.objects[pick.entity.uid].shapes)]
    return _read_by(
        [picked, [step.insert or step.place for step in steps if step.insert or (step.place and step.place.align)]]
    )


def _can_turn(deployment: Deployment, terms: TermLookup) -> Iterator[bool]:
    for term in deployment.env.actions.values():
        action, robot = terms.find("action", term.func).target, deployment.robot_of(term.params)
        if robot.parts[robot.default_part][-1] in action.joints(robot, term.params):
            yield action.turning(robot, term.params)[1]
