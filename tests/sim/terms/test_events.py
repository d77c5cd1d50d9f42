"""Each built-in event, read back from PhysX."""

import numpy as np
import pytest
import torch
from isaaclab_ov import tensor_types
from scipy import stats
from scipy.spatial.transform import Rotation
from sim.terms.workbench import BLOCK_MASS, CUBE_MASS, DAMPING, INIT_QPOS, STIFFNESS, array, raw, term, workbench
from support import running

from rltask.mdp.table import BUILTINS

ENVS = 32
WRISTS = {"uid": "ur", "joint_names": "wrist_[12]_joint"}
EVENTS = {
    "block": term(
        "randomize_rigid_object_pose",
        entity_cfg="block",
        position_range=[[-0.1, 0, 0.3], [0.2, 0, 0.3]],
        rotation_range=[[30, 0, 0], [30, 0, 0]],
        relative_rotation=True,
    ),
    "post": term(
        "randomize_rigid_object_pose",
        entity_cfg="post",
        position_range=[[0.6, 0.6, 0.5], [0.6, 0.6, 0.5]],
        rotation_range=[[10, 20, -40], [10, 20, 40]],
        relative_position=False,
    ),
    "goal": term(
        "randomize_target_pose",
        position_range=[[0, 0.1, 0], [0, 0.3, 0]],
        rotation_range=[[0, 0, 90], [0, 0, 90]],
        relative_position=True,
        relative_rotation=True,
        reference_entity_cfg="block",
        store_key="goal_pose",
    ),
    "wrists": term("randomize_robot_qpos", entity_cfg=WRISTS, qpos_range=[-0.1, 0.3]),
    "fingers": term(
        "randomize_robot_qpos",
        entity_cfg={"uid": "ur", "joint_names": ".*finger.*"},
        qpos_range=[0.02, 0.06],
        relative_qpos=False,
    ),
    "mass": term("randomize_rigid_object_mass", entity_cfg="cube", mass_range=[1, 3], scale=True),
    "block_mass": term("randomize_rigid_object_mass", entity_cfg="block", mass_range=[2, 4]) | {"mode": "startup"},
    "friction": term("randomize_friction", entity_cfg="cube", static_friction_range=[0.2, 0.6], num_buckets=1000),
    "grip": term(
        "randomize_friction",
        entity_cfg={"uid": "ur", "link_names": ".*finger"},
        static_friction_range=[1.5, 1.5],
        dynamic_friction_range=[1.2, 1.2],
    )
    | {"mode": "startup"},
    "gains": term(
        "randomize_joint_gains", entity_cfg=WRISTS, stiffness_scale_range=[0.5, 1], damping_scale_range=[2, 3]
    ),
    "push": term(
        "push_rigid_object",
        entity_cfg="block",
        velocity_range=[[0.1, 0, 0], [0.1, 0, 0]],
        angular_velocity_range=[[0, 0, 0.2], [0, 0, 0.2]],
    )
    | {"mode": "interval", "interval_step": 3},
}


@pytest.fixture(scope="module")
def env():
    observations = {"mass": term("get_rigid_object_mass", entity_cfg="cube")}
    block = {"events": EVENTS, "observations": observations}
    with running(workbench(block, physics_config={"gravity": [0, 0, 0]}), ENVS) as env:
        yield env


def in_physx(env, uid, tensor_type):
    binding = env.scene[uid].root_view.binding_for(getattr(tensor_types, tensor_type))
    binding.read(values := np.zeros(binding.shape, dtype=np.float32))
    return values


def assert_uniform(values, low, high):
    values = np.ravel(values)
    assert low - 1e-4 <= values.min() and values.max() <= high + 1e-4
    assert stats.kstest(values, stats.uniform(low, high - low).cdf).pvalue > 1e-3


def test_poses(env):
    env.reset(seed=1)
    state = raw(env)
    assert_uniform(state.block.p[:, 0], -0.6, -0.3)
    np.testing.assert_allclose(state.block.p[:, 1:], [[0.4, 0.35]] * ENVS, atol=1e-5)
    assert (state.block.r.inv() * Rotation.from_euler("zx", [90, 30], degrees=True)).magnitude().max() < 1e-5
    np.testing.assert_allclose(state.post.p, [[0.6, 0.6, 0.5]] * ENVS, atol=1e-5)
    angles = state.post.r.as_euler("xyz", degrees=True)
    np.testing.assert_allclose(angles[:, :2], [[10, 20]] * ENVS, atol=1e-3)
    assert_uniform(angles[:, 2], -40, 40)


def test_target_follows_the_events_above_it(env):
    env.reset(seed=2)
    state = raw(env)
    offset = state.goal.p - state.block.p
    np.testing.assert_allclose(offset[:, [0, 2]], 0, atol=1e-5)
    assert_uniform(offset[:, 1], 0.1, 0.3)
    assert (state.goal.r.inv() * Rotation.from_euler("z", 90, degrees=True) * state.block.r).magnitude().max() < 1e-5


def test_joints_are_set_within_limits_and_held(env):
    env.reset(seed=3)
    q = raw(env).q
    assert_uniform(q[:, 3:5] - INIT_QPOS[3:5], -0.1, 0.3)
    np.testing.assert_allclose(q[:, [0, 1, 2, 5]], [[0, -1.57, 1.57, 0]] * ENVS, atol=1e-6)
    assert q[:, 6:].min() >= 0.02 and q[:, 6:].max() == pytest.approx(0.04)
    for _ in range(2):
        env.step(torch.zeros(ENVS, 6))
    np.testing.assert_allclose(raw(env).q, q, atol=1e-4)


def test_mass_and_inertia_do_not_compound(env):
    at_startup = in_physx(env, "block", "RIGID_BODY_MASS")
    for seed in range(3):
        observations, _ = env.reset(seed=seed)
    mass = in_physx(env, "cube", "RIGID_BODY_MASS").ravel()
    assert_uniform(mass, CUBE_MASS, 3 * CUBE_MASS)
    np.testing.assert_allclose(array(observations["policy"][:, -1]), mass, rtol=1e-6)
    np.testing.assert_allclose(in_physx(env, "cube", "RIGID_BODY_INERTIA")[:, 0], mass * 0.05**2 / 6, rtol=1e-4)
    assert_uniform(at_startup, 2, 4)
    assert at_startup.min() > BLOCK_MASS
    np.testing.assert_array_equal(in_physx(env, "block", "RIGID_BODY_MASS"), at_startup)


def test_friction(env):
    env.reset(seed=4)
    static, dynamic, restitution = in_physx(env, "cube", "RIGID_BODY_SHAPE_FRICTION_AND_RESTITUTION")[:, 0].T
    assert_uniform(static, 0.2, 0.6)
    assert (dynamic >= 0.2).all() and (dynamic <= static).all()
    np.testing.assert_allclose(restitution, 0.1, rtol=1e-5)
    of_robot = in_physx(env, "ur", "SHAPE_FRICTION_AND_RESTITUTION")
    assert (np.isclose(of_robot[..., :2], [1.5, 1.2]).all(2).sum(1) == 2).all()


def test_gains_do_not_compound(env):
    for seed in range(3):
        env.reset(seed=seed)
    for kind, declared, bounds in (("DOF_STIFFNESS", STIFFNESS, (0.5, 1)), ("DOF_DAMPING", DAMPING, (2, 3))):
        scale = in_physx(env, "ur", kind) / declared
        assert_uniform(scale[:, 3:5], *bounds)
        np.testing.assert_allclose(np.delete(scale, [3, 4], axis=1), 1, rtol=1e-5)


def test_pushes_add_up_on_each_envs_own_count(env):
    env.reset(seed=5)
    steps = np.zeros(ENVS, dtype=int)
    for step in range(7):
        if step == 2:
            env.reset(env_ids=[1, 5])
            steps[[1, 5]] = 0
        env.step(torch.zeros(ENVS, 6))
        steps += 1
        block = raw(env).block
        np.testing.assert_allclose(np.c_[block.v, block.w], np.outer(steps // 3, [0.1, 0, 0, 0, 0, 0.2]), atol=5e-3)


def test_a_reset_leaves_the_other_envs_alone(env):
    def everything():
        state = raw(env)
        properties = [in_physx(env, "cube", "RIGID_BODY_MASS"), in_physx(env, "ur", "DOF_STIFFNESS")[:, 3]]
        properties.append(in_physx(env, "cube", "RIGID_BODY_SHAPE_FRICTION_AND_RESTITUTION")[:, 0, 0])
        return np.c_[state.block.p[:, 0], state.goal.p[:, 1], state.q[:, 3], *properties]

    env.reset(seed=6)
    before = everything()
    env.reset(env_ids=[3, 20])
    changed = everything() != before
    assert changed[[3, 20]].all() and changed.any(1).sum() == 2


def test_no_event_is_left_out():
    with_cameras = {
        f"randomize_{what}" for what in ("camera_pose", "light", "color", "action_delay", "observation_delay")
    }
    assert {block["func"] for block in EVENTS.values()} | with_cameras == set(BUILTINS["event"])
