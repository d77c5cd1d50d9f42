"""Each task of the suite has a program that solves the same scene by the same rule."""

import numpy as np
import pytest

import rltask
from rltask.env import registry

NAMES = ["Reach", "Lift", "OpenDrawer", "PickPlace"]
EPISODES = 8


def pair(name):
    return [registry.find(f"RLTask-{name}{kind}-v1").deployment.resolved() for kind in ("", "Program")]


@pytest.mark.parametrize("name", NAMES)
def test_the_program_has_the_scene_time_limit_and_success_rule_of_its_task(name):
    task, program = pair(name)
    for key in task.keys() - {"id", "env", "rl_task", "task_program", "demonstration"}:
        assert program[key] == task[key], key
    assert program["env"]["events"] == task["env"]["events"]
    assert program["task_program"]["validators"] == task["rl_task"]["success"]


def test_the_goal_of_pick_place_is_at_least_20_cm_from_the_cube():
    task, _ = pair("PickPlace")
    events = task["env"]["events"]
    cube = np.add(task["rigid_object"][0]["init_pos"], events["cube"]["params"]["position_range"])
    goal = np.array(events["goal"]["params"]["position_range"])
    gap = np.maximum(np.maximum(goal[0] - cube[1], cube[0] - goal[1]), 0)
    assert np.linalg.norm(gap) >= 0.2 - 1e-9


@pytest.mark.parametrize("name", NAMES)
def test_the_program_solves_the_scene(name, tmp_path):
    recording = rltask.record(f"RLTask-{name}Program-v1", tmp_path / "demos.hdf5", EPISODES, device="cpu")
    assert recording.successes == EPISODES
