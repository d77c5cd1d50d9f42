"""Reads YAML or JSON into plain data that remembers the file and line of every key."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode

from rltask.declaration.syntax import MAX_BYTES, MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY, NotYamlError, compose
from rltask.errors import DeclarationError, Problem

MAX_NUMBER_LENGTH = 100

_TAG = "tag:yaml.org,2002:"


class Place(NamedTuple):
    """Where a value was written. Relative paths in it start from ``folder``."""

    file: str
    line: int | None = None
    folder: Path = Path()

    def problem(self, key: str, message: str) -> Problem:
        return Problem(self.file, self.line, _visible(key), _visible(message))


def _visible(text: str) -> str:
    """With escapes for what cannot be seen, such as a zero-width space, or would act on a terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in text)


class Table(dict[Any, Any]):
    """A mapping that knows where it and each of its keys were written."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[Any, Place] = {}

    def put(self, key: Any, value: Any, place: Place) -> None:
        self[key], self.places[key] = value, place


class Items(list[Any]):
    """A list that knows where each of its items was written."""

    def __init__(self, values: Iterable[Any], places: Iterable[Place]) -> None:
        super().__init__(values)
        self.places = dict(enumerate(places))


def locate(root: Table, path: Iterable[Any], message: str) -> Problem:
    """A problem at the deepest part of the path that is written in a file."""
    node, place, key = root, root.place, ""
    for part in path:
        if isinstance(node, Table | Items) and part in node.places:
            node, place = node[part], node.places[part]
        key += f"[{part}]" if isinstance(part, int) else f".{part}"
    return place.problem(key.removeprefix("."), message)


def is_file(path: Path | str) -> bool:
    """False also for a name that the system refuses, such as one that is too long."""
    return os.path.isfile(path)  # noqa: PTH113


def read_document(path: Path) -> Table:
    place = Place(str(path), None, path.absolute().parent)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise DeclarationError([place.problem("", f"cannot read the file: {error.strerror}.")]) from None
    return parse_document(content, place)


def parse_document(content: bytes | str, place: Place) -> Table:
    document = parse_value(content, place)
    if not isinstance(document, Table):
        found = "is empty" if document is None else "does not hold a mapping"
        message = f"the file {found}. Write `key: value` lines; `rltask new` makes a file to start from."
        raise DeclarationError([place._replace(line=1).problem("", message)])
    return document


def parse_value(content: bytes | str, place: Place, numbered: bool = True) -> Any:
    yaml = YAML(typ="safe", pure=True)
    try:
        node = compose(yaml, content)
    except NotYamlError as error:
        raise DeclarationError(
            [place._replace(line=error.line if numbered else None).problem("", str(error))]
        ) from None
    builder = _Builder(yaml, place, numbered)
    value = None if node is None else builder.build(node, 0)
    if builder.problems:
        raise DeclarationError(builder.problems)
    return value


def from_python(value: Any, place: Place, depth: int = 0) -> Any:
    """A located copy of data that was never in a file."""
    if depth > MAX_DEPTH:
        raise DeclarationError([place.problem("", TOO_DEEP)])
    if isinstance(value, Mapping):
        table = Table(place)
        for key, item in value.items():
            table.put(key, from_python(item, place, depth + 1), place)
        return table
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return Items([from_python(item, place, depth + 1) for item in value], [place] * len(value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class _Builder:
    """Turns nodes into data, expanding aliases and merge keys within the limits."""

    def __init__(self, yaml: YAML, place: Place, numbered: bool) -> None:
        self.constructor, self.place, self.numbered = yaml.constructor, place, numbered
        self.problems: list[Problem] = []
        self.values = self.characters = 0

    def at(self, node: Node) -> Place:
        return self.place._replace(line=node.start_mark.line + 1) if self.numbered else self.place

    def build(self, node: Node, depth: int) -> Any:
        self.values += 1
        self.characters += len(node.value) if isinstance(node, ScalarNode) else 0
        if depth > MAX_DEPTH or self.values > MAX_VALUES or self.characters > MAX_BYTES:
            raise DeclarationError([self.at(node).problem("", TOO_DEEP if depth > MAX_DEPTH else TOO_MANY)])
        kind = str(node.tag).removeprefix(_TAG)
        if isinstance(node, MappingNode):
            if kind == "map":
                return self.table(node, depth)
        elif isinstance(node, SequenceNode):
            if kind == "seq":
                return Items([self.build(item, depth + 1) for item in node.value], map(self.at, node.value))
        elif kind in ("str", "timestamp", "value", "merge", "int", "float", "bool", "null"):
            try:
                return self.scalar(node, kind)
            except (ValueError, KeyError, IndexError):
                self.problems.append(self.at(node).problem("", f"{node.value[:40]!r} is not a valid {kind}."))
                return None
        self.problems.append(self.at(node).problem("", f"the YAML tag '{kind}' is not allowed. Write plain data."))
        return None

    def scalar(self, node: Node, kind: str) -> Any:
        if kind not in ("int", "float", "bool", "null"):
            # JSON escapes a character beyond U+FFFF as two halves.
            return node.value.encode("utf-16", "surrogatepass").decode("utf-16")
        if len(node.value) > MAX_NUMBER_LENGTH:
            raise ValueError
        return self.constructor.construct_object(node)

    def table(self, node: MappingNode, depth: int) -> Table:
        table = Table(self.at(node))
        written: dict[Any, Place] = {}
        for key_node, value_node in node.value:
            key, value = self.build(key_node, depth + 1), self.build(value_node, depth + 1)
            place = self.at(key_node)
            if isinstance(key, Table | Items):
                self.problems.append(place.problem("", "a key must be a name, not a list or mapping."))
            elif key in written:
                message = f"duplicate key, first written on line {written[key].line}. Remove or rename one."
                self.problems.append(place.problem(str(key), message))
            else:
                written[key] = place
                if str(key_node.tag) == _TAG + "merge":
                    self.merge(table, value if isinstance(value, Items) else [value], place)
                else:
                    table.put(key, value, place)
        return table

    def merge(self, table: Table, sources: list[Any], place: Place) -> None:
        for source in sources:
            if not isinstance(source, Table):
                self.problems.append(place.problem("<<", "only mappings can be merged."))
                continue
            for key in source:
                if key not in table:
                    table.put(key, source[key], source.places[key])
