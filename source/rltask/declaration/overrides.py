"""Applies ``key=value`` arguments to a document."""

from collections.abc import Iterable
from typing import Any

from rltask.declaration.documents import Items, Place, Table, parse_value
from rltask.declaration.terms import CONDITION_GROUPS, TERM_SECTIONS
from rltask.errors import DeclarationError, Problem, suggest

TERM_BLOCKS = {*(("env", name) for name in TERM_SECTIONS), *(("rl_task", name) for name in CONDITION_GROUPS)}


def apply_overrides(root: Table, overrides: Iterable[str], prefix: str = "") -> list[Problem]:
    """Set each dotted path to a YAML value. Returns the problems of those that cannot be applied.

    A list item is named by its index or its ``uid``, and null removes a term.
    """
    problems: list[Problem] = []
    for override in overrides:
        try:
            _apply(root, override.removeprefix(prefix), Place(f"argument '{override}'"))
        except DeclarationError as error:
            problems += error.problems
    return problems


def _apply(root: Table, override: str, place: Place) -> None:
    dotted, _, text = override.partition("=")
    # An empty value is more often an unset shell variable than a wish for null.
    if not text.strip() or not all(dotted.split(".")):
        raise DeclarationError([place.problem("", "expected key=value, such as max_episode_steps=200 or seed=null.")])
    *parents, last = dotted.split(".")
    value = parse_value(text, place, numbered=False)
    node: Table | Items = root
    for depth, part in enumerate(parents):
        key = _key(node, part, place)
        if tuple(parents[:depth]) in TERM_BLOCKS and key not in node and last != "func" and isinstance(node, Table):
            message = f"there is no term '{key}'. {suggest(key, map(str, node))} To add one, set its `func` first."
            raise DeclarationError([place.problem(dotted, message)])
        if isinstance(node, Table) and (node.get(key) is None or (part == "ground" and isinstance(node[key], bool))):
            node.put(key, Table(place), place)
        if not isinstance(node[key], Table | Items):
            message = f"'{part}' holds a plain value, with no keys below it. Replace it whole."
            raise DeclarationError([place.problem(dotted, message)])
        node = node[key]
    key = _key(node, last, place)
    if value is not None or tuple(parents) not in TERM_BLOCKS or not isinstance(node, Table):
        node[key], node.places[key] = value, place
    elif key in node:
        del node[key]
    else:
        raise DeclarationError([place.problem(dotted, f"there is nothing to remove. {suggest(key, map(str, node))}")])


def _key(node: Table | Items, part: str, place: Place) -> Any:
    if isinstance(node, Table):
        return part
    names = {str(index): index for index in range(len(node))}
    names |= {str(item["uid"]): index for index, item in enumerate(node) if isinstance(item, Table) and "uid" in item}
    if part not in names:
        raise DeclarationError([place.problem(part, f"the list has no such item. {suggest(part, names)}")])
    return names[part]
