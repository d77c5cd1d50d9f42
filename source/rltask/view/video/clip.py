"""What a video needs of one episode."""

from dataclasses import dataclass, field

import numpy as np

from rltask.view.video.camera import Viewpoint

Readings = dict[str, float]
"""The success conditions' masks and one-number metrics, by name."""


@dataclass(frozen=True)
class Clip:
    """Line 0 is the episode's start, and line k follows step k."""

    index: int
    cause: str
    success: bool | None
    remark: str
    poses: np.ndarray
    """``(steps + 1, bodies + goals, 7)``."""
    readings: list[Readings]
    """Empty where nothing was measured, as at the start."""
    shapes: dict[str, str] = field(default_factory=dict)
    viewpoints: list[Viewpoint] = field(default_factory=list)
    """One for each line, unless the camera is left to be chosen."""
