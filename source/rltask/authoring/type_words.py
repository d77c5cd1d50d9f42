"""Puts a parameter's type in a few words."""

from typing import Any

NAMED_TYPES = {
    "EntityRef": ("entity", "Any uid, or `{uid: NAME, joint_names: [...], link_names: [...]}`. Names are patterns"),
    "FrameRef": (
        "frame",
        "An object, an articulation's base, `{uid: NAME, link_names: ONE}`, or `tcp`. "
        "As a mapping it takes an `offset` in metres and a `rotation` in degrees, both in its own axes",
    ),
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


def in_words(field: dict[str, Any], definitions: dict[str, Any]) -> str:
    """``field`` is a JSON Schema."""

    def inner(part: dict[str, Any]) -> str:
        return in_words(part, definitions)

    if name := field.get("$ref", "").rpartition("/")[2]:
        return NAMED_TYPES[name][0] if name in NAMED_TYPES else inner(definitions[name])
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
