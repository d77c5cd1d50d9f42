"""Writes the report: one HTML file, with no script and nothing to fetch."""

import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import jinja2

from rltask.files import check_destination, write_atomically
from rltask.view.report import breakdown, curves
from rltask.view.report.charts import learning_chart
from rltask.view.report.groups import compare_groups, group_runs
from rltask.view.report.maps import failure_maps
from rltask.view.report.runs import Run, evaluate_missing, read_runs


def write_report(
    runs: Sequence[str | os.PathLike[str]], out: Path, episodes: int, device: str | None = None, force: bool = False
) -> int:
    """Returns how many runs it covers. ``episodes`` is for runs that hold none of their own, and may be 0."""
    check_destination(out, force, "a report", [".html"])
    found = read_runs(runs)
    if episodes:
        evaluate_missing(found, episodes, device)
    page = render_page(found)
    write_atomically(out, page.encode(errors="replace"), force)
    return len(found)


def render_page(runs: list[Run]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rltask.view.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": "{:.1%}".format, "thousands": "{:,}".format}
    return templates.get_template("page.html").render(
        tasks=group_runs(runs),
        version=version("rltask"),
        success_chart=lambda groups: learning_chart(groups, curves.SUCCESS),
        return_chart=lambda groups: learning_chart(groups, curves.RETURN),
        compare_groups=compare_groups,
        causes=breakdown.causes,
        funnels=breakdown.funnels,
        shapes=breakdown.shapes,
        failure_maps=failure_maps,
    )
