"""A task's conditions and their parts, under the names that their masks and metrics have, and the goals among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from rltask.declaration.terms import CONDITION_GROUPS, ConditionTerm
from rltask.env.task import DeclaredTask
from rltask.env.term_cfgs import TermAssembler
from rltask.mdp.goals import DOT, Goal

VALIDATORS = "validators"


@dataclass(frozen=True)
class Node:
    name: str
    """Such as ``success.task.placed``."""
    depth: int
    terms: list[ConditionTerm]
    """The condition, then each that it wraps, as ``held_for`` and ``not`` do."""
    stages: list[str]
    """The parts, if they have to hold in order."""
    is_negated: bool
    """By a ``not`` here or further out."""
    negates: bool
    """By a ``not`` of its own."""


def condition_tree(task: DeclaredTask) -> list[Node]:
    """In the file's order, each condition before its parts. A program's validators are a group too."""

    def nodes(owner: str, conditions: dict[str, Any], depth: int, is_negated: bool) -> Iterator[Node]:
        for key, term in conditions.items():
            terms = term.unwrapped()
            kinds = [task.terms.find("condition", each.func).target for each in terms]
            flips = sum(hasattr(kind, "negates") for kind in kinds) + is_negated
            stages = list(term.parts) if hasattr(kinds[-1], "has_stages") else []
            yield Node(f"{owner}.{key}", depth, terms, stages, flips % 2 == 1, flips % 2 != is_negated)
            yield from nodes(f"{owner}.{key}", term.parts, depth + 1, flips % 2 == 1)

    groups = {group: getattr(task.deployment.rl_task, group, {}) for group in CONDITION_GROUPS}
    groups[VALIDATORS] = getattr(task.deployment.task_program, VALIDATORS, {})
    return [node for group, conditions in groups.items() for node in nodes(group, conditions, 0, False)]


def find_goals(task: DeclaredTask) -> list[Goal]:
    """The shapes of what success or a program's validators want, each once, and a dot on every other target."""
    argument, goals = TermAssembler(task.deployment, task.terms).argument, list[Goal]()
    for node in condition_tree(task):
        draw = getattr(task.terms.find("condition", (term := node.terms[-1]).func).target, "drawn_as", None)
        if draw and node.name.startswith(("success.", VALIDATORS)) and not node.is_negated:
            goal = replace(draw(argument(term.params)), name=node.name)
            goals += [] if goal in goals else [goal]
    bare = [key for key in task.deployment.targets_read if all(goal.target != key for goal in goals)]
    return goals + [Goal("target", "sphere", (DOT,) * 3, target=key, name=f"targets.{key}") for key in bare]
