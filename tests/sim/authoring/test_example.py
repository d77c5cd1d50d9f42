"""The shipped example, from ``rltask new`` to a replay, as a user runs it."""

import json

import pytest
import torch
from support import command


def run(*arguments):
    result = command(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
def test_trains_records_and_replays(tmp_path):
    task, folder, recording = tmp_path / "task", tmp_path / "run", tmp_path / "episodes.hdf5"
    run("new", task, "--from", "RLTask-Example-PickAndPlace-v1")
    small = ["--num_envs", 16, "--max_iterations", 3, "--workers", 1, "--eval_episodes", 0]
    run("train", task / "env.yaml", "max_episode_steps=60", "--out", folder, *small)
    checkpoint = torch.load(max(folder.glob("*.pt")), weights_only=False)
    inputs = [checkpoint[f"{name}_state_dict"]["mlp.0.weight"].shape[1] for name in ("actor", "critic")]
    # Joints, three frames of one vector, a vector, the action and the stage; then mass and velocity.
    assert inputs == [8 + 9 + 3 + 5 + 1, 26 + 1 + 6]
    run("record", folder, "--out", recording, "--episodes", 4, "--num_envs", 4)
    replayed = json.loads(run("replay", recording, "--json"))
    assert (replayed["outcome_matches"], replayed["diverged"]) == (4, 0)
