"""The policies of ``--policy pretrained``."""

import json

import pytest
from support import deployment

import rltask
from rltask.env import registry
from rltask.runs.selection import PRETRAINED, Selection

TASKS = [name for name in registry.defaults if name.startswith("RLTask-") and "Program" not in name]
SLOW_TO_START = ("RLTask-PickAny-v1", "RLTask-SO101PickPlace-v1", "RLTask-SO101LiftCamera-v1")
"""Their meshes take a minute to split into convex pieces, on a machine that has not done so before."""


@pytest.mark.parametrize("task", TASKS)
def test_it_was_trained_on_the_task_as_that_is_now(task):
    assert json.loads((PRETRAINED / f"{task}.json").read_text())["fingerprint"] == registry.find(task).fingerprint


@pytest.mark.parametrize(
    "task", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW_TO_START)) for name in TASKS]
)
def test_it_solves_its_task(task):
    evaluation = rltask.evaluate(task, policy="pretrained", episodes=8, device="cpu")
    assert evaluation.success_rate > 0.6 and evaluation.train_transitions > 0


def test_a_task_of_ones_own_has_none():
    task = registry.read_task(deployment(id="Mine-v0"))
    with pytest.raises(rltask.UserError, match="No policy is shipped for Mine-v0"):
        rltask.evaluate(Selection(task, task.agent()), policy="pretrained")
