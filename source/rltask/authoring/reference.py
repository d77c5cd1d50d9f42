"""The reference of terms, read from their signatures and docstrings."""

import json
import textwrap
from typing import Any

from rltask.mdp.isaaclab_facts import PREFIX, unmet_need
from rltask.mdp.isaaclab_terms import isaaclab_names
from rltask.mdp.signatures import REQUIRED, TermSpec
from rltask.mdp.table import BUILTINS

SECTIONS = {
    "condition": ("Conditions", "`rl_task.success`, `failure`, `truncation` and `signals`"),
    "action": ("Actions", "`env.actions`"),
    "observation": ("Observations", "`env.observations`"),
    "modifier": ("Observation modifiers", "`env.observations`, with `mode: modify`"),
    "filter": ("Observation filters", "an observation's `modifiers`"),
    "reward": ("Rewards", "`env.rewards`"),
    "event": ("Events", "`env.events`"),
    "command": ("Commands", "`env.commands`"),
    "curriculum": ("Curriculum", "`env.curriculum`"),
}
_NAMED_TYPES = {
    "EntityRef": ("entity", "Any uid, or `{uid: NAME, joint_names: [...], link_names: [...]}`. Names are patterns"),
    "FrameRef": ("frame", "An object, an articulation's base, `{uid: NAME, link_names: ONE}`, or `tcp`"),
    "MovableRef": ("movable", "A dynamic or kinematic object, or an articulation"),
    "DynamicRef": ("dynamic object", "A rigid object that forces move"),
    "JointsRef": ("joints", "The robot or an articulation, optionally with `joint_names`. Null is the whole robot"),
    "BodiesRef": ("bodies", "Any object, or an articulation optionally with `link_names`"),
    "SensedRef": ("sensed bodies", "A dynamic object, or an articulation optionally with `link_names`"),
    "ConditionTerm": ("condition", "`{func: NAME, params: {...}}`"),
}
_WORDS = {"boolean": "flag", "string": "name"}
_BOUNDS = {"exclusiveMinimum": ">", "minimum": ">=", "maximum": "<="}
_UNBOUNDED = 1e9


def describe(spec: TermSpec) -> dict[str, Any]:
    """A term as plain data."""
    schema = spec.model.model_json_schema()
    parameters = []
    for parameter in spec.parameters:
        field, is_required = schema["properties"][parameter.name], parameter.default is REQUIRED
        entry = {"name": parameter.name, "type": _type(field, schema.get("$defs", {})), "required": is_required}
        parameters.append(entry if is_required else entry | {"default": field.get("default")})
    return {"name": spec.name, "kind": spec.kind, "description": spec.summary, "parameters": parameters}


def as_text(spec: TermSpec) -> str:
    lines = [f"{spec.name} ({spec.kind})", textwrap.indent(spec.summary, "  ")]
    for parameter in describe(spec)["parameters"]:
        lines.append(f"    {parameter['name']}: {parameter['type']}{_default(parameter, ' = {}')}")
    return "\n".join(filter(None, lines))


def as_markdown() -> str:
    """The page of built-in terms, which also lists Isaac Lab's."""
    lines = [
        "# Terms",
        "",
        "Generated from the terms' signatures by `rltask terms --markdown`. `rltask terms NAME` prints one term, "
        "Isaac Lab's too.",
        "[Writing a task](writing-a-task.md) shows how terms combine. Units are metres, kilograms, seconds and "
        "radians, except `rotation_range`, which is XYZ Euler degrees.",
        "A parameter without a default is required.",
        "",
        "| Type | What a file gives |",
        "|---|---|",
        *(f"| {word} | {meaning} |" for word, meaning in _NAMED_TYPES.values()),
    ]
    for kind, (title, place) in SECTIONS.items():
        lines += ["", f"## {title}", "", f"Under {place}."]
        module = None
        for spec in BUILTINS[kind].values():
            if module is not spec.module:
                module = spec.module
                lines += ["", " ".join(str(module.__doc__).split()).replace("``", "`")]
                lines += ["", "| Term | Definition | Parameters |", "|---|---|---|"]
            parameters = [
                f"`{parameter['name']}`: {parameter['type']}{_default(parameter, ' = `{}`')}"
                for parameter in describe(spec)["parameters"]
            ]
            lines.append(f"| `{spec.name}` | {' '.join(spec.summary.split())} | {'<br>'.join(parameters)} |")
        if names := [f"`{name.removeprefix(PREFIX)}`" for name in isaaclab_names(kind)]:
            lines += ["", f"Isaac Lab's, as `{PREFIX}NAME`: {', '.join(names)}."]
    lines += ["", "## Isaac Lab's terms that are refused", "", "| Need, which a deployment cannot declare | Terms |"]
    needs: dict[str | None, list[str]] = {}
    for name in (name.removeprefix(PREFIX) for kind in SECTIONS for name in isaaclab_names(kind, usable=False)):
        needs.setdefault(unmet_need(name), []).append(f"`{name}`")
    return "\n".join([*lines, "|---|---|", *(f"| {need} | {', '.join(names)} |" for need, names in needs.items()), ""])


def _default(parameter: dict[str, Any], form: str) -> str:
    return "" if parameter["required"] else form.format(json.dumps(parameter["default"]).replace('"', ""))


def _type(field: dict[str, Any], definitions: dict[str, Any]) -> str:
    """A JSON Schema in a few words."""

    def inner(part: dict[str, Any]) -> str:
        return _type(part, definitions)

    if name := field.get("$ref", "").rpartition("/")[2]:
        return _NAMED_TYPES[name][0] if name in _NAMED_TYPES else inner(definitions[name])
    if members := field.get("anyOf") or field.get("oneOf"):
        return " or ".join(dict.fromkeys(inner(member) for member in members if member.get("type") != "null"))
    if "enum" in field or "const" in field:
        return " or ".join(map(str, field.get("enum") or [field["const"]]))
    match field.get("type"):
        case "array" if "prefixItems" in field:
            return f"[{', '.join(map(inner, field['prefixItems']))}]"
        case "array":
            count = f"{field['maxItems']} x " if "maxItems" in field else ""
            return f"[{count}{inner(field.get('items', {}))}{'' if count else ', ...'}]"
        case "object" if "properties" in field:
            return "{" + ", ".join(f"{key}: {inner(value)}" for key, value in field["properties"].items()) + "}"
        case "object":
            values = field.get("additionalProperties")
            return f"{{name: {inner(values if isinstance(values, dict) else {})}}}"
        case list():
            return "entity"
    bounds = [f"{sign} {field[key]:g}" for key, sign in _BOUNDS.items() if abs(field.get(key, _UNBOUNDED)) < _UNBOUNDED]
    word = str(field.get("type", "any value"))
    return " ".join([_WORDS.get(word, word), *([" and ".join(bounds)] if bounds else [])])
