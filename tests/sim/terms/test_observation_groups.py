"""Noise, clip, scale, history, Isaac Lab's modifiers, the critic's group and the curriculum."""

import contextlib

import gymnasium as gym
import numpy as np
import pytest
import torch
from scipy import signal, stats
from sim.terms.workbench import CUBE_MASS, CUBE_START, array, term, workbench
from support import running

import rltask

ENVS = 16
OF_POST = term("get_rigid_object_position", entity_cfg="post")
POST = np.array([0.5, 0.5, 0.05])
ACTION = term("last_action")
FILTERS = [term("isaaclab.bias", value=1.0), term("isaaclab.DigitalFilter", A=[-0.5], B=[0.3, 0.2])]
OBSERVATIONS = {
    "uniform": OF_POST | {"noise": {"uniform": [0.1, 0.3]}},
    "gaussian": OF_POST | {"noise": {"gaussian": 0.05}},
    "shaped": ACTION | {"clip": [-0.5, 0.25], "scale": [1, 2, 3, 4, 5, 6]},
    "history": ACTION | {"history_length": 3},
    "filtered": ACTION | {"modifiers": FILTERS},
    "scaled_qpos": {"mode": "modify", "name": "robot/qpos", "scale": 2},
    "mass": term("get_rigid_object_mass", entity_cfg="cube") | {"group": "critic"},
    "noisy_mass": term("get_rigid_object_mass", entity_cfg="cube") | {"group": "critic", "noise": {"uniform": [1, 1]}},
}
DRIFT = [[0.1, 0, 0], [0.1, 0, 0]]
HEIGHT = "success.high.params.conditions.object_above_height.params.height"
CURRICULUM = {
    "weight": term("ramp", value="rewards.time.weight", start=1, num_steps=4, delay_steps=2),
    "gated": term("ramp", value="rewards.lift.params.low", start=-0.975, num_steps=4),
    "range": term("ramp", value="events.cube.params.position_range", start=[[0, 0, 0], [0, 0, 0]], num_steps=4),
    "height": term("ramp", value=HEIGHT, start=-0.4, num_steps=4),
    "isaaclab": term("isaaclab.modify_reward_weight", term_name="late", weight=7.0, num_steps=3),
}


def data():
    rewards = {
        "time": term("constant_reward") | {"weight": 3},
        "lift": term("object_height", entity_cfg="cube", low=0.025, high=1.025) | {"when": "signals.low"},
        "late": term("constant_reward") | {"weight": 0},
    }
    events = {"cube": term("randomize_rigid_object_pose", entity_cfg="cube", position_range=DRIFT)}
    task = {
        "success": {"high": term("all", conditions=[term("object_above_height", entity_cfg="cube", height=0.4)])},
        "signals": {"low": term("object_below_height", entity_cfg="cube", height=1)},
        "end_on_success": False,
    }
    block = {"observations": OBSERVATIONS, "rewards": rewards, "events": events, "curriculum": CURRICULUM}
    return workbench(block | {"default_observations": ["robot/qpos"]}, task)


def split(env, observations):
    manager, entries = env.observation_manager, {}
    for group, values in observations.items():
        widths = [int(np.prod(shape)) for shape in manager.group_obs_term_dim[group]]
        entries[group] = dict(zip(manager.active_terms[group], map(array, values.split(widths, 1)), strict=True))
    return entries


def test_training_observations():
    with running(data(), ENVS) as env:
        actions = torch.rand(6, ENVS, 6) * 2 - 1
        steps = [split(env, env.reset()[0])] + [split(env, env.step(action)[0]) for action in actions]
        policy, critic = (
            {name: np.stack([step[group][name] for step in steps]) for name in steps[0][group]}
            for group in ("policy", "critic")
        )
        seen = np.concatenate([np.zeros((1, ENVS, 6)), array(actions)])
        assert list(policy) == ["robot/qpos", "uniform", "gaussian", "shaped", "history", "filtered"]
        assert list(critic) == [*policy, "mass", "noisy_mass"]
        assert stats.kstest((policy["uniform"] - POST).ravel(), stats.uniform(0.1, 0.2).cdf).pvalue > 1e-3
        assert stats.kstest((policy["gaussian"] - POST).ravel(), stats.norm(0, 0.05).cdf).pvalue > 1e-3
        np.testing.assert_allclose(critic["uniform"] - POST, 0, atol=1e-5)
        np.testing.assert_allclose(critic["mass"], CUBE_MASS, atol=1e-6)
        np.testing.assert_allclose(critic["noisy_mass"], CUBE_MASS + 1, atol=1e-6)
        for group in (policy, critic):
            np.testing.assert_allclose(group["robot/qpos"][-1], 2 * array(env.scene["ur"].data.joint_pos), atol=1e-6)
            np.testing.assert_allclose(group["shaped"], seen.clip(-0.5, 0.25) * np.arange(1, 7), atol=1e-6)
            np.testing.assert_allclose(group["history"][-1], np.concatenate(seen[-3:], axis=1))
            np.testing.assert_allclose(
                group["filtered"], signal.lfilter([0.3, 0.2], [1, -0.5], seen + 1, axis=0), atol=1e-5
            )

        # An environment that ends starts its history and its filter anew, and the others go on.
        env.episode_length_buf[3] = 499
        after = split(env, env.step(actions[0])[0])["policy"]
        assert not after["history"][3].any()
        np.testing.assert_allclose(after["filtered"][3], 0.3, atol=1e-6)
        np.testing.assert_allclose(after["history"][4], np.concatenate(seen[[-2, -1, 1], 4]))


def test_curriculum():
    with running(data(), 2) as env:
        for count in range(8):
            env.reset()
            progress = min(count / 4, 1)
            assert env.state.position("cube")[0, 0].item() == pytest.approx(CUBE_START[0] + 0.1 * progress, abs=1e-5)
            *_, info = env.step(torch.zeros(2, 6))
            weight, low = np.interp(count, [2, 6], [1, 3]), progress - 0.975
            expected = [weight, (0.025 - low) / (1.025 - low), 7 * (count > 3)]
            np.testing.assert_allclose(array(env.reward_manager.step_rewards[0]), expected, atol=1e-3)
            assert info["success"][0] == (0.8 * progress - 0.4 < 0.025)


def test_evaluation_has_no_noise_and_no_curriculum():
    cfg = rltask.config_to_cfg(declared := data())
    cfg.evaluation_mode()
    with contextlib.closing(gym.make(declared["id"], cfg=cfg, num_envs=2, device="cpu")) as env:
        entries = split(env, env.reset()[0])
        for name in ("uniform", "gaussian"):
            np.testing.assert_allclose(entries["policy"][name] - POST, 0, atol=1e-5)
        np.testing.assert_allclose(entries["critic"]["noisy_mass"], CUBE_MASS, atol=1e-6)
        assert env.state.position("cube")[0, 0].item() == pytest.approx(CUBE_START[0] + 0.1, abs=1e-5)
