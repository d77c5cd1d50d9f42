"""``rltask record`` and ``rltask replay``, each in a new process, and the kept files."""

import json
import re
import subprocess
import sys

import h5py
import psutil
import pytest
from support import command

import rltask
from rltask import Trajectory
from rltask.rollout.evaluation import evaluate
from rltask.runs.selection import select


@pytest.mark.slow
def test_a_killed_recording_keeps_what_it_reported(data, tmp_path):
    path = tmp_path / "killed.hdf5"
    arguments = ["record", data / "run_v1", "max_episode_steps=3", "--episodes", "100000", "--num_envs", "8"]
    with subprocess.Popen(
        [sys.executable, "-m", "rltask", *arguments, "--out", path], stderr=subprocess.PIPE, text=True
    ) as process:
        reports = (int(match[1]) for line in process.stderr if (match := re.match(r"Saved (\d+)", line)))
        saved = max(next(reports), next(reports))
        for victim in (*psutil.Process(process.pid).children(), process):
            victim.kill()
    episodes = list(Trajectory(path))
    assert len(episodes) >= saved > 8
    assert all(len(episode.actions) == episode.result.steps for episode in episodes)


@pytest.mark.slow
def test_a_new_process_reports_the_one_mismatch_and_exits_with_1(copy):
    edited = next(episode.index for episode in Trajectory(copy) if episode.result.success)
    with h5py.File(copy, "a") as file:
        file[f"data/demo_{edited}/task_initial_state/goal_pose"][0, 0] += 0.5
    result = command("replay", copy, "--json", "--seed", 77, "--device", "cpu")
    summary = json.loads(result.stdout)
    assert result.returncode == 1
    assert (summary["episodes"], summary["outcome_matches"], summary["mismatches"]) == (12, 11, [edited])


def test_refusals_exit_with_2(copy):
    content = copy.read_bytes()
    result = command("record", "RLTask-PushCube-v1", "--policy", "zero", "--out", copy)
    assert (result.returncode, copy.read_bytes()) == (2, content) and "--force" in result.stderr
    with h5py.File(copy, "a") as file:
        del file["data/demo_11/task_initial_state"]
    result = command("replay", copy, "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert "Episode 11" in result.stderr and "task_initial_state" in result.stderr and "Traceback" not in result.stderr


def test_the_kept_trajectory_still_replays(data):
    # Another processor may round differently, so ask only for the start, before contacts have magnified anything.
    for report in rltask.replay(data / "trajectory_v1.hdf5", device="cpu").reports:
        assert report.measured is not None and (report.divergence.first_divergent_step or 99) > 4


def test_the_kept_run_gives_the_same_episodes_in_eval_and_record(data, tmp_path):
    selection = select(data / "run_v1", ["max_episode_steps=5"])
    assert selection.checkpoint.name == "model_1.pt"
    evaluated = evaluate(selection, 4, 2, 3, "cpu").episodes
    rltask.record(selection, tmp_path / "same.hdf5", 4, num_envs=2, seed=3, device="cpu")
    returns = [sum(episode.arrays["rewards"].tolist()) for episode in Trajectory(tmp_path / "same.hdf5")]
    assert returns == [episode.total_reward for episode in evaluated]
