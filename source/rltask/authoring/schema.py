"""One JSON Schema for task files, components and agent files, with every term's parameters."""

from typing import Any

from pydantic.json_schema import models_json_schema

from rltask.declaration import terms as blocks
from rltask.declaration.agent import Agent
from rltask.declaration.components import COMPONENT_KEYS, ROBOT_OVERRIDES, SCENE_KEYS
from rltask.declaration.deployment import Deployment
from rltask.mdp.signatures import LEADING, REQUIRED, TermSpec
from rltask.mdp.table import TermTable

Schema = dict[str, Any]
BLOCKS = (
    blocks.ActionTerm,
    blocks.CommandTerm,
    blocks.ConditionTerm,
    blocks.CurriculumTerm,
    blocks.EventTerm,
    blocks.FilterTerm,
    blocks.RewardTerm,
)


def json_schema(terms: TermTable) -> Schema:
    """It knows keys and types. Names that refer to something else in the file are for ``rltask check``."""
    specs = {kind: terms.specs(kind) for kind in LEADING}
    models = [Deployment, Agent, *(spec.model for of_kind in specs.values() for spec in of_kind)]
    references, top = models_json_schema([(model, "validation") for model in models])
    definitions = top["$defs"]

    def choice(kind: str) -> Schema:
        cases = [_case(spec, references[spec.model, "validation"]) for spec in specs[kind]]
        # A `modify` term may only add noise or the like.
        names = [spec.name for spec in specs[kind]] + [None] * (kind == "modifier")
        return {"properties": {"func": {"enum": names}}, "allOf": cases}

    for definition in definitions.values():
        _allow_empty_keys(definition)
    for block in BLOCKS:
        definitions[block.__name__]["allOf"] = [choice(block.kind)]
    modifies = _has("mode", "modify")
    definitions["ObservationTerm"] |= {
        "type": "object",
        "if": modifies,
        "then": choice("modifier"),
        "else": choice("observation") | {"required": ["func"]},
    }
    _add_components(definitions)
    kinds = [
        (["environment_id"], "Environment"),
        (["embodiment_id"], "Embodiment"),
        (["id", "robot", "robots", "embodiment", "environment", "rl_task"], "Deployment"),
        (["physics"], "Environment"),
        (["simulation"], "Embodiment"),
    ]
    by_keys = _reference("Agent")
    for keys, name in reversed(kinds):
        by_keys = {"if": {"anyOf": [{"required": [key]} for key in keys]}, "then": _reference(name), "else": by_keys}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "An rltask task file, component or agent file",
        "type": "object",
        **by_keys,
        "$defs": definitions,
    }


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _has(key: str, value: str) -> Schema:
    return {"type": "object", "properties": {key: {"const": value}}, "required": [key]}


def _case(spec: TermSpec, parameters: Schema) -> Schema:
    needs_params = any(parameter.default is REQUIRED for parameter in spec.parameters)
    then = {
        "properties": {
            "func": {"description": spec.summary},
            "params": parameters if needs_params else {"if": {"type": "null"}, "else": parameters},
        },
        "required": ["params"] * needs_params,
    }
    return {"if": _has("func", spec.name), "then": then}


def _allow_empty_keys(definition: Schema) -> None:
    """The loader takes a key with nothing after it for an empty list or mapping."""
    for field in definition.get("properties", {}).values():
        if field.get("default") in ([], {}) and field.get("type") in ("array", "object"):
            field["type"] = [field["type"], "null"]
    if definition.get("type") == "object" and not definition.get("required"):
        definition["type"] = ["object", "null"]


def _mapping(properties: Schema, *required: str) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _add_components(definitions: Schema) -> None:
    deployment = definitions["Deployment"]
    keys, robot, text = dict(deployment["properties"]), definitions["Robot"]["properties"], {"type": "string"}
    simulations = {"environment": _mapping({key: keys[key] for key in SCENE_KEYS}), "embodiment": keys["robot"]}
    for kind, allowed in COMPONENT_KEYS.items():
        known = keys | {f"{kind}_id": text, "simulation": simulations[kind]}
        definitions[kind.title()] = _mapping({key: known[key] for key in allowed})
    overrides = _mapping({key: robot[key] for key in ROBOT_OVERRIDES}) | {"type": ["object", "null"]}
    deployment["properties"] |= {
        "environment": _mapping({"component": text}, "component"),
        "embodiment": _mapping({"component": text, "overrides": overrides}, "component"),
    }
    deployment["required"] = ["id"]
    deployment["allOf"] = [
        {"anyOf": [{"required": [key]} for key in choices]}
        for choices in (("robot", "robots", "embodiment"), ("physics", "environment"))
    ]
