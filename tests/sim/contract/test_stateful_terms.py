"""A user's classes in a running environment."""

import pytest
import torch
from sim.contract import stateful
from support import deployment, running


@pytest.fixture(scope="module")
def env():
    data = deployment(max_episode_steps=4)
    data["env"] |= {"default_observations": [], "observations": {"calls": {"func": "calls_seen"}}}
    data["env"]["actions"] = {"spin": {"func": "Spin"}}
    with running(data, num_envs=3, modules=[stateful]) as env:
        yield env


def test_an_observation_advances_once_per_step_whatever_other_envs_reset(env):
    calls_before = env.reset()[0]["policy"][0, 3]
    for step in range(1, 10):
        seen = env.step(torch.zeros(3, 2))[0]["policy"]
        steps = env.episode_step.float()
        assert seen.tolist() == [[age + 1, age + 1, age, calls_before + step] for age in steps.tolist()]
        if step in (1, 6):
            env.reset(env_ids=[step % 3])
    assert len(steps.unique()) == 3


def test_an_action_gets_the_defaults_of_its_signature(env):
    stiffness = env.scene["Manipulator"].data.joint_stiffness.torch[0]
    assert env.single_action_space.shape == (2,)
    assert stiffness[:6].all() and not stiffness[6:].any()
