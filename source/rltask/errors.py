"""Errors that a user can fix. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass


class UserError(ValueError):
    """A mistake in a file, an argument or a user's term."""


class WorkerError(RuntimeError):
    """A process of a training or benchmark has died."""


@dataclass(frozen=True)
class Problem:
    """One mistake, and where it is."""

    file: str
    line: int | None
    key: str
    message: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return ": ".join(part for part in (place, self.key, self.message) if part)


class DeclarationError(UserError):
    """Every problem found in a task file or agent file."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems), key=lambda problem: (problem.file, problem.line or 0, problem.key))
        super().__init__("\n".join(map(str, self.problems)))


def suggest(name: object, choices: Iterable[str]) -> str:
    """Say which choice was probably meant, and list the valid ones."""
    valid = list(map(str, choices))
    closest = difflib.get_close_matches(str(name), valid, n=1)
    guess = f"Did you mean '{closest[0]}'? " if closest else ""
    return f"{guess}Valid: {', '.join(valid)}." if valid else "None is declared."
