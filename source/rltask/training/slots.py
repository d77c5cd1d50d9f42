"""Runs several trainings at once, each as a command on cores, or GPUs, of its own."""

import contextlib
import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

from rltask.runs.run_folder import RunFolder
from rltask.simulation import machine
from rltask.training.launcher import PR_SET_PDEATHSIG
from rltask.training.stopping import Interrupted, on_stop_signals

logger = logging.getLogger(__name__)

LOG = "train.log"


@dataclass(frozen=True)
class Slot:
    cores: tuple[int, ...]
    gpus: tuple[str, ...] = ()
    """As CUDA_VISIBLE_DEVICES names them. Empty leaves that variable alone."""

    @property
    def gpu_count(self) -> int | None:
        return len(self.gpus) or None


def find_slots(runs: int, device: str | None, workers: int | None) -> list[Slot]:
    cores, count = sorted(os.sched_getaffinity(0))[: machine.machine_cores()], torch.cuda.device_count()
    gpus = []
    if machine.resolve_device(device) == "cpu":
        room = machine.max_processes() // (workers or 1)
    elif device not in (None, "auto", "cuda"):
        room = 1
    else:
        gpus = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count)))).split(",")[:count]
        room = min(count // (workers or 1), len(cores))
    slots, each = max(1, min(runs, room)), workers or 1
    return [Slot(tuple(cores[index::slots]), tuple(gpus[index * each : (index + 1) * each])) for index in range(slots)]


@contextlib.contextmanager
def pinned(cores: Sequence[int]) -> Iterator[None]:
    """A process that is started in this block stays on the cores."""
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, usual)


def train_all(runs: Sequence[RunFolder], eval_episodes: int, device: str | None = None) -> list[RunFolder]:
    """Continues each run to its end, and returns those that failed. After a signal they all save and stop."""
    if not runs:
        return []
    first, waiting, failed, signals = runs[0].info, list(runs), [], []
    stored = "cuda" if first.device == "cuda:0" and torch.cuda.device_count() > 1 else first.device
    free = find_slots(len(runs), device or (stored if torch.cuda.is_available() else "cpu"), first.workers)
    logger.info("%d run(s), %d at a time. Each writes its progress to its %s.", len(runs), len(free), LOG)
    running: dict[subprocess.Popen[bytes], tuple[RunFolder, Slot]] = {}
    with on_stop_signals(lambda: signals.append(True)):
        while (waiting or running) and not signals:
            while waiting and free:
                run, slot = waiting.pop(0), free.pop(0)
                running[_start(run, slot, eval_episodes, device)] = run, slot
            time.sleep(0.2)
            for process in [each for each in running if each.poll() is not None]:
                run, slot = running.pop(process)
                free.append(slot)
                failed += [run] * bool(process.returncode)
                verb, done = "failed" if process.returncode else "is done", len(runs) - len(waiting) - len(running)
                logger.info("%d/%d  %s %s.", done, len(runs), run.path, verb)
        for process in running:
            process.terminate()
        for process in running:
            process.wait()
    if signals:
        raise Interrupted
    return failed


def _start(run: RunFolder, slot: Slot, eval_episodes: int, device: str | None) -> subprocess.Popen[bytes]:
    options = [f"--resume={run.path}", f"--eval_episodes={eval_episodes}", *([f"--device={device}"] if device else [])]
    prctl = ctypes.CDLL(None).prctl
    with pinned(slot.cores), (run.path / LOG).open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-m", "rltask", "train", *options],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | ({"CUDA_VISIBLE_DEVICES": ",".join(slot.gpus)} if slot.gpus else {}),
            # Ctrl+C reaches it through this process alone. If this process is killed, it saves and stops.
            process_group=0,
            preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM)),
        )
