"""The outcome table: what holds on a step, and the masks and the cause that follow."""

from typing import NamedTuple

COLUMNS = ("physical_success", "accepted", "failure", "truncation", "terminated", "truncated")


class Case(NamedTuple):
    """``holds`` is some of: goal, fallen, high (a custom truncation), last (step) and invalid (another condition)."""

    holds: str
    masks: str
    cause: str | None

    @property
    def expected(self):
        return {name: digit == "1" for name, digit in zip(COLUMNS, self.masks, strict=True)}


TABLE = {
    "default": [
        Case("", "000000", None),
        Case("goal", "110010", "success"),
        Case("goal fallen", "101010", "failure.fallen"),
        Case("goal last", "100101", "time_limit"),
        Case("goal high", "100101", "truncation.high"),
        Case("fallen last", "001110", "failure.fallen"),
        Case("goal invalid", "101010", "invalid"),
        Case("last", "000101", "time_limit"),
        Case("high last", "000101", "truncation.high"),
        Case("fallen invalid last", "001110", "invalid"),
    ],
    "ignore_terminations": [
        Case("goal", "110000", None),
        Case("fallen last", "001101", "failure.fallen"),
        Case("fallen", "001000", None),
        Case("goal invalid", "101000", None),
        Case("goal high", "100101", "truncation.high"),
    ],
    "no_end_on_success": [
        Case("goal", "110000", None),
        Case("goal fallen", "101010", "failure.fallen"),
        Case("goal last", "100101", "time_limit"),
    ],
}
