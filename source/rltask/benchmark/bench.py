"""Runs the candidates in turn, and compares them."""

import contextlib
import logging
import platform
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rltask.benchmark.camera import OVERRIDES as CAMERA_OVERRIDES
from rltask.benchmark.candidate import Candidate
from rltask.benchmark.probe import Stock
from rltask.env import gym_ids
from rltask.env.factories import reference_task
from rltask.errors import UserError
from rltask.runs.selection import Selection, select
from rltask.simulation import machine
from rltask.training.placement import Placement, place
from rltask.training.worker import Plan

logger = logging.getLogger(__name__)


def bench(
    selection: Selection,
    num_envs: Sequence[int] = (),
    device: str | None = None,
    rounds: int = 5,
    seconds: float = 2.0,
    camera: bool = False,
) -> dict[str, Any]:
    """Time stepping and training at each size. The reference task, unchanged, is also timed against the baseline.

    The ratios at the top level are those of the default number of environments, or else of the first size.
    """
    stock: Stock = "plain" if selection.task.fingerprint == reference_task().fingerprint else None
    if camera and not stock:
        raise UserError("--camera adds a camera to the default task and to its baseline. Leave out task and overrides.")
    if camera:
        selection, stock = replace(selection, task=select(selection.task.id, CAMERA_OVERRIDES).task), "with camera"
    elif selection.task.has_teacher:
        # Timing needs no teacher, and a training from pixels has the same step.
        selection = replace(selection, agent=selection.agent.model_copy(update={"cloning": None}))
    named, device = device, machine.resolve_device(device)
    placements = [place(named, envs, None) for envs in num_envs or [machine.default_num_envs(device)]]
    sizes = [_bench_size(selection, stock, placement, rounds, seconds) for placement in placements]
    headline = next((size for size in sizes if size["num_envs"] == machine.default_num_envs(device)), sizes[0])
    return {
        "task": selection.task.id,
        "device": device,
        "cores": machine.machine_cores(),
        "platform": platform.platform(),
        "rounds": rounds,
        **{key: value for key, value in headline.items() if key.endswith("ratio") or key == "num_envs"},
        "sizes": sizes,
    }


def _bench_size(
    selection: Selection, stock: Stock, placement: Placement, rounds: int, seconds: float
) -> dict[str, Any]:
    task, (device, envs, workers) = selection.task, placement
    entries = {"single_process": (task.portable, 1)}
    if workers > 1:
        entries["default_workers"] = (task.portable, workers)
    if stock:
        entries["baseline"] = (gym_ids.BASELINE, 1)
    candidates: dict[str, Candidate] = {}
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        for name, (source, workers) in entries.items():
            logger.info("%d environments: starting %s", envs, name.replace("_", " "))
            plan = Plan(source, selection.agent, envs, device, Path(scratch))
            candidates[name] = stack.enter_context(
                contextlib.closing(Candidate(plan, workers, stock if name == "baseline" else None, Path(scratch, name)))
            )
            candidates[name].wait_until_ready()
        for measure in (Candidate.time_stepping, Candidate.time_training):
            logger.info("%d environments: %s", envs, measure.__name__.replace("time_", "timing "))
            for _ in range(rounds):
                for candidate in candidates.values():
                    measure(candidate, seconds)
    figures = {name: candidate.figures() for name, candidate in candidates.items()}
    cameras = (
        {term.params["camera"] for term in task.declared("").deployment.env.images.values()} if task.fingerprint else ()
    )
    for own in figures.values():
        own["frames_per_second"] = own["steps_per_second"] * len(cameras) or None
    figures.setdefault("default_workers", figures["single_process"])

    def ratio(name: str, figure: str) -> float | None:
        return figures[name][figure] / figures["baseline"][figure] if "baseline" in figures else None

    return {
        "num_envs": envs,
        "step_ratio": ratio("default_workers", "steps_per_second"),
        "train_ratio": ratio("default_workers", "train_steps_per_second"),
        "single_process_step_ratio": ratio("single_process", "steps_per_second"),
        "single_process_train_ratio": ratio("single_process", "train_steps_per_second"),
        "outside_physx_ratio": ratio("single_process", "outside_physx_ms"),
        **figures,
    }
