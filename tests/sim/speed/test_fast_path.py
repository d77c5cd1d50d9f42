"""The fast path computes what Isaac Lab's own loop computes."""

import json

import pytest
import torch
from support import command, deployment, running

ENVS = 6
PUSH = {
    "func": "push_rigid_object",
    "mode": "interval",
    "interval_step": 7,
    "params": {"entity_cfg": "cube", "velocity_range": [[-0.5, -0.5, 0], [0.5, 0.5, 0]]},
}
ACTIONS = {
    "position": {"func": "RelativeJointPositionAction", "params": {"part_name": "arm", "scale": 0.1}},
    "velocity": {"func": "JointVelocityAction", "params": {"scale": 1.5}},
    "effort": {"func": "JointEffortAction", "params": {"scale": 40}},
}


def rollout(data, fast_path):
    """The arm swings down onto the cube and the ground, while environments end at different times."""
    generator, steps = torch.Generator().manual_seed(0), []
    with running(data, ENVS, fast_path=fast_path) as env:
        assert type(env.store.io).__name__ == ("DirectIO" if fast_path else "StockIO")
        env.episode_length_buf[:] = torch.arange(ENVS) * 5
        for _ in range(60):
            action = torch.rand(ENVS, 6, generator=generator) - 0.5 + torch.tensor([0.3, 0.6, 0.2, 0, 0, 0])
            observations, reward, terminated, truncated, info = env.step(action)
            through_isaac_lab = env.scene["cube"].data.root_link_pose_w.torch.clone()
            steps.append((observations["policy"], reward, terminated, truncated, info["success"], through_isaac_lab))
    return [torch.stack(series) for series in zip(*steps, strict=True)]


@pytest.mark.parametrize("drive", ACTIONS)
def test_both_paths_give_the_same_trajectories_rewards_and_outcomes(drive):
    data = deployment(max_episode_steps=35)
    data["env"]["actions"] = {"arm": ACTIONS[drive]}
    data["env"]["events"]["push"] = PUSH
    data["rl_task"]["success"]["goal"]["params"]["tolerance"] = 0.55
    fast, stock = rollout(data, True), rollout(data, False)
    assert fast[2].any() and fast[3].any()
    for ours, theirs in zip(fast, stock, strict=True):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


@pytest.mark.slow
def test_bench_reports_ratios_that_follow_from_its_figures():
    finished = command("bench", "--num_envs", 2, "--rounds", 1, "--seconds", 0.05, "--device", "cpu", "--json")
    assert finished.returncode == 0, finished.stderr
    result = json.loads(finished.stdout)
    ours, stock = (result["sizes"][0][name] for name in ("default_workers", "baseline"))
    assert result["step_ratio"] == pytest.approx(ours["steps_per_second"] / stock["steps_per_second"])
    assert result["train_ratio"] == pytest.approx(ours["train_steps_per_second"] / stock["train_steps_per_second"])
    assert 0 < ours["physx_share"] < 1 and 0 < stock["physx_share"] < 1
    assert ours["peak_memory_mb"] > 100 and "single_process_step_ratio" in result


@pytest.mark.slow
def test_bench_does_not_compare_a_changed_task_with_the_baseline():
    sizes = ["--num_envs", 2, "--rounds", 1, "--seconds", 0.05, "--device", "cpu"]
    assert json.loads(command("bench", "env.sim_steps_per_control=1", *sizes, "--json").stdout)["step_ratio"] is None
