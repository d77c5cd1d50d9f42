"""Where episodes fail, seen from above."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rltask.rollout.scores import ScoredEpisode
from rltask.view.report.charts import INK, STYLE, to_svg

TARGET = "targets."
VARIES, MOVED = 1e-3, 0.02
"""Metres."""
EPISODES_PER_CELL, MAX_CELLS, MIN_IN_CELL, MAX_DOTS = 30, 8, 5, 800
FAILED, ACCEPTED = "#a5231c", "#8d99a8"
HEAT = LinearSegmentedColormap.from_list("failures", ["#ffffff", "#fbd9b5", "#ee7f5f"])


class Map(NamedTuple):
    name: str
    is_start: bool
    picture: Markup


def failure_maps(episodes: Sequence[ScoredEpisode], deployment: dict[str, Any]) -> list[Map]:
    """One for each object or target whose start varies, and one of where failures left each object that moves."""
    failed = np.array([not episode.accepted for episode in episodes])
    if not failed.any():
        return []
    varied: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    moved: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
    for name in episodes[0].start:
        starts = np.array([episode.start[name][:2] for episode in episodes])
        ends = np.array([episode.end.get(name, episode.start[name])[:2] for episode in episodes])
        is_finite = np.isfinite(starts).all(1)
        if is_finite.any() and np.ptp(starts[is_finite], axis=0).max() > VARIES:
            varied[name] = starts[is_finite], failed[is_finite]
        is_finite &= np.isfinite(ends).all(1)
        if (
            not name.startswith(TARGET)
            and (failed & is_finite).any()
            and np.abs(ends - starts)[is_finite].max() > MOVED
        ):
            moved[name] = starts[is_finite], ends[is_finite], failed[is_finite]
    # One scale for all, or chance in what does not matter would look as strong as what does.
    worst = max((np.nan_to_num(failure_rates(*places)[2]).max() for places in varied.values()), default=0) or 1
    with matplotlib.rc_context(STYLE | {"figure.constrained_layout.use": False}):
        maps = [Map(name.removeprefix(TARGET), True, _start_map(*varied[name], worst, deployment)) for name in varied]
        return maps + [Map(name, False, _end_map(*moved[name], deployment)) for name in moved]


def failure_rates(places: np.ndarray, failed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells' edges along x and y, and each cell's share of failures. It is NaN where episodes are too few."""
    varies = np.ptp(places, axis=0) > VARIES
    cells = np.clip(int((len(places) / EPISODES_PER_CELL) ** (1 / varies.sum())), 1, MAX_CELLS)
    padding = np.where(varies, 0, np.ptp(places, axis=0).max() / 20)
    x, y = map(np.linspace, places.min(0) - padding, places.max(0) + padding, np.where(varies, cells, 1) + 1)
    total, failures = (np.histogram2d(*chosen.T, bins=(x, y))[0] for chosen in (places, places[failed]))
    return x, y, np.where(total >= MIN_IN_CELL, failures / total.clip(1), np.nan)


def _start_map(starts: np.ndarray, failed: np.ndarray, worst: float, deployment: dict[str, Any]) -> Markup:
    axes = _top_view(starts, deployment)
    x, y, rates = failure_rates(starts, failed)
    cells = axes.pcolormesh(x, y, rates.T, cmap=HEAT, vmin=0, vmax=worst)
    ticks = {"format": PercentFormatter(1, decimals=0), "ticks": MaxNLocator(5, steps=[1, 2, 5, 10])}
    axes.figure.colorbar(cells, axes.inset_axes((1.03, 0, 0.04, 1)), **ticks).outline.set_visible(False)
    return _with_dots(axes, starts, failed)


def _end_map(starts: np.ndarray, ends: np.ndarray, failed: np.ndarray, deployment: dict[str, Any]) -> Markup:
    # One object that was flung far must not shrink the rest to a dot.
    usual = [np.quantile(chosen, (0.01, 0.99), axis=0) for chosen in (ends, ends[failed])]
    axes = _top_view(np.vstack([starts, *usual]), deployment)
    width, height = np.ptp(starts, axis=0)
    axes.add_patch(Rectangle(tuple(starts.min(0)), width, height, fill=False, linestyle="--", edgecolor=INK))
    return _with_dots(axes, ends, failed)


def _top_view(points: np.ndarray, deployment: dict[str, Any]) -> Any:
    """Square axes around the points, with the static boxes and the robot's base."""
    axes = Figure((4.4, 3.4)).add_axes((0.17, 0.135, 0.649, 0.84))
    (x, y), half = (points.min(0) + points.max(0)) / 2, 0.56 * max(np.ptp(points, axis=0).max(), MOVED)
    axes.set(xlim=(x - half, x + half), ylim=(y - half, y + half), aspect="equal", xlabel="x (m)", ylabel="y (m)")
    axes.locator_params(nbins=5)
    for entity in deployment.get("background", ()):
        if size := entity["shape"].get("size"):
            corner, yaw = np.array(entity["init_pos"][:2]) - np.array(size[:2]) / 2, entity["init_rot"][2]
            outline = Rectangle(tuple(corner), size[0], size[1], angle=yaw, rotation_point="center")
            axes.add_patch(outline).set(facecolor="#f4f0e8", edgecolor="#cbbfa8", zorder=0)
    for robot in deployment.get("robots") or filter(None, [deployment.get("robot")]):
        axes.plot(*robot["init_pos"][:2], "P", color="#1d2432", markersize=11, mec="white", zorder=5)
    return axes


def _with_dots(axes: Any, places: np.ndarray, failed: np.ndarray) -> Markup:
    """Of many episodes, an even sample of each outcome is drawn."""
    accepted, failures = (chosen[:: len(chosen) // MAX_DOTS + 1] for chosen in (places[~failed], places[failed]))
    axes.plot(*accepted.T, "o", color=ACCEPTED, markersize=2.2, markeredgewidth=0, alpha=0.7)
    axes.plot(*failures.T, "x", color=FAILED, markersize=3.8, markeredgewidth=1)
    return to_svg(axes.figure)
