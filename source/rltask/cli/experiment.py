"""``rltask train`` with ``--seeds`` or ``--vary``."""

import shlex

from rich.table import Table

from rltask.cli.options import console, reserved_output
from rltask.errors import WorkerError
from rltask.rollout.comparison import OverSeeds, differences
from rltask.training.experiment import Experiment, is_finished
from rltask.training.slots import LOG, train_all
from rltask.view.report.page import write_report

REPORT = "report.html"


def carry_out(experiment: Experiment, device: str | None) -> None:
    """One run's failure stops no other."""
    again = f"Continue with: rltask train --resume {shlex.quote(str(experiment.path))}"
    unfinished = [run for run in experiment.runs if not is_finished(run)]
    try:
        failed = train_all(unfinished, experiment.manifest.eval_episodes, device)
    except KeyboardInterrupt as interruption:
        interruption.add_note(again)
        raise
    _print_results(experiment.results())
    with reserved_output():
        write_report([run.path for run in experiment.runs], experiment.path / REPORT, 0, force=True)
    console.print(f"Report: {experiment.path / REPORT}")
    if failed:
        raise WorkerError(f"{len(failed)} run(s) failed and are left out. See {failed[0].path / LOG}. {again}")


def _print_results(results: dict[str, OverSeeds]) -> None:
    has_rates = all(each.episodes for each in results.values())
    show = "{:.1%}".format if has_rates else "{:.4g}".format
    table = Table("setting", "success" if has_rates else "return", "95% interval", "by seed", box=None, pad_edge=False)
    table.columns[0].overflow = "fold"
    for name, own in results.items():
        table.add_row(name, show(own.mean), " to ".join(map(show, own.interval or ())), " ".join(map(show, own.values)))
    console.print(table)
    for each in differences(results):
        console.print(f"{each.first} against {each.second}: {each.verdict} (p = {each.p_value:.2g}).")
    if any(len(own.values) == 1 for own in results.values()):
        console.print("One seed cannot show whether settings differ, and its interval covers only its episodes.")
