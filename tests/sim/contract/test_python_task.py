"""PushCubeRL is the reference task on a stock environment, except that falling truncates."""

import contextlib

import gymnasium as gym
import pytest
import torch
from isaaclab.envs import ManagerBasedRLEnv
from sim.contract.scenarios import QF, cube_position, put_cube, still
from support import deployment, running

import rltask  # noqa: F401

ENVS = 3
CUBES = [[-0.69, -0.16, 0.051], [-0.6, -0.4, 0.051], [-0.5, -0.3, 0.051]]
GOALS = [[-0.5, -0.1, 0.05], [0.1, 0.2, 0.05], [-0.3, -0.3, 0.05]]


def play(env, goals):
    """The same episode in either task. Environment 2 reaches its goal on the last of 8 steps."""
    env.reset()
    put_cube(env, CUBES)
    goals[:, :3] = torch.tensor(GOALS)
    steps = []
    for step, action in enumerate(torch.rand(8, ENVS, 6, generator=torch.Generator().manual_seed(0)) * 2 - 1):
        if step == 7:
            goals[2, :3] = cube_position(env)[2]
        observations, *rest, _ = env.step(action)
        steps.append([observations["policy"].clone(), *map(torch.clone, rest)])
    return [torch.stack(column) for column in zip(*steps, strict=True)]


@pytest.fixture(scope="module")
def declared():
    with running(deployment(), ENVS) as env:
        return play(env, env.targets["goal_pose"])


@pytest.fixture(scope="module")
def stock(declared):
    with contextlib.closing(gym.make("PushCubeRL", num_envs=ENVS, device="cpu", seed=0)) as env:
        yield env.unwrapped


def test_it_is_a_stock_environment_without_a_task_outcome(stock):
    stock.reset()
    assert type(stock) is ManagerBasedRLEnv and "task_outcome" not in stock.step(still(stock))[4]


def test_the_same_actions_give_the_same_observations_rewards_and_endings(declared, stock):
    observations, rewards, terminated, truncated = play(stock, stock.command_manager.get_command("goal"))
    # The stock effort is that of the last substep's start, where the declared task's is that of its end.
    compared = [column for column in range(59) if column not in range(59)[QF]]
    assert torch.allclose(observations[:7, :, compared], declared[0][:7, :, compared], atol=1e-4)
    assert torch.allclose(rewards, declared[1], atol=1e-4) and rewards[7, 2] > 10
    assert torch.equal(terminated, declared[2]) and torch.equal(truncated, declared[3]) and terminated.sum() == 1


def test_falling_truncates(stock):
    stock.reset()
    put_cube(stock, [0.6, 0.6, -0.5], envs=[1])
    _, _, terminated, truncated, _ = stock.step(still(stock))
    assert truncated.tolist() == [False, True, False] and not terminated.any()


def test_the_time_limit_is_one_hundred_steps(stock):
    stock.reset()
    assert [step for step in range(1, 102) if stock.step(still(stock))[3].any()] == [100]
