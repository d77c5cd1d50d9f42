"""Collects the names that an unchecked task declares.

It works on raw data and tolerates any mistake, so that one run can report every problem.
"""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from rltask.declaration.fields import Location
from rltask.declaration.jointed import Articulation, Jointed
from rltask.declaration.robot import Robot
from rltask.declaration.scope import Scope, TermLookup
from rltask.declaration.terms import CONDITION_GROUPS, TERM_SECTIONS, name_conditions

ROBOT_KEYS = ("robot", "robots")


def section(data: Any, *path: str) -> dict[Any, Any]:
    """The mapping at a path, or an empty one."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def survey(raw: dict[str, Any], terms: TermLookup) -> Scope:
    scope = Scope(terms, backend="newton" if raw.get("physics") == "newton" else "physx")
    if raw.get("physics_version") == 1:
        scope.physics_version = 1
    entities = list(entity_blocks(raw))
    robots = [uid for location, uid, block in entities if location[0] in ROBOT_KEYS and block]
    if robots and all(isinstance(uid, str) for _, uid, _ in entities) and len({*robots}) == len(robots):
        scope.robots = dict.fromkeys(robots)
        scope.kinds = {uid: _kind(location, block) for location, uid, block in entities}
    parts: dict[str, list[str]] = {}
    for location, uid, block in entities:
        if location[0] in (*ROBOT_KEYS, "articulation") and isinstance(uid, str):
            model = Robot if location[0] in ROBOT_KEYS else Articulation
            whole = _valid(model, block, scope)
            # Even a block with a mistake has a model, against which the names in terms can be checked.
            source = {key: block[key] for key in ("robot_type", "fpath", "urdf_cfg") if key in block}
            if entity := whole or _valid(model, {"uid": "any", **source}, scope):
                scope.descriptions[uid] = entity.description
            if isinstance(entity, Robot):
                scope.robots |= {uid: whole} if uid in scope.robots else {}
                parts[uid] = list({**entity.parts, **dict.fromkeys(map(str, section(block, "control_parts")))})
    if parts and len(parts) == len(robots):
        scope.parts = [f"{uid}/{part}" if len(parts) > 1 else part for uid, own in parts.items() for part in own]
    sensors = raw["sensor"] if isinstance(raw.get("sensor"), list) else []
    scope.cameras = [str(section(block).get("uid")) for block in sensors]
    scope.term_names = {key: list(map(str, section(raw, "env", key))) for key in TERM_SECTIONS}
    scope.targets = _targets(raw, terms)
    groups = [(group, section(raw, "rl_task", group)) for group in CONDITION_GROUPS]
    scope.conditions = [name for group, conditions in groups for name in _condition_names(group, conditions)]
    return scope


def entity_blocks(raw: dict[str, Any]) -> Iterator[tuple[Location, Any, dict[str, Any]]]:
    if not raw.get("robots"):
        yield ("robot",), section(raw, "robot").get("uid", "robot"), section(raw, "robot")
    for key in ("robots", "articulation", "rigid_object", "background"):
        for index, block in enumerate(raw[key] if isinstance(raw.get(key), list) else []):
            yield (key, index), section(block).get("uid", "robot" if key == "robots" else None), section(block)


def _valid(model: type[Jointed], block: Any, scope: Scope) -> Jointed | None:
    try:
        return model.model_validate(block, context=scope)
    except ValidationError:
        return None


def _kind(location: Location, block: dict[str, Any]) -> str:
    if location[0] == "rigid_object":
        return block["body_type"] if block.get("body_type") in ("kinematic", "static") else "dynamic"
    return "static" if location[0] == "background" else "articulation"


def _targets(raw: dict[str, Any], terms: TermLookup) -> list[str] | None:
    """None where a user's event may store any target."""
    targets = list(map(str, section(raw, "env", "commands")))
    for event in map(section, section(raw, "env", "events").values()):
        name = str(event.get("func"))
        if not terms.is_builtin(name) and not name.startswith("isaaclab."):
            return None
        if name == "randomize_target_pose" and event.get("mode") != "interval":
            targets.append(str(section(event, "params").get("store_key", "target_pose")))
    return targets


def _condition_names(prefix: str, conditions: Any) -> Iterator[str]:
    for name, condition in section(name_conditions(conditions)).items():
        yield f"{prefix}.{name}"
        while "condition" in (params := section(condition, "params")):
            condition = params["condition"]
        yield from _condition_names(f"{prefix}.{name}", params.get("conditions"))
