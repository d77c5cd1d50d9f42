"""One process's part in a training."""

import contextlib
import gc
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from rltask.declaration.agent import Agent
from rltask.env import registry
from rltask.env.agent_cfg import runner_settings
from rltask.env.task import open_env
from rltask.errors import UserError
from rltask.mdp.user_modules import user_modules
from rltask.quiet import quiet
from rltask.runs.run_folder import INITIAL_WEIGHTS, RunFolder, load_checkpoint
from rltask.simulation import machine
from rltask.training.ledger import Tally
from rltask.training.progress import TrainingProgress
from rltask.training.rate_check import Learnt, RateCheck
from rltask.training.stopping import Interrupted, InvalidStreak, on_stop_signals
from rltask.training.tuning import keep_freed_memory

SEED_STRIDE = 100_003
"""Separates the workers' seeds, so that runs with neighbouring seeds share no random stream."""


@dataclass(frozen=True)
class Plan:
    """All that a worker needs. ``task`` is a resolved task, or the id of a Python task."""

    task: dict[str, Any] | str
    agent: Agent
    num_envs: int
    """Over all workers."""
    device: str
    folder: Path
    checkpoint: Path | None = None


def join_workers(device: str, init_method: str = "env://") -> str:
    """Join the process group that torchrun's variables describe, if any. Returns this worker's device."""
    if (workers := int(os.environ.get("WORLD_SIZE", "1"))) == 1:
        return device
    if device != "cpu":
        torch.cuda.set_device(device := machine.resolve_device(f"cuda:{os.environ['LOCAL_RANK']}"))
    backend = "gloo" if device == "cpu" else "nccl"
    with quiet():
        dist.init_process_group(backend, init_method, rank=int(os.environ["RANK"]), world_size=workers)
    return device


@contextlib.contextmanager
def open_runner(plan: Plan, device: str) -> Iterator[Any]:
    rank, workers = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
    torch.set_num_threads(machine.own_cores())
    keep_freed_memory()
    # They may register the task, and a worker that was spawned rather than forked has not yet imported them.
    user_modules()
    task = registry.find(plan.task) if isinstance(plan.task, str) else registry.read_task(plan.task)
    start = plan.checkpoint or plan.folder / INITIAL_WEIGHTS
    checkpoint = load_checkpoint(start) if start.is_file() else None
    # A resumed run must not meet the first episodes again.
    seed = (plan.agent.seed or 0) + SEED_STRIDE * (rank + workers * (checkpoint["iter"] + 1 if checkpoint else 0))
    with quiet():
        cfg = task.env_cfg(device)
        cfg.first_env = rank * (plan.num_envs // workers)
        from rltask.training.runner import Runner
    with open_env(task, cfg, plan.num_envs // workers, seed % 2**32) as env:
        settings = runner_settings(plan.agent, task.id, list(env.single_observation_space), device)
        yield Runner(env, task, settings, plan.folder, checkpoint)


def work(plan: Plan, device: str) -> None:
    """Workers agree to stop at the end of an update, so that the checkpoint is of one whole state."""
    with open_runner(plan, device) as runner:
        check = RateCheck(runner, plan.agent.until) if plan.agent.until else None
        total, log, streak = plan.agent.max_iterations, runner.logger, InvalidStreak()
        progress = TrainingProgress(runner.updates_done, total, visible=runner.gpu_global_rank == 0)

        def after_update(tally: Tally) -> None:
            progress.update(runner.updates_done, runner.transitions, runner.per_update, log.recent_rates, runner.phase)
            # ovphysx's calls leave small cycles, which the command's high threshold would let pile up for hours.
            gc.collect(0)
            streak.add(tally)
            if log.stop_agreed:
                runner.save_now()
                raise Interrupted
            if streak.is_too_long:
                runner.save_now()
                sources = ", ".join(f"the {name}" for name, _ in runner.task_env.faults.counts.most_common(3))
                raise UserError(
                    f"Training stopped: {streak.invalid} of the last {streak.episodes} episodes ended as invalid. "
                    f"The cause is {sources or 'in another worker'}."
                )
            if check and runner.updates_done < total and check.is_due:
                has_passed = check.passes()
                verdict = "The training stops." if has_passed else f"That does not yet show {plan.agent.until:.1%}."
                progress.say(f"Deterministic actions: {check.accepted} of {check.episodes} accepted. {verdict}")
                if has_passed:
                    runner.save_now()
                    if runner.gpu_global_rank == 0:
                        # So the run counts as finished.
                        RunFolder(plan.folder).change_agent(max_iterations=runner.updates_done)
                    raise Learnt

        with on_stop_signals(lambda: setattr(log, "stop_requested", True)), progress, contextlib.suppress(Learnt):
            runner.train(total - runner.updates_done, after_update)
        if log.stop_requested:
            raise Interrupted
