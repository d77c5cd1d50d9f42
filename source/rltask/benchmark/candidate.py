"""One way of running a task, as live processes that take turns with the others."""

import dataclasses
import multiprocessing
import os
import signal
import time
from pathlib import Path
from statistics import median
from typing import Any

from rltask.benchmark.probe import Stock, serve
from rltask.errors import WorkerError
from rltask.training.launcher import LOOPBACK
from rltask.training.worker import Plan


class Candidate:
    """``stock`` trains with rsl_rl's own runner and torch's default threads."""

    def __init__(self, plan: Plan, workers: int, stock: Stock, scratch: Path) -> None:
        self._plan, self._workers = dataclasses.replace(plan, folder=scratch), workers
        self._samples: dict[str, list[float]] = {"step": [], "train": [], "physics": []}
        self._peak_bytes = self._operations = 0
        self._pipes, self._processes = [], []
        context = multiprocessing.get_context("spawn")
        scratch.mkdir()
        self._started = time.perf_counter()
        for rank in range(workers):
            ranks = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": workers, "LOCAL_WORLD_SIZE": workers}
            variables = LOOPBACK | {name: str(value) for name, value in ranks.items()}
            ours, theirs = context.Pipe()
            arguments = (theirs, self._plan, stock, variables, f"file://{scratch}/workers")
            self._processes.append(process := context.Process(target=serve, args=arguments, daemon=True))
            self._pipes.append(ours)
            process.start()
            theirs.close()

    def wait_until_ready(self) -> None:
        self._collect()
        self._startup_seconds = time.perf_counter() - self._started
        self._step_seconds = self._ask("step", 5)[0] / 5
        self._update_seconds = self._ask("train", 1)[0]

    def time_stepping(self, seconds: float) -> None:
        count = max(5, round(seconds / self._step_seconds))
        elapsed, physics = self._ask("step", count)
        self._samples["step"].append(elapsed / count)
        if physics is not None:
            self._samples["physics"].append(physics / elapsed)

    def time_training(self, seconds: float) -> None:
        count = max(1, round(seconds / self._update_seconds))
        self._samples["train"].append(self._ask("train", count)[0] / count)

    def figures(self) -> dict[str, Any]:
        """Medians over the rounds."""
        step, envs = median(self._samples["step"]), self._plan.num_envs
        share = median(self._samples["physics"]) if self._samples["physics"] else None
        return {
            "workers": self._workers,
            "steps_per_second": envs / step,
            "train_steps_per_second": envs * self._plan.agent.num_steps_per_env / median(self._samples["train"]),
            "step_ms": 1e3 * step,
            "physx_share": share,
            "outside_physx_ms": None if share is None else 1e3 * step * (1 - share),
            "torch_operations": self._operations,
            "startup_seconds": self._startup_seconds,
            "peak_memory_mb": self._peak_bytes / 2**20,
        }

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.join()

    def _ask(self, job: str, count: int) -> tuple[float, float | None]:
        """The slowest worker's time, and its part inside PhysX."""
        self._signal(signal.SIGCONT)
        for pipe in self._pipes:
            pipe.send((job, count))
        answers = self._collect()
        # An idle process still has threads that poll, which would slow the others' turns.
        self._signal(signal.SIGSTOP)
        self._peak_bytes = sum(answer["peak_bytes"] for answer in answers)
        self._operations = answers[0]["operations"]
        slowest = max(answers, key=lambda answer: answer["seconds"])
        return slowest["seconds"], slowest["physics_seconds"]

    def _signal(self, number: int) -> None:
        for process in self._processes:
            os.kill(process.pid, number)

    def _collect(self) -> list[dict[str, Any]]:
        answers = []
        for pipe in self._pipes:
            try:
                answers.append(pipe.recv())
            except EOFError:
                raise WorkerError("A process under measurement has died. It may have run out of memory.") from None
            if isinstance(answers[-1], Exception):
                raise answers[-1]
        return answers
