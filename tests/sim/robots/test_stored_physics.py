"""What 0.2.0 stored keeps the physics that it had."""

import json
from pathlib import Path

import pytest

import rltask
from rltask.rollout.evaluation import evaluate
from rltask.runs.selection import select

STORED = Path(__file__).parents[2] / "data" / "release_0_2_0"
SUNK = "signals.sunk.height"


def test_a_run_scores_as_it_did():
    then = json.loads((STORED / "run" / "evaluation.json").read_text())
    now = evaluate(select(STORED / "run"), 4, device="cpu").summary()
    assert now["mean_return"] == pytest.approx(then["mean_return"], abs=1e-3)
    assert now["final_metrics"] == pytest.approx(then["final_metrics"], abs=1e-4)


def test_a_trajectory_replays_without_diverging():
    replay = rltask.replay(STORED / "episodes.hdf5", task=STORED / "task" / "env.yaml", device="cpu").summary()
    assert (replay["outcome_matches"], replay["diverged"]) == (2, 0)


def test_a_users_file_gets_the_old_physics_with_one_key():
    def height(*overrides):
        selection = select(STORED / "task" / "env.yaml", overrides)
        return evaluate(selection, 1, device="cpu", policy="zero").summary()["final_metrics"][SUNK]

    stored = evaluate(select(STORED / "run"), 1, device="cpu", policy="zero").summary()["final_metrics"][SUNK]
    assert height("physics_version=1") == pytest.approx(stored, abs=1e-5)
    assert height() > stored + 0.05
