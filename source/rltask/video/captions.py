"""Writes on a picture: which episode and step it is, how far the goal is, and how the episode ended."""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rltask.monitor.goals import Goal
from rltask.video.footage import Clip, Readings
from rltask.workflows.stages import find_sequences

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
WHITE, DARK, GREEN, RED = (255, 255, 255), (28, 34, 46, 205), (18, 140, 78, 240), (200, 48, 44, 240)
LONGEST = 48
"""Characters in one label."""

Label = tuple[str, tuple[int, ...]]


class Captions:
    def __init__(self, task_id: str, step_limit: int, goals: list[Goal], height: int) -> None:
        self._task_id, self._step_limit, self._goals = task_id, step_limit, goals
        self._unit = max(height / 30, 6)
        self._font = ImageFont.truetype(FONTS / "DejaVuSans.ttf", self._unit)
        self._large = ImageFont.truetype(FONTS / "DejaVuSans-Bold.ttf", 1.4 * self._unit)

    def draw(self, picture: np.ndarray, clip: Clip, step: int) -> np.ndarray:
        image, steps = Image.fromarray(picture), len(clip.poses) - 1
        draw, margin = ImageDraw.Draw(image, "RGBA"), 0.7 * self._unit
        left, top, right, bottom = margin, margin, image.width - margin, image.height - margin
        self._row(draw, [(self._task_id, DARK), (f"episode {clip.index}", DARK)], left, top, "lt")
        self._row(draw, [(f"step {step} of {self._step_limit}", DARK)], right, top, "rt")
        # Nothing is measured at the start, where nothing holds yet.
        readings = clip.readings[step] or dict.fromkeys(clip.readings[-1], 0.0)
        distances = self._distances(clip.readings[step])
        self._row(draw, [*_conditions(readings), *distances], left, bottom, "lb")
        if step == steps:
            self._row(draw, [_verdict(clip)], left, top + 2.2 * self._unit, "lt", self._large)
            self._row(draw, [(clip.remark, DARK)] if clip.remark else [], left, top + 5.1 * self._unit, "lt")
        return np.asarray(image)

    def _distances(self, readings: Readings) -> list[Label]:
        return [
            (f"distance {distance:.3f} m, tolerance {goal.tolerance:g} m", DARK)
            for goal in self._goals
            if goal.tolerance and (distance := readings.get(f"{goal.name}.distance")) is not None
        ][:1]

    def _row(
        self,
        draw: ImageDraw.ImageDraw,
        labels: list[Label],
        x: float,
        y: float,
        corner: str,
        font: ImageFont.FreeTypeFont | None = None,
    ) -> None:
        """Labels side by side, from the left or right and the top or bottom."""
        font = font or self._font
        height = 1.75 * font.size
        top = y if corner[1] == "t" else y - height
        for text, color in labels:
            text = "".join(character if character.isprintable() else "?" for character in text)
            text = text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
            width = font.getlength(text) + 1.2 * font.size
            left = x if corner[0] == "l" else x - width
            draw.rounded_rectangle((left, top, left + width, top + height), 0.35 * font.size, color)
            draw.text((left + width / 2, top + height / 2), text, WHITE, font, "mm")
            x += width + 0.35 * self._unit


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
