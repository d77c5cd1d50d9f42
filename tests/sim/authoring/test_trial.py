"""``rltask check --sim`` on tasks with known faults, and on a sound one."""

import json
import math

import pytest
from sim.terms.workbench import box, term, workbench
from support import command

from rltask.authoring.trial import run_trial
from rltask.cli.trial_report import print_trial
from rltask.env.registry import read_task
from rltask.runs.selection import Selection, select

SHORT = ["max_episode_steps=20"]


def trial_of(data, **options):
    task = read_task(data)
    return run_trial(Selection(task, task.agent()), envs=8, device="cpu", **options)


def test_flags_the_reference_task_with_the_agents_gamma():
    arguments = [*SHORT, "agent.algorithm.gamma=0.99", "--sim", "--num_envs", 32, "--json"]
    result = command("check", "PushCubeConfiguredRL-v1", *arguments)
    assert result.returncode == 0, result.stderr
    trial = json.loads(result.stdout)["trial"]
    # Just outside the goal's 0.1 m, and with the TCP at best on its point.
    beside_the_goal = 0.8 * math.exp(-(0.1**2) / (2 * 0.12**2))
    waiting = trial["waiting"]
    assert beside_the_goal - 0.01 < waiting["reward"] <= beside_the_goal + 0.03
    assert (waiting["flagged"], waiting["bonus"], waiting["gamma"]) == (True, 10, 0.99)
    assert waiting["break_even_gamma"] == pytest.approx(1 - waiting["reward"] / 10)
    assert len(trial["warnings"]) == 1


def test_passes_push_cube(capsys):
    trial = run_trial(select("RLTask-PushCube-v1", SHORT), gamma=0.99, envs=32, device="cpu")
    assert trial["warnings"] == trial["overlaps"] == []
    assert not trial["waiting"]["flagged"]
    print_trial(trial)
    assert "No warnings." in capsys.readouterr().out


def test_finds_a_threshold_below_the_resting_height_and_bodies_inside_each_other(capsys):
    task = {
        "success": {"lifted": term("object_above_height", entity_cfg="cube", height=0.02)},
        "failure": {"never": term("object_below_height", entity_cfg="cube", height=-5)},
    }
    rewards = {"success": term("success_reward") | {"weight": 5}, "time": term("constant_reward") | {"weight": -0.5}}
    data = workbench({"rewards": rewards}, task, max_episode_steps=10)
    data["rigid_object"] += [
        box("sunk", [0.1] * 3, [0.5, -0.5, 0.03]),
        box("buried", [0.1] * 3, [3, 0, -0.71]),
        box("wedged", [0.1] * 3, [-0.5, 0.4, 0.12]),
        box("in_arm", [0.1] * 3, [0.05, 0.02, 0.2]),
    ]
    trial = trial_of(data)
    counts = {"success.lifted": 32, "failure.never": 0}
    assert trial["resets"] == {"count": 32, "success": 32, "failure": 0, "invalid": 0, "conditions": counts}
    zero = trial["policies"]["zero"]
    assert (zero["success_rate"], zero["mean_return"], zero["causes"]) == (1, 4.5, {"success": 8})
    assert zero["rewards"]["time"] == {"mean": -0.5, "min": -0.5, "max": -0.5}
    depths = {frozenset(overlap["bodies"]): overlap["depth"] for overlap in trial["overlaps"]}
    with_arm = {pair for pair in depths if "in_arm" in pair}
    assert frozenset({"in_arm", "ur/shoulder_link"}) in with_arm
    expected = {("sunk", "table"): 0.02, ("buried", "ground"): 0.01, ("wedged", "block"): 0.03}
    assert {pair: depth for pair, depth in depths.items() if pair not in with_arm} == pytest.approx(
        {frozenset(pair): depth for pair, depth in expected.items()}, abs=1e-3
    )
    print_trial(trial)
    printed = capsys.readouterr().out
    assert "32 of 32 resets already succeed" in printed and "sunk and table start inside each other" in printed


def test_a_bonus_of_the_users_own_making_is_measured():
    near = term("object_near_object", entity_cfg="cube", other_cfg="post", tolerance=0.2)
    rewards = {
        "alive": term("constant_reward"),
        "done": term("constant_reward") | {"when": "success.near", "weight": 4},
    }
    waiting = trial_of(workbench({"rewards": rewards}, {"success": {"near": near}}, max_episode_steps=10), gamma=0.7)[
        "waiting"
    ]
    expected = {"flagged": False, "reward": 1, "bonus": 4, "gamma": 0.7, "value": 1 / 0.3, "break_even_gamma": 0.75}
    assert waiting == pytest.approx(expected)


def test_a_task_without_outcomes_or_rewards(capsys):
    trial = trial_of(workbench({}, max_episode_steps=3))
    assert trial["waiting"] is trial["resets"]["success"] is trial["policies"]["random"]["success_rate"] is None
    print_trial(trial)
    assert "ended by time_limit 8" in capsys.readouterr().out
