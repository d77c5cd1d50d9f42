"""Times every shipped task and every command by environments, as Markdown: ``python scripts/time_commands.py
[ENVS...]``.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import gymnasium as gym
import torch

from rltask.env import registry
from rltask.quiet import quiet

SIZES = [int(word) for word in sys.argv[1:]] or [1, 64, 512, 4096]
TASK = "RLTask-Reach-v1"
"""Its episodes are the shortest, so a command's own cost is least hidden by physics."""
TIMED_STEPS = 7


def time_task(task_id: str, envs: int) -> str:
    start = time.perf_counter()
    with quiet(), contextlib.closing(gym.make(task_id, num_envs=envs)) as wrapped:
        env: Any = wrapped.unwrapped
        env.reset()
        made, steps = time.perf_counter() - start, []
        env.episode_length_buf.random_(env.max_episode_length)
        for _ in range(TIMED_STEPS):
            start = time.perf_counter()
            env.step(torch.rand(env.action_space.shape, device=env.device) * 2 - 1)[1].cpu()
            steps.append(time.perf_counter() - start)
    return f"{made:.1f} s, {1e3 * median(steps):.1f} ms"


def time_command(*arguments: object) -> str:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "rltask", *map(str, arguments)], check=True, capture_output=True)
    return f"{time.perf_counter() - start:.1f}"


def time_commands(folder: Path, envs: int) -> dict[str, str]:
    run, file = folder / "run", folder / "episodes.hdf5"
    sized, each_env = ("--num_envs", envs), ("--num_envs", envs, "--episodes", envs)
    return {
        "`train`, 2 updates": time_command(
            "train", TASK, *sized, "--max_iterations", 2, "--eval_episodes", 0, "--out", run
        ),
        "`eval`, an episode per environment": time_command("eval", run, *each_env),
        "`record`, an episode per environment": time_command("record", run, *each_env, "--out", file),
        "`replay`, one of those": time_command("replay", file, "--episode", envs - 1),
        "`export` of them as a dataset": time_command("export", file, "--out", folder / "dataset"),
    }


def print_row(label: str, cells: list[str]) -> None:
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def print_head(label: str) -> None:
    print()
    print_row(label, [f"{envs:,} environments" for envs in SIZES])
    print("|---" * (len(SIZES) + 1) + "|")


def main() -> None:
    # The first environment of a process also imports the simulator.
    time_task(TASK, 1)
    print_head("`gym.make`, and one step")
    for task_id in registry.ids():
        if "Program" not in task_id:
            print_row(f"`{task_id}`", [time_task(task_id, envs) for envs in SIZES])
    columns = []
    for envs in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(time_commands(Path(folder), envs))
    print_head("Seconds")
    for label in columns[0]:
        print_row(label, [column[label] for column in columns])


if __name__ == "__main__":
    main()
