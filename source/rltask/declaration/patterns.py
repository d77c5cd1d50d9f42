"""Matches joint and link names against the regular expressions of a file."""

import functools
import re
import reprlib
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from re import _parser  # pyright: ignore[reportAttributeAccessIssue]
from typing import Any

from rltask.errors import UserError, suggest

MAX_LENGTH = 1000
MAX_STEPS = 1_000_000
"""Of backtracking, for one pattern on one name. ``re`` has no time limit, and Isaac Lab gives it these patterns too."""

Ways = Counter[int]
"""In how many ways a match can have reached each position of a name."""


def match_names(patterns: Iterable[str], names: Sequence[str], noun: str) -> list[str]:
    """The names that match any regular expression, in the model's order. Each pattern must match."""
    matched: set[str] = set()
    for pattern in patterns:
        if not (hits := _matches(pattern, tuple(names))):
            raise UserError(f"no {noun} matches '{pattern}'. {suggest(pattern, names)}")
        matched.update(hits)
    return [name for name in names if name in matched]


@functools.lru_cache(maxsize=4096)
def _matches(pattern: str, names: tuple[str, ...]) -> list[str]:
    if len(pattern) > MAX_LENGTH:
        raise UserError(f"{reprlib.repr(pattern)} has over {MAX_LENGTH:,} characters. Write a list of patterns.")
    try:
        # Of what a later Python may read differently, such as [[.
        with warnings.catch_warnings(action="ignore"):
            compiled, tree = re.compile(pattern), _parser.parse(pattern)
        for name in names:
            _Backtracking(pattern, name).follow(tree, Counter([0]))
    except UserError:
        raise
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise UserError(f"'{pattern}' is not a regular expression ({error}). {suggest(pattern, names)}") from None
    return [name for name in names if compiled.fullmatch(name)]


class _Backtracking:
    """Counts the steps that a match could take at most, without taking them."""

    def __init__(self, pattern: str, name: str) -> None:
        self._pattern, self._name, self._steps = pattern, name, 0

    def follow(self, nodes: Any, ways: Ways) -> Ways:
        self._spend(ways)
        for operation, argument in nodes:
            if ways:
                ways = self._spend(self._after(operation.name, argument, ways))
        return ways

    def _spend(self, ways: Ways) -> Ways:
        # Each call costs something too, which keeps the counting itself short.
        self._steps += ways.total() + 100
        if self._steps > MAX_STEPS:
            raise UserError(
                f"'{self._pattern}' can match '{self._name}' in too many ways, and may never finish. "
                "Remove repeats inside or beside other repeats, as in (.*)* or .*.*, or list the names."
            )
        return ways

    def _after(self, operation: str, argument: Any, ways: Ways) -> Ways:
        match operation:
            case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN":
                letter = re.compile(re.escape(chr(argument)) if operation == "LITERAL" else ".", re.I | re.S)
                return Counter({at + 1: count for at, count in ways.items() if letter.match(self._name, at)})
            case "SUBPATTERN":
                return self.follow(argument[-1], ways)
            case "ATOMIC_GROUP":
                return self.follow(argument, ways)
            case "BRANCH" | "GROUPREF_EXISTS":
                branches = argument[1] if operation == "BRANCH" else argument[1:]
                return sum((self.follow(branch or (), ways) for branch in branches), Counter())
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, nodes = argument
                return self._repeated(least, most, nodes, ways)
            case "GROUPREF":
                return self._repeated(0, len(self._name), _parser.parse("."), ways)
            case "ASSERT" | "ASSERT_NOT":
                direction, nodes = argument
                back = nodes.getwidth()[0] if direction < 0 else 0
                self.follow(nodes, Counter({at - back: count for at, count in ways.items() if at >= back}))
        return ways

    def _repeated(self, least: int, most: int, nodes: Any, ways: Ways) -> Ways:
        total: Ways = Counter() if least else ways
        # Past the least count, `re` stops at the first round that takes no character.
        for count in range(1, min(most, least + len(self._name) + 1) + 1):
            if not (ways := self.follow(nodes, ways)):
                break
            total = total + ways if count >= least else total
        return total
