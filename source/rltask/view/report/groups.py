"""Sorts runs by task, and within a task into groups that differ only by seed."""

import json
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from rltask.declaration.fingerprint import without_run_time_keys
from rltask.rollout.comparison import Difference, OverSeeds, differences
from rltask.rollout.scores import ScoredEpisode
from rltask.view.report.runs import Run

COLORS = ("#2563c9", "#e07b1a", "#8a4fc7", "#0f9b9b", "#c7407f", "#7a6a1f", "#55606e")
NOT_LEARNING = {"deployment", "seed", "device", "save_interval", "experiment_name", "run_name"}
NOT_LEARNING |= {"logger", "wandb_project", "check_for_nan"}
"""Agent settings that do not set two runs apart."""
SHOWN_DIFFERENCES = 3


@dataclass(frozen=True)
class Group:
    label: str
    """What sets it apart from the task's other groups. Empty if there are none."""
    color: str
    runs: list[Run]

    @property
    def episodes(self) -> list[ScoredEpisode]:
        """Of the runs that measure success."""
        measured = (run for run in self.runs if run.summary and run.summary.success_rate is not None)
        return [episode for run in measured for episode in run.episodes]

    @property
    def is_unfinished(self) -> bool:
        return not any(run.is_finished and run.summary for run in self.runs)

    @property
    def rates(self) -> OverSeeds | None:
        """Of the finished runs, or of the others if there is none."""
        summaries = [run.summary for run in self.runs if run.summary and (run.is_finished or self.is_unfinished)]
        rates = [summary.success_rate for summary in summaries if summary.success_rate is not None]
        return OverSeeds(rates, min(summary.episodes for summary in summaries)) if rates else None


def compare_groups(groups: list[Group]) -> list[Difference]:
    return differences({group.label: rates for group in groups if (rates := group.rates) and not group.is_unfinished})


def group_runs(runs: list[Run]) -> dict[str, list[Group]]:
    tasks: dict[str, dict[str, list[Run]]] = {}
    for run in runs:
        key = json.dumps([run.info.fingerprint, _training(run)])
        tasks.setdefault(run.info.task, {}).setdefault(key, []).append(run)
    return {task: _labelled(list(groups.values())) for task, groups in tasks.items()}


def _labelled(groups: list[list[Run]]) -> list[Group]:
    is_one_task = len({runs[0].info.fingerprint for runs in groups}) == 1
    settings = [
        _flat(_training(run) | ({} if is_one_task else without_run_time_keys(run.deployment))) for run, *_ in groups
    ]
    keys = dict.fromkeys(key for own in settings for key in own)
    differing = [key for key in keys if len({own.get(key) for own in settings}) > 1]
    # The settings that tell most groups apart come first.
    differing.sort(key=lambda key: -len({own.get(key) for own in settings}))
    shown, more = differing[:SHOWN_DIFFERENCES], len(differing) - SHOWN_DIFFERENCES
    labels = [
        ", ".join(f"{key}={own[key]}" if key in own else f"no {key}" for key in shown)
        + (f" and {more} more" if more > 0 else "")
        for own in settings
    ]
    return list(map(Group, labels, cycle(COLORS), groups))


def _training(run: Run) -> dict[str, Any]:
    # A run that reaches its `until` lowers its total to the updates that it took.
    ignored = NOT_LEARNING | ({"max_iterations"} if run.agent.until else set())
    return {"num_envs": run.info.num_envs, "agent": run.agent.model_dump(mode="json", exclude=ignored)}


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = json.dumps(value, ensure_ascii=False)
    return flat
