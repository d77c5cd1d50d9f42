"""Matches joint and link names against the regular expressions of a file."""

import functools
import math
import re
import reprlib
import warnings
from collections.abc import Iterable, Sequence

import regex

from rltask.errors import UserError, suggest

MAX_LENGTH, MAX_REPEATS = 1000, 10_000
MAX_SECONDS = 0.2
"""For one pattern on one name."""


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
        # It warns of what a later Python may read differently, such as [[.
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
        # The time limit does not cover compiling, which unrolls counted repeats.
        if math.prod(int(count) or 1 for count in re.findall(r"\{(\d+)", pattern)) > MAX_REPEATS:
            raise TimeoutError
        return [name for name in names if regex.fullmatch(pattern, name, timeout=MAX_SECONDS)]
    except TimeoutError:
        advice = "Remove repeats inside or beside other repeats, as in (.*)* or .*.*, or list the names."
        raise UserError(f"'{pattern}' can match in too many ways, and may never finish. {advice}") from None
    except (re.error, regex.error, ValueError, OverflowError, RecursionError) as error:
        raise UserError(f"'{pattern}' is not a regular expression ({error}). {suggest(pattern, names)}") from None
