"""Reads ``--vary KEY=A,B``."""

import itertools
import math
from collections.abc import Sequence

from ruamel.yaml import YAML, YAMLError

from rltask.errors import UserError
from rltask.runs.overrides import keys_of

MAX_SETTINGS = 256


def settings_of(variations: Sequence[str], overrides: Sequence[str] = ()) -> list[tuple[str, ...]]:
    """Every combination, as overrides. Without variations there is one, which is empty."""
    keys = keys_of([*overrides, *variations])
    for key in keys_of(variations):
        if keys.count(key) > 1:
            raise UserError(f"'{key}' is varied, and also given once more. Give all its values in one --vary.")
    choices = [_choices(variation) for variation in variations]
    if (count := math.prod(map(len, choices))) > MAX_SETTINGS:
        raise UserError(f"--vary gives {count:,} combinations, and the limit is {MAX_SETTINGS}.")
    return list(itertools.product(*choices))


def _choices(variation: str) -> list[str]:
    """The values keep the text that was typed. A comma within brackets or quotes parts nothing."""
    key, _, text = variation.partition("=")
    listed = f"[{text}]"
    try:
        items = YAML(typ="safe", pure=True).compose(listed).value
    except (YAMLError, RecursionError):
        items = []
    values = [listed[item.start_mark.index : item.end_mark.index] for item in items]
    if not key or len(values) < 2 or len(set(values)) < len(values):
        raise UserError(f"--vary takes KEY=A,B with at least two different values, not '{variation}'.")
    return [f"{key}={value}" for value in values]
