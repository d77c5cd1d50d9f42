"""The reference of terms, read from their signatures and docstrings."""

import json
import textwrap
from typing import Any

from rltask.authoring.type_words import NAMED_TYPES, in_words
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


def describe(spec: TermSpec) -> dict[str, Any]:
    """A term as plain data."""
    schema = spec.model.model_json_schema()
    parameters = []
    for parameter in spec.parameters:
        field, is_required = schema["properties"][parameter.name], parameter.default is REQUIRED
        entry = {"name": parameter.name, "type": in_words(field, schema.get("$defs", {})), "required": is_required}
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
        *(f"| {word} | {meaning} |" for word, meaning in NAMED_TYPES.values()),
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
    lines += ["", "## Isaac Lab's terms that are refused", "", "| Need, which a task file cannot declare | Terms |"]
    needs: dict[str | None, list[str]] = {}
    for name in (name.removeprefix(PREFIX) for kind in SECTIONS for name in isaaclab_names(kind, usable=False)):
        needs.setdefault(unmet_need(name), []).append(f"`{name}`")
    return "\n".join([*lines, "|---|---|", *(f"| {need} | {', '.join(names)} |" for need, names in needs.items()), ""])


def _default(parameter: dict[str, Any], form: str) -> str:
    return "" if parameter["required"] else form.format(json.dumps(parameter["default"]).replace('"', ""))
