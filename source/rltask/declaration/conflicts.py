"""Mistakes that lie between the blocks of a deployment. They are found in raw data, whatever else is wrong with it."""

from collections.abc import Iterator
from typing import Any

from rltask.declaration.deployment import DEFAULT_OBSERVATIONS
from rltask.declaration.fields import Location
from rltask.declaration.references import TCP
from rltask.declaration.survey import entity_blocks, section
from rltask.errors import suggest

# Isaac Lab keeps entities and terms as attributes of its configurations, beside their own settings and methods.
_METHODS = "copy replace validate to_dict from_dict"
RESERVED_UIDS = frozenset(
    f"{_METHODS} {TCP} ground terrain class_type num_envs env_spacing lazy_sensor_update replicate_physics "
    "filter_collisions clone_in_fabric clone_cfg".split()
)
RESERVED_TERMS = frozenset(f"{_METHODS} debug_vis".split())
"""Of actions and commands."""
RESERVED_ENTRIES = frozenset(
    f"{_METHODS} concatenate_dim concatenate_terms enable_corruption flatten_history_dim history_length "
    "history_order".split()
)
_TAKEN = "Isaac Lab uses the name '{}' for a setting. Give the term another name."


def conflicts(raw: dict[str, Any]) -> Iterator[tuple[Location, str]]:
    if raw.get("rl_task") is not None and raw.get("task_program") is not None:
        yield ("task_program",), "a deployment has `rl_task` or `task_program`, not both. Split it into two files."
    if not section(raw, "env", "actions") and raw.get("task_program") is None:
        yield ("env", "actions"), "a task needs an action, such as `arm: {func: RelativeJointPositionAction}`."
    seen = []
    for location, uid, _ in entity_blocks(raw):
        if isinstance(uid, str) and (uid in seen or uid in RESERVED_UIDS):
            yield (*location, "uid"), f"'{uid}' is {'used twice' if uid in seen else 'reserved'}. Choose another uid."
        seen.append(uid)
    for kind in ("actions", "commands"):
        for name in section(raw, "env", kind).keys() & RESERVED_TERMS:
            yield ("env", kind, name), _TAKEN.format(name)
    yield from _observation_conflicts(raw)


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
            if name in RESERVED_ENTRIES or name.startswith("__"):
                yield location, _TAKEN.format(name)
            names.append(name)
            has_policy_entry |= section(term).get("group") != "critic"
    if not has_policy_entry:
        yield ("env", "observations"), "the policy observes nothing. Add a term, or keep the default observations."
