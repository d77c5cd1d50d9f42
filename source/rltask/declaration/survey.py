"""Collects the names that an unchecked deployment declares, and finds the conflicts among them.

It works on raw data and tolerates any mistake, so that one run can report every problem.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from rltask.declaration.deployment import DEFAULT_OBSERVATIONS
from rltask.declaration.fields import Location
from rltask.declaration.jointed import Jointed, Robot
from rltask.declaration.references import TCP
from rltask.declaration.scope import Scope, TermLookup
from rltask.declaration.terms import CONDITION_GROUPS, name_conditions
from rltask.errors import suggest

# Isaac Lab keeps entities and its own scene settings in one namespace.
RESERVED_UIDS = frozenset(
    f"{TCP} ground terrain class_type num_envs env_spacing lazy_sensor_update replicate_physics filter_collisions "
    "clone_in_fabric clone_cfg copy replace validate to_dict from_dict".split()
)


def section(data: Any, *path: str) -> dict[Any, Any]:
    """The mapping at a path, or an empty one."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def survey(raw: dict[str, Any], terms: TermLookup) -> Scope:
    scope = Scope(terms, raw, backend="newton" if raw.get("physics") == "newton" else "physx")
    entities = list(_entities(raw))
    if isinstance(raw.get("robot"), dict) and all(isinstance(uid, str) for _, uid, _ in entities):
        scope.robot = entities[0][1]
        scope.kinds = {uid: _kind(location, block) for location, uid, block in entities}
    for location, uid, block in entities:
        if location[0] in ("robot", "articulation") and isinstance(uid, str):
            model = Robot if location[0] == "robot" else Jointed
            source = {key: block[key] for key in ("robot_type", "fpath", "urdf_cfg") if key in block}
            with contextlib.suppress(ValidationError):
                entity = model.model_validate({"uid": "any", **source})
                scope.descriptions[uid] = entity.description
                if isinstance(entity, Robot):
                    scope.parts = list({**entity.parts, **dict.fromkeys(map(str, section(block, "control_parts")))})
    with contextlib.suppress(ValidationError):
        scope.robot_model = Robot.model_validate(raw.get("robot"))
    scope.commands = list(map(str, section(raw, "env", "commands")))
    scope.targets = _targets(raw, terms)
    groups = [(group, section(raw, "rl_task", group)) for group in CONDITION_GROUPS]
    scope.conditions = [name for group, conditions in groups for name in _condition_names(group, conditions)]
    return scope


def conflicts(raw: dict[str, Any]) -> Iterator[tuple[Location, str]]:
    if raw.get("rl_task") is not None and raw.get("task_program") is not None:
        yield ("task_program",), "a deployment has `rl_task` or `task_program`, not both. Split it into two files."
    if not section(raw, "env", "actions") and raw.get("task_program") is None:
        yield ("env", "actions"), "a task needs an action, such as `arm: {func: RelativeJointPositionAction}`."
    seen = []
    for location, uid, _ in _entities(raw):
        if isinstance(uid, str) and (uid in seen or uid in RESERVED_UIDS):
            yield (*location, "uid"), f"'{uid}' is {'used twice' if uid in seen else 'reserved'}. Choose another uid."
        seen.append(uid)
    yield from _observation_conflicts(raw)


def _entities(raw: dict[str, Any]) -> Iterator[tuple[Location, Any, dict[str, Any]]]:
    yield ("robot",), section(raw, "robot").get("uid", "robot"), section(raw, "robot")
    for key in ("articulation", "rigid_object", "background"):
        for index, block in enumerate(raw[key] if isinstance(raw.get(key), list) else []):
            yield (key, index), section(block).get("uid"), section(block)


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
        params = section(condition, "params")
        while "condition" in params:
            params = section(params, "condition", "params")
        yield from _condition_names(f"{prefix}.{name}", params.get("conditions"))


def _observation_conflicts(raw: dict[str, Any]) -> Iterator[tuple[Location, str]]:
    defaults = section(raw, "env").get("default_observations", DEFAULT_OBSERVATIONS)
    names = list(map(str, defaults)) if isinstance(defaults, list | tuple) else []
    has_policy_entry, settings = bool(names), set()
    for key, term in section(raw, "env", "observations").items():
        name, location = str(section(term).get("name") or key), ("env", "observations", key, "name")
        for setting in ("noise", "clip", "scale", "history_length"):
            if section(term).get(setting) not in (None, 0):
                if (name, setting) in settings:
                    yield (*location[:3], setting), f"the entry '{name}' already has `{setting}`. Set it once."
                settings.add((name, setting))
        if section(term).get("mode") == "modify":
            if name not in names:
                yield location, f"there is no entry '{name}' above this one to modify. {suggest(name, names)}"
        elif name in names:
            yield location, f"the entry '{name}' exists. Choose another name, or use `mode: modify`."
        else:
            names.append(name)
            has_policy_entry |= section(term).get("group") != "critic"
    if not has_policy_entry:
        yield ("env", "observations"), "the policy observes nothing. Add a term, or keep the default observations."
