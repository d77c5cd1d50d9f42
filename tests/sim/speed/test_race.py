"""The race's stock contender has the task that rltask's has."""

import contextlib

import pytest
import torch
from sim.contract.scenarios import put_cube
from support import running

from rltask.benchmark import race
from rltask.benchmark.probe import count_operations
from rltask.env import registry
from rltask.env.baseline.env import make
from rltask.env.baseline.pushing import pushing_cfg
from rltask.env.factories import PUSH_CUBE


def play(env, goals):
    """The second cube is lifted, and the third lies on its goal."""
    env.reset()
    put_cube(env, [[-0.3, 0.1, 0.051], [-0.6, -0.4, 0.3], [-0.5, -0.3, 0.051]])
    goals[:, :3] = torch.tensor([[-0.5, -0.1, 0.05], [0.1, 0.2, 0.05], [-0.5, -0.25, 0.05]])
    actions = torch.rand(6, 3, 6, generator=torch.Generator().manual_seed(0)) * 2 - 1
    ended = env.step(actions[0])[2].clone()
    # The first reward has the progress from where the reset had put the cube.
    return torch.stack(
        [torch.cat([seen["policy"][0], paid[:1]]) for seen, paid, *_ in map(env.step, actions[1:])]
    ), ended


def test_the_same_actions_give_the_same_observations_rewards_and_endings():
    with running(registry.read_task(PUSH_CUBE).portable, 3) as env:
        ours, ended = play(env, env.targets["goal_pose"])
    with contextlib.closing(make(pushing_cfg(), num_envs=3, device="cpu", seed=0)) as env:
        stock, stock_ended = play(env, env.command_manager.get_command("goal"))
        assert env.termination_manager.active_terms == ["success", "fallen", "time_out", "lifted"]
    assert torch.allclose(ours, stock, atol=1e-4)
    assert ended.tolist() == stock_ended.tolist() == [False, True, True]


def test_views_are_not_counted_as_operations():
    values = torch.ones(4, 3)
    assert count_operations(lambda: (values[:, 1:].unsqueeze(0) + 1).sum()) == 2


@pytest.mark.slow
def test_the_race_times_both_contenders_to_a_rate(monkeypatch):
    monkeypatch.setattr(race, "RATE", 0.04)
    result = race.race([1], 256, "cpu")
    (ours,), (stock,) = result["rltask"], result["stock"]
    assert stock["success_rate"] >= 0.04 and ours["success_rate"] > 0
    assert result["time_ratio"] == stock["seconds"] / ours["seconds"] > 0
