"""One process's part in a training."""

import contextlib
import io
import os
import signal
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from rltask.assembly.runner import runner_settings
from rltask.declaration.agent import Agent
from rltask.errors import UserError
from rltask.simulation import machine
from rltask.tasks import registry
from rltask.training.progress import TrainingProgress
from rltask.training.tuning import keep_freed_memory
from rltask.workflows.run_folder import load_checkpoint
from rltask.workflows.simulator import open_env, quiet

SEED_STRIDE = 100_003
"""Separates the workers' seeds, so that runs with neighbouring seeds share no random stream."""
INVALID_SHARE = 0.25
INVALID_EPISODES = 20
INVALID_UPDATES = 3


class Interrupted(KeyboardInterrupt):
    """A signal stopped the training, and its checkpoint is saved."""


@dataclass(frozen=True)
class Plan:
    """All that a worker needs. ``task`` is a resolved deployment, or the id of a Python task."""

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
    task = registry.find(plan.task) if isinstance(plan.task, str) else registry.read_task(plan.task)
    checkpoint = load_checkpoint(plan.checkpoint) if plan.checkpoint else None
    # A resumed run must not meet the first episodes again.
    seed = (plan.agent.seed or 0) + SEED_STRIDE * (rank + workers * (checkpoint["iter"] + 1 if checkpoint else 0))
    with quiet():
        cfg = task.env_cfg(device)
        from rltask.training.runner import Runner
    with open_env(task, cfg, plan.num_envs // workers, seed % 2**32) as env:
        settings = runner_settings(plan.agent, task.id, list(env.single_observation_space), device)
        yield Runner(env, settings, plan.folder, checkpoint)


def work(plan: Plan, device: str) -> None:
    with open_runner(plan, device) as runner:
        total, invalid_updates = plan.agent.max_iterations, 0

        def after_update(tally: Any) -> None:
            nonlocal invalid_updates
            progress.update(runner.updates_done, runner.transitions, runner.per_update, tally.recent_success_rate)
            invalid = tally.causes.get("invalid", 0)
            if tally.episodes:
                is_bad = invalid > INVALID_SHARE * tally.episodes
                invalid_updates = invalid_updates + 1 if is_bad else 0
                invalid_counts.append(invalid)
            if tally.stop_requested and runner.updates_done < total:
                runner.save_now()
                raise Interrupted
            if invalid_updates >= INVALID_UPDATES and sum(invalid_counts[-invalid_updates:]) >= INVALID_EPISODES:
                runner.save_now()
                sources = ", ".join(f"the {name}" for name, _ in runner.env.unwrapped.faults.counts.most_common(3))
                raise UserError(
                    f"Training stopped: {invalid} of the last {tally.episodes} episodes ended as invalid. "
                    f"The cause is {sources or 'in another worker'}."
                )

        invalid_counts: list[int] = []
        progress = TrainingProgress(runner.updates_done, total, visible=runner.gpu_global_rank == 0)
        # rsl_rl announces each worker on standard output.
        announcements = contextlib.redirect_stdout(io.StringIO()) if runner.is_distributed else contextlib.nullcontext()
        with _on_signals(lambda: setattr(runner.logger, "stop_requested", True)), progress, announcements:
            runner.train(total - runner.updates_done, after_update)


@contextlib.contextmanager
def _on_signals(handle: Callable[[], None]) -> Iterator[None]:
    """Workers agree to stop at the end of an update, so that the checkpoint is of one whole state."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: handle()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
