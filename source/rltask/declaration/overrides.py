"""Applies ``key=value`` arguments to a document."""

from collections.abc import Iterable
from typing import Any

from rltask.declaration.documents import Items, Place, Table, parse_value
from rltask.errors import DeclarationError, suggest


def apply_overrides(root: Table, overrides: Iterable[str]) -> None:
    """Set each dotted path to a YAML value. A list item is named by its index or its ``uid``."""
    for override in overrides:
        place = Place(f"argument '{override}'")
        dotted, equals, text = override.partition("=")
        if not equals or not all(dotted.split(".")):
            raise DeclarationError([place.problem("", "expected key=value, such as max_episode_steps=200.")])
        *parents, last = dotted.split(".")
        node: Table | Items = root
        for part in parents:
            key = _key(node, part, place)
            if isinstance(node, Table) and node.get(key) is None:
                node.put(key, Table(place), place)
            if not isinstance(node[key], Table | Items):
                raise DeclarationError([place.problem(dotted, f"'{part}' holds a plain value, with no keys below it.")])
            node = node[key]
        key, value = _key(node, last, place), parse_value(text, place, numbered=False)
        # Null removes a term, so a misspelt name would otherwise pass.
        if value is None and isinstance(node, Table) and key not in node and len(parents) == 2:
            raise DeclarationError([place.problem(dotted, f"there is nothing to remove. {suggest(key, node)}")])
        node[key], node.places[key] = value, place


def _key(node: Table | Items, part: str, place: Place) -> Any:
    if isinstance(node, Table):
        return part
    names = {str(index): index for index in range(len(node))}
    names |= {str(item["uid"]): index for index, item in enumerate(node) if isinstance(item, Table) and "uid" in item}
    if part not in names:
        raise DeclarationError([place.problem(part, f"the list has no such item. {suggest(part, names)}")])
    return names[part]
