"""Trains a task, from choosing its defaults to its closing evaluation."""

import contextlib
import fcntl
import json
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch.distributed as dist

from rltask.assembly.runner import DEFAULT_SEED
from rltask.errors import UserError, WorkerError
from rltask.simulation import machine
from rltask.tasks.task import DeclaredTask
from rltask.training.worker import Plan, join_workers, work
from rltask.workflows.evaluation import DEFAULT_EPISODES, evaluate
from rltask.workflows.files import write_atomically
from rltask.workflows.run_folder import RunFolder, load_checkpoint
from rltask.workflows.scores import Evaluation
from rltask.workflows.selection import Selection, select

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingResult:
    run: RunFolder
    evaluation: Evaluation | None
    """None if it was switched off, and on all but the first worker under torchrun."""


def train(
    selection: Selection,
    *,
    num_envs: int | None = None,
    seed: int | None = None,
    device: str | None = None,
    max_iterations: int | None = None,
    out: Path | None = None,
    workers: int | None = None,
    eval_episodes: int = DEFAULT_EPISODES,
) -> TrainingResult:
    """Train from scratch into a new run folder. ``num_envs`` is the total over all workers."""
    task, agent = selection.task, selection.agent
    declared = task.deployment if isinstance(task, DeclaredTask) else None
    if declared and declared.task_program is not None:
        raise UserError(f"{task.id} is a task program, which is scripted, not trained. Run it with `rltask record`.")
    devices = (device, agent.device, declared and declared.device)
    device = machine.resolve_device(next((name for name in devices if name not in (None, "auto")), None))
    seed = next(value for value in (seed, agent.seed, declared and declared.seed, DEFAULT_SEED) if value is not None)
    agent = agent.model_copy(update={"seed": seed, "max_iterations": max_iterations or agent.max_iterations})
    num_envs, workers = _rows_and_workers(num_envs or (declared and declared.num_envs), workers, device, devices)
    run = RunFolder(out or Path())
    if _is_first_worker():
        run = RunFolder.create(out, agent.experiment_name or task.id, agent.run_name)
        run.write_settings(task, agent, num_envs, workers, device)
    plan = Plan(declared.resolved() if declared else task.id, agent, num_envs, device, run.path)
    try:
        return _carry_out(plan, workers, eval_episodes)
    except Exception:
        if _is_first_worker():
            run.clear_if_untrained()
        raise


def resume(
    folder: Path,
    *,
    device: str | None = None,
    max_iterations: int | None = None,
    workers: int | None = None,
    eval_episodes: int = DEFAULT_EPISODES,
) -> TrainingResult:
    """Continue a run from its latest checkpoint to its total, which ``max_iterations`` may raise."""
    run = RunFolder(folder)
    info, task, agent = run.info, run.task(), run.agent()
    chosen = machine.resolve_device(device or ("cpu" if info.device == "cpu" else None))
    num_envs, workers = _rows_and_workers(info.num_envs, workers, chosen, (device,))
    if max_iterations is not None:
        agent = agent.model_copy(update={"max_iterations": max_iterations})
        if _is_first_worker():
            with _exclusive(folder):
                run.write_agent(task, agent)
    source = task.deployment.resolved() if isinstance(task, DeclaredTask) else task.id
    return _carry_out(Plan(source, agent, num_envs, chosen, folder, run.latest_checkpoint()), workers, eval_episodes)


def _is_under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ or int(os.environ.get("WORLD_SIZE", "1")) > 1


def _is_first_worker() -> bool:
    return not _is_under_torchrun() or os.environ["RANK"] == "0"


def _rows_and_workers(
    rows: int | None, workers: int | None, device: str, asked: tuple[str | None, ...]
) -> tuple[int, int]:
    if _is_under_torchrun():
        if workers not in (None, world := int(os.environ["WORLD_SIZE"])):
            raise UserError(f"torchrun started {world} workers, not {workers}. Leave out --workers.")
        workers = world
    elif workers is None:
        names_one_gpu = any(str(name).startswith("cuda:") for name in asked)
        workers = 1 if names_one_gpu else machine.default_workers(device, rows)
    elif device != "cpu" and workers > 1:
        machine.resolve_device(f"cuda:{workers - 1}")
    if rows is None:
        # A GPU is filled by its own rows, while CPU workers share one batch.
        rows = machine.GPU_ROWS * workers if device != "cpu" else max(1, machine.CPU_ROWS // workers) * workers
    if rows % workers:
        raise UserError(f"{rows} rows cannot be shared equally by {workers} workers. Change --num_envs or --workers.")
    return rows, workers


def _carry_out(plan: Plan, workers: int, eval_episodes: int) -> TrainingResult:
    run, is_first = RunFolder(plan.folder), _is_first_worker()
    done = load_checkpoint(plan.checkpoint)["iter"] + 1 if plan.checkpoint else 0
    with _exclusive(plan.folder) if is_first else contextlib.nullcontext():
        if done < plan.agent.max_iterations:
            if is_first:
                logger.info(
                    "Training into %s: %d rows on %s, %d worker(s).", run.path, plan.num_envs, plan.device, workers
                )
            try:
                _run(plan, workers)
            except (KeyboardInterrupt, WorkerError, OSError, UserError) as error:
                if is_first and (checkpoint := run.latest_checkpoint()):
                    error.add_note(f"{checkpoint} is saved. Continue with: rltask train --resume {run.path}")
                raise
        if not (is_first and eval_episodes):
            return TrainingResult(run, None)
        evaluation = evaluate(select(run.path), eval_episodes, device=plan.device)
        write_atomically(run.path / "evaluation.json", json.dumps(evaluation.summary(), indent=2) + "\n")
        return TrainingResult(run, evaluation)


def _run(plan: Plan, workers: int) -> None:
    if workers > 1 and not _is_under_torchrun():
        from rltask.training.launcher import launch_workers

        return launch_workers(plan, workers)
    try:
        work(plan, join_workers(plan.device))
    except RuntimeError as error:
        if isinstance(error, dist.DistError) or "gloo" in str(error):
            raise WorkerError("Another worker has died or cannot be reached, so this one stops.") from error
        raise
    return dist.destroy_process_group() if dist.is_initialized() else None


@contextlib.contextmanager
def _exclusive(folder: Path) -> Iterator[None]:
    """Two trainings in one folder would overwrite each other's checkpoints."""
    with (folder / "run.json").open("r+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"Another training is still writing to {folder}.") from None
        yield
