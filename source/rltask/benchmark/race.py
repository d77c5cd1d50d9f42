"""Times rltask and stock Isaac Lab from the command to a policy that solves PushCube."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from rltask.benchmark import stock_training
from rltask.env.factories import PUSH_CUBE
from rltask.errors import WorkerError
from rltask.rollout.evaluation import evaluate
from rltask.simulation import machine

logger = logging.getLogger(__name__)

RATE = 0.9


def race(seeds: Sequence[int], num_envs: int | None, device: str | None) -> dict[str, Any]:
    """One contender at a time, each in a new process."""
    device = machine.resolve_device(device)
    num_envs = num_envs or machine.default_num_envs(device)
    runs: dict[str, list[dict[str, Any]]] = {"rltask": [], "stock": []}
    for seed in seeds:
        for name, contender in (("rltask", _rltask), ("stock", _stock)):
            with tempfile.TemporaryDirectory() as scratch:
                runs[name].append(run := {"seed": seed, **contender(seed, num_envs, device, Path(scratch))})
            logger.info("Seed %d: %s took %.0f s.", seed, name, run["seconds"])
    seconds = {name: median(run["seconds"] for run in own) for name, own in runs.items()}
    return {
        "rate": RATE,
        "device": device,
        "cores": machine.machine_cores(),
        "num_envs": num_envs,
        "median_seconds": seconds,
        "time_ratio": seconds["stock"] / seconds["rltask"],
        **runs,
    }


def _rltask(seed: int, num_envs: int, device: str, folder: Path) -> dict[str, Any]:
    """Its own checks are on the clock. The rate is measured afterwards, on fresh episodes."""
    options = {"until": RATE, "seed": seed, "num_envs": num_envs, "device": device, "out": folder, "eval_episodes": 0}
    seconds = _timed("rltask", "train", PUSH_CUBE, *(f"--{name}={value}" for name, value in options.items()))
    evaluation = evaluate(folder, device=device)
    return {"seconds": seconds, "transitions": evaluation.train_transitions, "success_rate": evaluation.success_rate}


def _stock(seed: int, num_envs: int, device: str, folder: Path) -> dict[str, Any]:
    seconds = _timed(stock_training.__name__, seed, num_envs, device, RATE, folder)
    result = json.loads((folder / stock_training.RESULT).read_bytes())
    return {"seconds": seconds - result.pop("unclocked_seconds"), **result}


def _timed(module: str, *arguments: object) -> float:
    # The command sets this one for itself, and stock must not inherit it.
    variables = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", module, *map(str, arguments)], capture_output=True, env=variables)
    if done.returncode:
        raise WorkerError(f"{module} failed:\n{done.stderr.decode(errors='replace')[-2000:]}")
    return time.perf_counter() - start
