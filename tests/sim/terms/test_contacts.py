"""Contact terms against statics, with a real grasp that the IK and gripper actions perform."""

import numpy as np
import pytest
import torch
from sim.terms.workbench import BLOCK_MASS, CUBE_MASS, CUBE_START, GRIP_FORCE, array, raw, term, workbench
from support import running

G = 9.81
FINGER = {"uid": "ur", "link_names": "left_finger"}
SIGNALS = {
    "grasped": term("object_grasped", entity_cfg="cube"),
    "touched": term("in_contact", entity_cfg="cube", other_cfg="ur"),
    "finger": term("in_contact", entity_cfg=FINGER, other_cfg="cube"),
    "on_table": term("object_on_top_of", entity_cfg="cube", other_cfg="table"),
    "on_block": term("object_on_top_of", entity_cfg="cube", other_cfg="block"),
    "on_post": term("object_on_top_of", entity_cfg="cube", other_cfg="post"),
    "under": term("object_on_top_of", entity_cfg="block", other_cfg="cube"),
    "illegal": term("isaaclab.illegal_contact", sensor_cfg={"uid": "ur", "link_names": ".*finger"}, threshold=1.0),
}


@pytest.fixture
def env():
    actions = {"arm": term("EefPoseAction", rotation="yaw"), "hand": term("ParallelGripperAction")}
    observations = {
        "on_block": term("get_contact_force", entity_cfg="block", other_cfg="table"),
        "on_cube": term("get_contact_force", entity_cfg="cube", other_cfg=FINGER),
    }
    rewards = {"pressed": term("isaaclab.undesired_contacts", sensor_cfg="ur", threshold=1.0)}
    block = {"actions": actions, "observations": observations, "rewards": rewards, "default_observations": []}
    with running(workbench(block, {"signals": SIGNALS}), 4) as env:
        yield env


def hold(env, steps, position, grip=(1, 1, 1, 1)):
    """Aim the TCP at a position with the fingers square to the cube. The robot is turned by 15 degrees."""
    action = torch.zeros(4, 5)
    action[:, :3], action[:, 3], action[:, 4] = torch.tensor(position), np.radians(-15), torch.tensor(grip)
    for _ in range(steps):
        observations, reward, *_, info = env.step(action)
    results = {name.removeprefix("signals."): result for name, result in info["task_outcome"]["conditions"].items()}
    return array(observations["policy"]), reward, results


def holds(results):
    return {name: result["satisfied"].int().tolist() for name, result in results.items()}


def test_what_rests_on_what_even_after_seconds_at_rest(env):
    env.reset()
    poses = torch.tensor(
        [[-0.5, 0.4, 0.125, 0, 0, 0, 1], [0.5, 0.5, 0.125, 0, 0, 0, 1], [-0.5, 0.325, 0.025, 0, 0, 0, 1]]
    )
    env.state.place("cube", torch.tensor([1, 2, 3]), poses)
    observed, _, results = hold(env, 60, [-0.6, -0.3, 0.4])
    assert {name: envs for name, envs in holds(results).items() if any(envs)} == {
        "on_table": [1, 0, 0, 1],
        "on_block": [0, 1, 0, 0],
        "on_post": [0, 0, 1, 0],
    }
    assert results["on_block"]["metrics"]["support"][1].item() == pytest.approx(CUBE_MASS * G, rel=0.03)
    assert results["under"]["metrics"]["support"][1].item() == pytest.approx(-CUBE_MASS * G, rel=0.03)
    weights = G * (BLOCK_MASS + CUBE_MASS * np.array([0, 1, 0, 0]))
    np.testing.assert_allclose(observed[:, :3], np.outer(weights, [0, 0, 1]), atol=0.15)


def test_a_grasp_lifts_the_cube_and_a_reset_clears_it(env):
    env.reset()
    x, y, z = CUBE_START
    # Environments 0 and 3 grasp, environment 1 stays open, and environment 2 presses down on the cube with both closed
    # fingers.
    hold(env, 30, [x, y, 0.15], grip=(1, 1, -1, 1))
    low = [[x, y, z - 0.01], [x, y, z - 0.01], [x, y, 2 * z - 0.001], [x, y, z - 0.01]]
    for position in np.linspace([[x, y, 0.15]] * 4, low, 15):
        hold(env, 1, position, grip=(1, 1, -1, 1))
    _, _, results = hold(env, 12, low, grip=(-1, 1, -1, -1))
    assert holds(results)["grasped"] == [1, 0, 0, 1]
    assert holds(results)["touched"] == holds(results)["finger"] == holds(results)["illegal"] == [1, 0, 1, 1]

    for height in np.linspace(0.02, 0.2, 15):
        hold(env, 1, [x, y, height.item()], grip=(-1, 1, 1, -1))
    observed, reward, results = hold(env, 10, [x, y, 0.2], grip=(-1, 1, 1, -1))
    state = raw(env)
    assert (state.cube.p[:, 2] > 0.15).tolist() == [True, False, False, True]
    assert holds(results)["grasped"] == [1, 0, 0, 1]
    assert holds(results)["on_table"] == [0, 1, 1, 0]
    assert reward.tolist() == [2, 0, 0, 2]
    held = np.array([1, 0, 0, 1])
    np.testing.assert_allclose(array(results["grasped"]["metrics"]["force"]), GRIP_FORCE * held, rtol=0.1)
    np.testing.assert_allclose(array(results["touched"]["metrics"]["force"]), 2 * GRIP_FORCE * held, rtol=0.1)
    np.testing.assert_allclose(observed[:, 3:], state.finger.r.apply([0, -GRIP_FORCE, 0]) * held[:, None], atol=1.0)

    observations, _ = env.reset(env_ids=[0])
    assert not observations["policy"][0].any()
    np.testing.assert_allclose(array(observations["policy"])[1:], observed[1:], atol=1e-4)
    _, _, results = hold(env, 1, [x, y, 0.2], grip=(-1, 1, 1, -1))
    assert holds(results)["grasped"] == holds(results)["illegal"] == [0, 0, 0, 1]


def test_a_contact_that_ends_between_two_readings_is_gone():
    """The fast path reads a sensor once per control step, and the cubes leave the table at different substeps."""
    observations = {"force": term("get_contact_force", entity_cfg="cube", other_cfg="table")}
    with running(workbench({"observations": observations, "default_observations": []}), 4) as env:
        zeros, envs = torch.zeros(4, 6), env.select_envs(None)
        for _ in range(3):
            observations, *_ = env.step(zeros)
        np.testing.assert_allclose(array(observations["policy"])[:, 2], CUBE_MASS * G, rtol=0.03)
        env.state.set_velocity("cube", envs, torch.outer(torch.tensor([1.0, 1.5, 3, 9]), torch.eye(6)[2]))
        for _ in range(3):
            assert not env.step(zeros)[0]["policy"].any()
