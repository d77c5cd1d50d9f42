"""A task's conditions and their parts, under the names that their masks and metrics have."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rltask.declaration.deployment import Deployment
from rltask.declaration.terms import CONDITION_GROUPS, ConditionTerm

VALIDATORS = "validators"


@dataclass(frozen=True)
class Node:
    name: str
    """Such as ``success.task.placed``."""
    depth: int
    terms: list[ConditionTerm]
    """The condition, then each that it wraps, as ``held_for`` and ``not`` do."""
    parts: list[str]
    is_negated: bool

    @property
    def group(self) -> str:
        return self.name.partition(".")[0]


def condition_tree(deployment: Deployment) -> list[Node]:
    """In the file's order, each condition before its parts. A program's validators are a group too."""
    groups = {group: getattr(deployment.rl_task, group, {}) for group in CONDITION_GROUPS}
    groups[VALIDATORS] = deployment.task_program.validators if deployment.task_program else {}
    return [node for group, conditions in groups.items() for node in _nodes(group, conditions, 0, False)]


def _nodes(owner: str, conditions: dict[str, Any], depth: int, is_negated: bool) -> Iterator[Node]:
    for key, term in conditions.items():
        terms = [term]
        while isinstance(wrapped := terms[-1].params.get("condition"), ConditionTerm):
            terms.append(wrapped)
        listed = terms[-1].params.get("conditions")
        named = listed.items() if isinstance(listed, dict) else ()
        parts = {name: part for name, part in named if isinstance(part, ConditionTerm)}
        flips = sum(term.func == "not" for term in terms) + is_negated
        node = Node(f"{owner}.{key}", depth, terms, list(parts), flips % 2 == 1)
        yield node
        yield from _nodes(node.name, parts, depth + 1, node.is_negated)
