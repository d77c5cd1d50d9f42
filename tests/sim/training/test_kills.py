"""Twenty times ``kill -9``, at random moments of start-up, of training and of saving."""

import random
import time

import pytest
from sim.training.runs import kill_and_await_children, scalars, start, wait_until
from support import command

from rltask.runs.run_folder import RunFolder, load_checkpoint

ENVS, STEPS = 4, 4
TINY = ["max_episode_steps=5", f"agent.num_steps_per_env={STEPS}", "agent.save_interval=1"]
TINY += ["agent.actor.hidden_dims=[8]", "agent.critic.hidden_dims=[8]", "--num_envs", ENVS, "--device", "cpu"]


def updates_in(folder):
    """Each checkpoint must be whole, and none missing."""
    count = len(list(folder.glob("model_*.pt")))
    assert [load_checkpoint(folder / f"model_{update}.pt")["iter"] for update in range(count)] == list(range(count))
    return count


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "workers"), [(0, 1), (1, 2), (2, 1), (3, 2)])
def test_five_kills_each_resume(tmp_path, seed, workers):
    chance, folder = random.Random(seed), tmp_path / "run"
    info, shared = folder / "run.json", ["--workers", workers, "--eval_episodes", 0]
    new = ["RLTask-PushCube-v1", *TINY, "--max_iterations", 100_000, "--out", folder]
    startup_seconds = 0.0
    # A start-up is always followed by a training that has to get further.
    for moment in ("claiming", "training", "start-up", "saving", "training"):
        done, began = updates_in(folder), time.monotonic()
        has_begun = info.exists() and info.stat().st_size
        process = start("rltask", "train", *(["--resume", folder] if has_begun else new), *shared)
        try:
            if moment == "claiming":
                wait_until(info.exists, process, pause=0.001)
                time.sleep(10 ** chance.uniform(-3, 0.5))
            elif moment == "start-up":
                time.sleep(chance.uniform(0.3, 1) * startup_seconds)
            else:
                wait_until((folder / f"model_{done}.pt").exists, process)
                startup_seconds = time.monotonic() - began
                time.sleep(chance.uniform(0, 0.5))
            if moment == "saving":
                wait_until(lambda: any(folder.glob(".model_*")), process, pause=0)
        finally:
            kill_and_await_children(process)
        print(moment, done, "->", updates_in(folder), sorted(path.name for path in folder.glob(".*")))

    total = updates_in(folder) + 2
    finished = command("train", "--resume", folder, "--max_iterations", total, *shared)
    assert finished.returncode == 0, finished.stderr
    last, algorithm = load_checkpoint(folder / f"model_{total - 1}.pt"), RunFolder(folder).agent().algorithm
    assert last["infos"]["transitions"] == last["actor_state_dict"]["obs_normalizer.count"] == total * STEPS * ENVS
    optimiser_steps = total * algorithm.num_learning_epochs * algorithm.num_mini_batches
    assert last["optimizer_state_dict"]["state"][0]["step"] == optimiser_steps
    assert [step for step, _ in scalars(folder, "Loss/value")] == list(range(total))
    assert updates_in(folder) == total and not list(folder.glob(".*"))
