"""An evaluation as CSV, with one row for each episode."""

import csv
import math
from pathlib import Path

from rltask.files import replacing
from rltask.rollout.scores import Evaluation, ScoredEpisode

FORMULA_STARTS = ("=", "+", "-", "@")

Cell = str | float | None


def write_csv(path: Path, evaluation: Evaluation, force: bool = False) -> None:
    with replacing(path, force) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        names = list(_row(evaluation.episodes[0], evaluation.has_success))
        writer = csv.writer(file, quoting=csv.QUOTE_STRINGS)
        writer.writerow(names)
        for episode in evaluation.episodes:
            row = _row(episode, evaluation.has_success)
            writer.writerow(_cell(row.get(name)) for name in names)


def _row(episode: ScoredEpisode, has_success: bool) -> dict[str, Cell]:
    """Every column that a user names begins with a word of ours, so no heading can be a formula."""
    row: dict[str, Cell] = {"episode": episode.index, "row": episode.env_id, "steps": episode.steps}
    row |= {"cause": episode.cause, "return": episode.total_reward}
    for flag in ("accepted", "physical_success", "success_at_end"):
        row[flag] = int(getattr(episode, flag)) if has_success else None
    row |= {f"shape.{uid}": name for uid, name in episode.shapes.items()}
    row |= {f"final.{name}": value for name, value in episode.metrics.items()}
    for moment, places in (("start", episode.start), ("end", episode.end)):
        for name, position in places.items():
            row |= {f"{moment}.{name}.{axis}": value for axis, value in zip("xyz", position, strict=True)}
    return row


def _cell(value: Cell) -> Cell:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value
    if isinstance(value, float):
        # The simulator has seven digits. A spreadsheet would take -inf for a formula.
        return float(f"{value:.7g}") if math.isfinite(value) else None
    return value
