"""Checks that several terms make while a file loads. They read the raw file, so they tolerate any mistake in it."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

from rltask.declaration.scope import Scope, declared
from rltask.declaration.survey import innermost, section
from rltask.declaration.terms import name_conditions


def two_entities(params: dict[str, Any], _scope: Scope) -> None:
    if params["entity_cfg"].uid == params["other_cfg"].uid:
        raise ValueError("contact is measured between two different entities.")


def term_name(noun: str) -> Any:
    """The type of a name under ``env.actions``, ``env.rewards`` and the like."""
    return Annotated[str, declared(noun, lambda scope: list(map(str, section(scope.raw, "env", f"{noun}s"))))]


def declared_condition(scope: Scope, dotted: str) -> dict[str, Any]:
    """The block of a condition such as ``success.task.lifted``."""
    group, name, *parts = dotted.split(".")
    node = section(scope.raw, "rl_task", group, name)
    for part in parts:
        node = section(name_conditions(section(innermost(node), "params").get("conditions")), part)
    return node


def declared_actions(scope: Scope) -> Iterator[tuple[str, list[str]]]:
    """Each well-formed built-in action with the joints that it drives."""
    terms: Any = scope.terms
    for name, block in section(scope.raw, "env", "actions").items():
        if terms.is_builtin(func := str(section(block).get("func"))):
            with contextlib.suppress(ValueError, KeyError):
                spec = terms.find("action", func)
                yield str(name), spec.target.joints(scope.robot_model, spec.values(block.get("params"), scope))
