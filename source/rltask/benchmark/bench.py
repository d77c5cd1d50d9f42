"""Runs the contenders in turn, and compares them."""

import contextlib
import logging
import platform
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rltask.benchmark.contender import Contender
from rltask.simulation import machine
from rltask.tasks import registry
from rltask.tasks.factories import reference_task
from rltask.tasks.task import DeclaredTask
from rltask.training.placement import Placement, place
from rltask.training.worker import Plan
from rltask.workflows.selection import Selection

logger = logging.getLogger(__name__)


def bench(
    selection: Selection, num_envs: Sequence[int] = (), device: str | None = None, rounds: int = 5, seconds: float = 2.0
) -> dict[str, Any]:
    """Time stepping and training at each size. The reference task, unchanged, is also timed against the baseline.

    The ratios at the top level are those of the default number of rows, or else of the first size.
    """
    named, device = device, machine.resolve_device(device)
    placements = [place(named, rows, None) for rows in num_envs or [machine.default_rows(device)]]
    sizes = [_bench_size(selection, placement, rounds, seconds) for placement in placements]
    headline = next((size for size in sizes if size["num_envs"] == machine.default_rows(device)), sizes[0])
    return {
        "task": selection.task.id,
        "device": device,
        "cores": machine.machine_cores(),
        "platform": platform.platform(),
        "rounds": rounds,
        **{key: value for key, value in headline.items() if key.endswith("ratio") or key == "num_envs"},
        "sizes": sizes,
    }


def _bench_size(selection: Selection, placement: Placement, rounds: int, seconds: float) -> dict[str, Any]:
    task, (device, rows, workers) = selection.task, placement
    entries = {"single_process": (task.portable, 1)}
    if workers > 1:
        entries["default_workers"] = (task.portable, workers)
    if isinstance(task, DeclaredTask) and task.deployment.fingerprint == reference_task().deployment.fingerprint:
        entries["baseline"] = (registry.BASELINE, 1)
    contenders: dict[str, Contender] = {}
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        for name, (source, workers) in entries.items():
            logger.info("%d rows: starting %s", rows, name.replace("_", " "))
            plan = Plan(source, selection.agent, rows, device, Path(scratch))
            contenders[name] = stack.enter_context(
                contextlib.closing(Contender(plan, workers, name == "baseline", Path(scratch, name)))
            )
            contenders[name].wait_until_ready()
        for measure in (Contender.time_stepping, Contender.time_training):
            logger.info("%d rows: %s", rows, measure.__name__.replace("time_", "timing "))
            for _ in range(rounds):
                for contender in contenders.values():
                    measure(contender, seconds)
    figures = {name: contender.figures() for name, contender in contenders.items()}
    figures.setdefault("default_workers", figures["single_process"])

    def ratio(name: str, figure: str) -> float | None:
        return figures[name][figure] / figures["baseline"][figure] if "baseline" in figures else None

    return {
        "num_envs": rows,
        "step_ratio": ratio("default_workers", "steps_per_second"),
        "train_ratio": ratio("default_workers", "train_steps_per_second"),
        "single_process_step_ratio": ratio("single_process", "steps_per_second"),
        "single_process_train_ratio": ratio("single_process", "train_steps_per_second"),
        "outside_physx_ratio": ratio("single_process", "outside_physx_ms"),
        **figures,
    }
