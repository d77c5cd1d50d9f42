"""A task file on Isaac Lab's Newton backend. Its kernels take minutes to compile the first time."""

import json

import numpy as np
import pytest
import torch
from sim.terms.workbench import BLOCK_MASS, array, raw, term, workbench
from support import command, running

pytestmark = pytest.mark.slow


def on_newton():
    air = [[0, 0, 0.2], [0.1, 0.1, 0.2]]
    block = {
        "actions": {"arm": term("EefPoseAction", rotation="fixed"), "hand": term("ParallelGripperAction")},
        "default_observations": [],
        "observations": {
            "tcp": term("get_robot_eef_pose", position_only=True),
            "cube": term("get_rigid_object_position", entity_cfg="cube"),
            "force": term("get_contact_force", entity_cfg="block", other_cfg="table"),
        },
        "rewards": {"success": term("success_reward")},
        "events": {
            "cube": term("randomize_rigid_object_pose", entity_cfg="cube", position_range=air),
            "mass": term("randomize_rigid_object_mass", entity_cfg="cube", mass_range=[0.1, 0.3]),
            "friction": term("randomize_friction", entity_cfg="cube", static_friction_range=[0.5, 1]),
            "gains": term("randomize_joint_gains", entity_cfg="ur", stiffness_scale_range=[0.9, 1.1]),
        },
    }
    landed = term("held_for", steps=30, condition=term("object_on_top_of", entity_cfg="cube", other_cfg="table"))
    return workbench(block, {"success": {"landed": landed}}, physics="newton", max_episode_steps=60)


def test_physics_terms_and_resets():
    with running(on_newton(), 2) as env:
        assert "Newton" in env.sim.physics_manager.__name__
        start = raw(env).tcp.p
        wanted = torch.tensor([[-0.5, -0.4, 0.5, -1], [-0.7, -0.1, 0.4, 1]])
        for _ in range(25):
            observations, *_ = env.step(wanted)
        (tcp, cube, force), state = np.split(array(observations["policy"]), 3, axis=1), raw(env)
        np.testing.assert_allclose(tcp, state.tcp.p, atol=1e-4)
        np.testing.assert_allclose(tcp, array(wanted)[:, :3], atol=5e-3)
        np.testing.assert_allclose(state.q[:, 6], [0, 0.04], atol=2e-3)
        np.testing.assert_allclose(cube[:, 2], 0.025, atol=2e-3)
        np.testing.assert_allclose(force, [[0, 0, BLOCK_MASS * 9.81]] * 2, atol=0.2)
        for _ in range(30):
            observations, reward, terminated, *_ = env.step(wanted)
            if terminated.any():
                break
        assert terminated.any() and reward[terminated].eq(1).all()
        ended = terminated.numpy()
        np.testing.assert_allclose(array(observations["policy"])[ended, 5], 0.225, atol=1e-5)
        np.testing.assert_allclose(array(observations["policy"])[ended, :3], raw(env).tcp.p[ended], atol=1e-4)
        np.testing.assert_allclose(raw(env).tcp.p[ended], start[ended], atol=1e-4)


def test_trains_and_takes_a_trial(tmp_path):
    (file := tmp_path / "env.json").write_text(json.dumps(on_newton()))
    small = ["--num_envs", 4, "--max_iterations", 2, "--workers", 1, "--eval_episodes", 2]
    trained = command(
        "train", file, "max_episode_steps=8", "agent.num_steps_per_env=8", "--out", tmp_path / "run", *small
    )
    assert trained.returncode == 0, trained.stderr
    checked = command("check", file, "max_episode_steps=8", "--sim", "--num_envs", 2, "--json")
    assert checked.returncode == 0, checked.stderr
    report = json.loads(checked.stdout)
    assert report["trial"]["overlaps"] is None
    assert report["notes"] == ["Newton does not enforce the max_velocity of 'ur'."]
