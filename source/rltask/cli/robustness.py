"""Shows the result of ``rltask eval --vary``."""

from pathlib import Path
from typing import Any

from rich.table import Table

from rltask.cli.options import console
from rltask.files import replacing

BAR_WIDTH = 20


def print_variants(summaries: list[dict[str, Any]]) -> None:
    first = summaries[0]
    console.print(f"{first['task']}, policy {first['policy']}: {first['episodes']} episodes each, seed {first['seed']}")
    if shared := first["overrides"][: -len(first["setting"])]:
        console.print(f"All with {' '.join(shared)}")
    table = Table(_keys(summaries), "success", "", "95% interval", "p", "return", box=None, pad_edge=False)
    table.columns[0].overflow = "fold"
    for own in summaries:
        cells = ["-", "", "-"]
        if (rate := own["success_rate"]) is not None:
            cells = [f"{rate:.1%}", "█" * round(rate * BAR_WIDTH), "{:.1%} to {:.1%}".format(*own["ci95"])]
        p_value = "" if own["p_value"] is None else f"{own['p_value']:.2g}"
        table.add_row(_values(own) + " *" * (not own["same_starts"]), *cells, p_value, f"{own['mean_return']:.4g}")
    console.print(table)
    if first["success_rate"] is not None:
        console.print("With p below 0.05, a rate really differs from the first.")
    if not all(own["same_starts"] for own in summaries):
        console.print("* With this setting, the objects or targets start elsewhere than with the first.")


def plot_variants(summaries: list[dict[str, Any]], path: Path, force: bool) -> None:
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    from rltask.view.report.charts import STYLE

    # A dollar sign in a user's value is not mathematics.
    with matplotlib.rc_context(STYLE | {"text.parse_math": False}):
        figure = Figure((6.4, 1.4 + 0.4 * len(summaries)))
        axes, places = figure.subplots(), range(len(summaries))
        if summaries[0]["success_rate"] is None:
            axes.barh(places, [own["mean_return"] for own in summaries])
            axes.set_xlabel("mean return")
        else:
            errors = [[abs(own["ci95"][end] - own["success_rate"]) for own in summaries] for end in (0, 1)]
            axes.barh(places, [own["success_rate"] for own in summaries], xerr=errors, capsize=3)
            axes.set(xlim=(0, 1.01), xlabel="accepted success, with its 95% interval")
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_yticks(places, list(map(_values, summaries)))
        axes.invert_yaxis()
        figure.suptitle(_keys(summaries), fontsize=10)
        with replacing(path, force) as partial:
            figure.savefig(partial, format=path.suffix[1:].lower(), dpi=150)


def _keys(summaries: list[dict[str, Any]]) -> str:
    return "\n".join(override.partition("=")[0] for override in summaries[0]["setting"])


def _values(summary: dict[str, Any]) -> str:
    return "  ".join(override.partition("=")[2] for override in summary["setting"])
