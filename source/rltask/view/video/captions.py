"""Writes on a picture: which episode and step it is, how far the goal is, and how the episode ended."""

import functools
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rltask.mdp.goals import Goal
from rltask.view.stages import find_sequences
from rltask.view.video.clip import Clip, Readings

WHITE, DARK, GREEN, RED = (255, 255, 255), (34, 41, 54), (18, 140, 78), (200, 48, 44)
LONGEST = 48
"""Characters in one label."""

Label = tuple[str, tuple[int, int, int]]


@dataclass(frozen=True)
class Captions:
    task_id: str
    step_limit: int
    goals: list[Goal]

    def draw(self, picture: np.ndarray, clip: Clip, step: int) -> np.ndarray:
        image = Image.fromarray(picture)
        draw, em = ImageDraw.Draw(image), max(image.height / 30, 6)
        plain, margin = _font("DejaVuSans", em), 0.7 * em
        _row(draw, [(self.task_id, DARK), (f"episode {clip.index}", DARK)], margin, margin, plain)
        counter = f"step {step} of {self.step_limit}"
        _row(draw, [(counter, DARK)], image.width - margin - _width(counter, plain), margin, plain)
        # Nothing is measured at the start, where nothing holds yet.
        states = _conditions(clip.readings[step] or dict.fromkeys(clip.readings[-1], 0.0))
        _row(draw, states + self._distance(clip.readings[step]), margin, image.height - margin - 1.75 * em, plain)
        if step == len(clip.poses) - 1:
            _row(draw, [_verdict(clip)], margin, margin + 2.1 * em, _font("DejaVuSans-Bold", 1.4 * em))
            _row(draw, [(clip.remark, DARK)] if clip.remark else [], margin, margin + 4.9 * em, plain)
        return np.asarray(image)

    def _distance(self, readings: Readings) -> list[Label]:
        """To the first goal that is not met, or else to the last."""
        measured = [
            (distance, goal.tolerance)
            for goal in self.goals
            if goal.tolerance and (distance := readings.get(f"{goal.name}.distance")) is not None
        ]
        shown = [pair for pair in measured if not pair[0] < pair[1]][:1] or measured[-1:]
        return [(f"distance {distance:.3f} m, tolerance {tolerance:g} m", DARK) for distance, tolerance in shown]


def _conditions(readings: Readings) -> list[Label]:
    """Each success condition, or its stages, in green where it holds or is passed."""
    sequences, states = find_sequences(readings), []
    for name in (name for name in readings if name.count(".") == 1):
        if name in sequences:
            states += [(stage, index < readings[f"{name}.stage"]) for index, stage in enumerate(sequences[name])]
        else:
            states.append((name.partition(".")[2], bool(readings[name])))
    return [(f"● {name}", GREEN) if holds else (f"○ {name}", DARK) for name, holds in states]


def _verdict(clip: Clip) -> Label:
    if clip.success is None:
        return f"Ended: {clip.cause}", DARK
    return ("✓ Success", GREEN) if clip.success else (f"✗ Failure: {clip.cause.removeprefix('failure.')}", RED)


@functools.cache
def _font(name: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf"), size)


def _width(text: str, font: ImageFont.FreeTypeFont) -> float:
    return font.getlength(text) + 1.2 * font.size


def _row(draw: ImageDraw.ImageDraw, labels: list[Label], left: float, top: float, font: ImageFont.FreeTypeFont) -> None:
    for text, color in labels:
        text = "".join(character if character.isprintable() else "?" for character in text)
        text = text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
        width, height = _width(text, font), 1.75 * font.size
        draw.rounded_rectangle((left, top, left + width, top + height), 0.35 * font.size, color)
        draw.text((left + width / 2, top + height / 2), text, WHITE, font, "mm")
        left += width + 0.35 * font.size
