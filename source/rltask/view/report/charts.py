"""Draws learning curves, and turns any figure into SVG for the page."""

import io
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from rltask.view.report.curves import SUCCESS, band
from rltask.view.report.groups import Group

INK, FAINT = "#4a5364", "#e4e7ec"
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rltask",
    "font.size": 10,
    "axes.edgecolor": "#c3c9d3",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "figure.constrained_layout.use": True,
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color", "text.color"), INK),
}


def to_svg(figure: Figure) -> Markup:
    """A figure holds none of a user's text: names are in the page around it, where the template escapes them."""
    figure.savefig(text := io.StringIO(), format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def learning_chart(groups: list[Group], tag: str) -> Markup | None:
    """None if no run has logged the tag."""
    with matplotlib.rc_context(STYLE):
        axes = Figure((5.6, 3.4)).subplots()
        for group in groups:
            _draw_group(axes, group, tag)
        if not axes.lines:
            return None
        axes.set_xlabel("transitions")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(axis="y")
        if tag == SUCCESS:
            axes.set_ylim(-0.02, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        return to_svg(axes.figure)  # pyright: ignore[reportArgumentType]


def _draw_group(axes: Any, group: Group, tag: str) -> None:
    curves = [curve for run in group.runs if (curve := run.curve(tag))]
    if len(curves) > 1:
        for curve in curves:
            axes.plot(curve.transitions, curve.values, color=group.color, linewidth=0.6, alpha=0.4)
    if curves:
        spread = band(curves)
        axes.fill_between(spread.transitions, spread.low, spread.high, color=group.color, alpha=0.16, linewidth=0)
        axes.plot(spread.transitions, spread.mean, color=group.color, linewidth=2)
    for summary in (run.summary for run in group.runs if run.summary):
        if (value := summary.success_rate if tag == SUCCESS else summary.mean_return) is not None:
            axes.plot(summary.train_transitions, value, "D", color=group.color, markersize=6, markeredgecolor="white")
