"""Measures what recording costs: python tests/sim/recording/measure_cost.py RUN_OR_TASK [ENVS] [STEPS] [ROUNDS]

Each round takes the same seeded steps without and with a recorder. The time includes the last save, but not start-up.
"""

import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
import torch

import rltask
from rltask.env.task import open_env
from rltask.rollout.loop import Rollout
from rltask.rollout.policies import make_policy
from rltask.runs.selection import select


def speed(env, selection, steps, path):
    with contextlib.ExitStack() as stack:
        recorder = path and stack.enter_context(rltask.Recorder(env, path, force=True))
        time.sleep(1.5 if recorder else 0)
        rollout = Rollout(env, make_policy(selection, None if selection.checkpoint else "random", env), 0)
        start = time.perf_counter()
        for _ in range(steps):
            rollout.step()
        own = psutil.Process()
        memory = [process.memory_info().rss >> 20 for process in (own, *own.children())]
    rate = env.num_envs * steps / (time.perf_counter() - start)
    print(f"{rate:8,.0f} steps/s, {recorder.saved if recorder else 'no'} episodes saved, {memory} MB")
    return rate


def main(source, envs=256, steps=200, rounds=3):
    selection = select(source)
    cfg = selection.task.evaluation_cfg("auto")
    with open_env(selection.task, cfg, int(envs), 0) as env, torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        rates = [
            [speed(env, selection, int(steps), path) for path in (None, Path(folder) / "cost.hdf5")]
            for _ in range(int(rounds))
        ]
    print(f"Recording costs {1 - statistics.median(on / off for off, on in rates):.1%} of the speed.")


if __name__ == "__main__":
    main(*sys.argv[1:])
