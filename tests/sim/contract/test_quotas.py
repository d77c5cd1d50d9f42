"""An evaluation's score does not depend on the number of environments."""

import pytest
from sim.contract import probes
from support import deployment

from rltask.env import registry
from rltask.rollout.evaluation import evaluate
from rltask.runs.selection import Selection


@pytest.mark.parametrize("num_envs", [2, 8])
def test_quick_successes_do_not_crowd_out_slow_time_outs(num_envs):
    data = deployment(max_episode_steps=20)
    data["rl_task"]["success"] = {"goal": {"func": "timed", "params": {"steps": [2, -1]}}}
    task = registry.read_task(data, modules=[probes])
    summary = evaluate(Selection(task, task.agent()), 8, num_envs, device="cpu", policy="zero").summary()
    assert (summary["episodes"], summary["success_rate"], summary["mean_steps"]) == (8, 0.5, 11)
    assert summary["causes"] == {"success": 4, "time_limit": 4}
