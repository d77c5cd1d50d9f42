"""Making, running and closing environments again and again in one process."""

import contextlib

import gymnasium as gym
import pytest
import torch
from isaaclab.envs import ManagerBasedRLEnv
from sim.contract.scenarios import still
from support import deployment, running

import rltask
from rltask.env.env_cfg import TaskEnvCfg


def ending_steps(env, count):
    return [step for step in range(1, count + 1) if env.step(still(env))[3].all()]


@pytest.mark.parametrize("steps", [7, 14, 28, 56])
def test_the_time_limit_is_exact_where_isaac_labs_gains_a_step(steps):
    with running(deployment(max_episode_steps=steps), num_envs=1) as env:
        assert ending_steps(env, 2 * steps) == [steps, 2 * steps]


def test_gym_make_needs_only_the_id_and_the_same_seed_gives_the_same_run():
    data = deployment(num_envs=3, seed=7, device="cpu", max_episode_steps=5)
    assert isinstance(rltask.config_to_cfg(data), TaskEnvCfg)
    actions, runs = torch.randn(12, 3, 6, generator=torch.Generator().manual_seed(0)), []
    for _ in range(2):
        with contextlib.closing(gym.make(data["id"])) as env:
            assert isinstance(env, ManagerBasedRLEnv) and env.num_envs == 3
            with pytest.raises(gym.error.ResetNeeded):
                env.step(actions[0])
            env.reset()
            steps = [env.step(action) for action in actions]
            runs.append(torch.stack([torch.column_stack([seen["policy"], reward]) for seen, reward, *_ in steps]))
        env.close()
        with pytest.raises(gym.error.ResetNeeded, match="closed"):
            env.step(actions[0])
    assert torch.equal(*runs)


def test_the_last_observation_is_kept_on_request_and_asking_changes_nothing():
    data = deployment(max_episode_steps=2)
    noisy = {"func": "episode_progress", "history_length": 3, "noise": {"uniform": [0, 0.01]}}
    data["env"] |= {"default_observations": [], "observations": {"progress": noisy}}
    runs = []
    for wanted in (False, True):
        with running(data, 2, compute_final_obs=wanted) as env:
            runs.append([env.step(still(env)) for _ in range(3)])
    assert all(torch.equal(plain[0]["policy"], asked[0]["policy"]) for plain, asked in zip(*runs, strict=True))
    assert ["final_obs" in step[4] for step in runs[1]] == [False, True, False]
    assert torch.allclose(runs[1][1][4]["final_obs"]["policy"], torch.tensor([0, 0.5, 1]), atol=0.011)
    assert runs[1][1][0]["policy"].max() < 0.011


def test_without_rl_task_there_is_only_the_time_limit():
    data = deployment(max_episode_steps=3)
    del data["rl_task"], data["env"]["rewards"]["success"]
    with running(data, num_envs=1) as env:
        assert env.cfg.rl_task is None and env.termination_manager.active_terms == ["time_out"]
        env.targets["goal_pose"][:, :3] = env.state.position("cube")
        steps = [env.step(still(env)) for _ in range(3)]
        assert [(bool(step[2]), bool(step[3])) for step in steps] == [(False, False), (False, False), (False, True)]
        assert not any("task_outcome" in step[4] or "Metrics/success_rate" in step[4]["log"] for step in steps)
        with pytest.raises(rltask.UserError, match="no `rl_task`"):
            env.evaluate()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"num_envs": 0}, "num_envs"), ({"num_envs": 10**6}, "65,536"), ({"device": "tpu"}, "not a device")],
)
def test_bad_run_time_choices_are_refused(keywords, message):
    with pytest.raises(rltask.UserError, match=message):
        gym.make("RLTask-PushCube-v1", **keywords)
