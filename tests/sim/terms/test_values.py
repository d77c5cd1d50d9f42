"""Each built-in observation, reward and condition against numpy, in environments that stand metres apart."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from sim.terms.workbench import CUBE_MASS, DAMPING, GRIP_FORCE, STIFFNESS, array, norm, raw, term, workbench
from support import running

from rltask import DeclarationError
from rltask.env import registry
from rltask.mdp.table import BUILTINS

ENVS, STEPS, WEIGHT = 9, 8, 3.0
GOAL = {"target_pose_key": "goal_pose"}
ELBOW = {"uid": "ur", "joint_names": ["elbow_joint", "wrist_1_joint"]}
REGION = [[-0.7, -0.4, 0.3], [-0.5, -0.1, 1.5]]
BLOCK_REGION = [[-0.7, -0.3, 0], [0, 0.3, 2]]
IN_BLOCK = {"entity_cfg": "cube", "region": BLOCK_REGION, "frame_cfg": "block"}
TIP = {"uid": "cube", "offset": [0.1, 0, 0.04], "rotation": [10, 20, 90]}
TIP_TURN = Rotation.from_euler("xyz", TIP["rotation"], degrees=True)
CUBE, TO_BLOCK = {"source_entity_cfg": "cube"}, {"source_entity_cfg": "cube", "target_entity_cfg": "block"}


def matrix(body):
    result = np.tile(np.eye(4), (ENVS, 1, 1))
    result[:, :3, :3], result[:, :3, 3] = body.r.as_matrix(), body.p
    return result


def behind(s, back, up):
    toward = s.goal.p - s.cube.p
    return s.cube.p - back * toward / norm(toward)[:, None] + [0, 0, up] - s.tcp.p


def efforts(s):
    limit = np.array([500] * 6 + [GRIP_FORCE] * 2)
    return np.clip(np.array(STIFFNESS) * (s.targets - s.q) - np.array(DAMPING) * s.qd, -limit, limit)


def normalized(s):
    expected = s.q.copy()
    lower, upper = s.limits[:, [2, 6]].transpose(2, 0, 1)
    expected[:, [2, 6]] = -1 + 3 * (s.q[:, [2, 6]] - lower) / (upper - lower)
    return expected


def to_region(s):
    return norm(np.maximum(np.maximum(REGION[0] - s.cube.p, s.cube.p - REGION[1]), 0))


def in_frame(s):
    """From the cube to the nearest point of a box in the turned block's frame."""
    local = s.block.r.inv().apply(s.cube.p - s.block.p)
    return local.clip(*BLOCK_REGION) - local


def tip(s):
    return SimpleNamespace(p=s.cube.p + s.cube.r.apply(TIP["offset"]), r=s.cube.r * TIP_TURN)


def turn_with(group, own, other):
    """By trying every turn of a group."""
    turns = np.stack([(other.r * each * own.r.inv()).as_rotvec() for each in Rotation.create_group(group)], axis=1)
    return turns[np.arange(ENVS), norm(turns).argmin(1)]


def tilt(s):
    return np.arccos((s.cube.r.apply([0, 0, 1]) * s.goal.r.apply([0, 0, 1])).sum(1))


def turn(s):
    return (s.cube.r.inv() * s.goal.r).magnitude()


def below(metric, value, limit):
    return value < limit, {metric: value}


def at_rest(s):
    linear, angular = norm(s.cube.v), norm(s.cube.w)
    return (linear < 2.0) & (angular < 3.0), {"linear_speed": linear, "angular_speed": angular}


OBSERVATIONS = [
    (term("get_joint_positions", entity_cfg=ELBOW), lambda s: s.q[:, 2:4]),
    (term("get_joint_velocities"), lambda s: s.qd),
    (term("get_joint_efforts"), efforts),
    (term("get_robot_eef_pose"), lambda s: matrix(s.tcp)),
    (term("get_robot_eef_pose", position_only=True), lambda s: s.tcp.p),
    (term("get_rigid_object_pose", entity_cfg="cube"), lambda s: matrix(s.cube)),
    (term("get_rigid_object_pose", entity_cfg={"uid": "ur", "link_names": "left_finger"}), lambda s: matrix(s.finger)),
    (term("get_rigid_object_pose", entity_cfg="cube", to_matrix=False), lambda s: np.c_[s.cube.p, s.cube.r.as_quat()]),
    (term("get_rigid_object_position", entity_cfg="post"), lambda s: s.post.p),
    (term("get_rigid_object_position", entity_cfg="table"), lambda s: np.tile([0, 0, -0.05], (ENVS, 1))),
    (term("get_rigid_object_position", entity_cfg="ur"), lambda s: np.tile([0.05, 0.02, 0.01], (ENVS, 1))),
    (term("get_rigid_object_velocity", entity_cfg="cube"), lambda s: np.c_[s.cube.v, s.cube.w]),
    (term("get_rigid_object_velocity", entity_cfg="tcp"), lambda s: np.c_[s.tcp.v, s.tcp.w]),
    (term("get_rigid_object_mass", entity_cfg="cube"), lambda s: np.full(ENVS, CUBE_MASS)),
    (term("target_position"), lambda s: s.goal.p),
    (term("target_pose"), lambda s: np.c_[s.goal.p, s.goal.r.as_quat()]),
    (term("vector_to_target", source_entity_cfg="tcp"), lambda s: s.goal.p - s.tcp.p),
    (
        term("vector_between_objects", source_entity_cfg="cube", target_entity_cfg="block"),
        lambda s: s.block.p - s.cube.p,
    ),
    (term("vector_behind_object", object_cfg="cube", behind_offset=0.1), lambda s: behind(s, 0.1, 0.015)),
    (
        term("vector_to_target", source_entity_cfg="tcp", axes_cfg="cube"),
        lambda s: s.cube.r.inv().apply(s.goal.p - s.tcp.p),
    ),
    (
        term("vector_between_objects", source_entity_cfg="cube", target_entity_cfg="block", axes_cfg="tcp"),
        lambda s: s.tcp.r.inv().apply(s.block.p - s.cube.p),
    ),
    (
        term("vector_behind_object", object_cfg="cube", axes_cfg="tcp"),
        lambda s: s.tcp.r.inv().apply(behind(s, 0.015, 0.015)),
    ),
    (term("get_rigid_object_pose", entity_cfg=TIP), lambda s: matrix(tip(s))),
    (
        term("get_rigid_object_velocity", entity_cfg=TIP),
        lambda s: np.c_[s.cube.v + np.cross(s.cube.w, tip(s).p - s.cube.p), s.cube.w],
    ),
    (
        term("get_rigid_object_position", entity_cfg={"uid": "tcp", "offset": [0, 0.1, 0.2]}),
        lambda s: s.tcp.p + s.tcp.r.apply([0, 0.1, 0.2]),
    ),
    (term("vector_to_region", **IN_BLOCK), in_frame),
    (term("relative_orientation", **TO_BLOCK), lambda s: turn_with("C1", s.cube, s.block)),
    (term("relative_orientation", **TO_BLOCK, symmetry="cube"), lambda s: turn_with("O", s.cube, s.block)),
    (term("relative_orientation", **CUBE, **GOAL, symmetry="box"), lambda s: turn_with("D2", s.cube, s.goal)),
    (
        term("relative_orientation", **CUBE, **GOAL, symmetry=6, axes_cfg="tcp"),
        lambda s: s.tcp.r.inv().apply(turn_with("C6", s.cube, s.goal)),
    ),
    (term("last_action"), lambda s: s.action),
    (term("episode_progress"), lambda s: np.full(ENVS, s.step / 500)),
    (term("outcome_value", name="signals.0_object_near_target.distance"), lambda s: norm(s.goal.p - s.cube.p)),
]
REWARDS = [
    (term("distance_to_target", source_entity_cfg="cube"), lambda s: -norm(s.goal.p - s.cube.p)),
    (
        term("distance_to_target", source_entity_cfg="cube", exponential=True, sigma=0.3, use_xy_only=True),
        lambda s: np.exp(-(norm((s.goal.p - s.cube.p)[:, :2]) ** 2) / 0.18),
    ),
    (
        term("distance_between_objects", source_entity_cfg="tcp", target_entity_cfg="cube"),
        lambda s: -norm(s.tcp.p - s.cube.p),
    ),
    (
        term("reaching_behind_object", object_cfg="cube", height_offset=0.2, distance_scale=2),
        lambda s: 1 - np.tanh(2 * norm(behind(s, 0.015, 0.2))),
    ),
    (
        term("incremental_distance_to_target", source_entity_cfg="cube"),
        lambda s: norm(s.goal.p - s.before.cube.p) - norm(s.goal.p - s.cube.p),
    ),
    (term("orientation_alignment", source_entity_cfg="cube"), lambda s: np.cos(turn(s))),
    (
        term("axis_alignment", entity_cfg="cube", axis=[0, 2, 0], direction=[3, 0, 4]),
        lambda s: s.cube.r.apply([0, 1, 0]) @ [0.6, 0, 0.8] - 1,
    ),
    (
        term("axis_alignment", entity_cfg="cube", axis=[1, 0, 0], direction=[0, 0, 1], either_way=True),
        lambda s: abs(s.cube.r.apply([1, 0, 0])[:, 2]) - 1,
    ),
    (
        term("object_height", entity_cfg="cube", low=1.0, high=1.4),
        lambda s: np.interp(s.cube.p[:, 2], [1.0, 1.4], [0, 1]),
    ),
    (term("joint_distance", entity_cfg=ELBOW, position=0.5), lambda s: -abs(s.q[:, 2:4] - 0.5).mean(1)),
    (
        term("joint_progress", entity_cfg=ELBOW, position=0.5),
        lambda s: (abs(s.before.q[:, 2:4] - 0.5) - abs(s.q[:, 2:4] - 0.5)).mean(1),
    ),
    (term("tanh_distance", **CUBE, **GOAL, sigma=0.7), lambda s: 1 - np.tanh(norm(s.goal.p - s.cube.p) / 0.7)),
    (term("tanh_distance", **TO_BLOCK, axes=[0]), lambda s: 1 - np.tanh(abs(s.block.p - s.cube.p)[:, 0] / 0.1)),
    (term("distance_to_region", **IN_BLOCK), lambda s: -norm(in_frame(s))),
    (term("orientation_alignment", **CUBE, symmetry="cone"), lambda s: np.cos(tilt(s))),
    (term("orientation_alignment", **CUBE, symmetry="cylinder"), lambda s: abs(np.cos(tilt(s)))),
    (
        term("alignment_between_objects", **TO_BLOCK, symmetry=4),
        lambda s: np.cos(norm(turn_with("C4", s.cube, s.block))),
    ),
    (term("metric_reward", name="signals.0_object_near_target.distance"), lambda s: norm(s.goal.p - s.cube.p)),
    (
        term("metric_reward", name="signals.0_object_near_target.distance", sigma=2),
        lambda s: 1 - np.tanh(norm(s.goal.p - s.cube.p) / 2),
    ),
    (term("action_penalty"), lambda s: -(norm(s.action) ** 2)),
    (term("action_penalty", action_name="arm", centre=1), lambda s: -(norm(s.action - 1) ** 2)),
    (term("action_smoothness_penalty"), lambda s: -norm(s.action - s.before.action) * (s.step > 1)),
    (term("joint_velocity_penalty", entity_cfg=ELBOW), lambda s: -norm(s.qd[:, 2:4])),
    (
        term("joint_limit_penalty", entity_cfg=ELBOW, margin=1.6),
        lambda s: -np.maximum(1.6 - abs(s.limits[:, 2:4] - s.q[:, 2:4, None]).min(2), 0).sum(1),
    ),
    (term("constant_reward"), lambda s: np.ones(ENVS)),
    (term("success_reward"), lambda s: (s.cube.p[:, 0] > -0.6) & (s.cube.p[:, 1] < -0.25)),
    (term("failure_penalty"), lambda s: -1.0 * (s.cube.p[:, 1] > -0.25)),
]
CONDITIONS = [
    (
        term("object_near_target", entity_cfg="cube", tolerance=0.5, **GOAL),
        lambda s: below("distance", norm(s.goal.p - s.cube.p), 0.5),
    ),
    (
        term("object_near_object", entity_cfg="cube", other_cfg="block", tolerance=0.7, axes=[1]),
        lambda s: below("distance", abs(s.block.p - s.cube.p)[:, 1], 0.7),
    ),
    (
        term("tcp_near_target", tolerance=0.55, axes=[0, 2], **GOAL),
        lambda s: below("distance", norm((s.goal.p - s.tcp.p)[:, [0, 2]]), 0.55),
    ),
    (
        term("tcp_near_object", entity_cfg="cube", tolerance=0.8),
        lambda s: below("distance", norm(s.cube.p - s.tcp.p), 0.8),
    ),
    (term("object_below_height", entity_cfg="cube", height=1.3), lambda s: below("height", s.cube.p[:, 2], 1.3)),
    (
        term("object_above_height", entity_cfg="cube", height=1.3),
        lambda s: (s.cube.p[:, 2] > 1.3, {"height": s.cube.p[:, 2]}),
    ),
    (term("object_in_region", entity_cfg="cube", region=REGION), lambda s: below("distance", to_region(s), 1e-9)),
    (
        term("object_out_of_bounds", entity_cfg="cube", bounds=REGION),
        lambda s: (to_region(s) > 0, {"distance": to_region(s)}),
    ),
    (term("object_in_region", **IN_BLOCK), lambda s: below("distance", norm(in_frame(s)), 1e-9)),
    (
        term("orientation_near_object", entity_cfg="cube", other_cfg="block", tolerance=0.7, symmetry="cube"),
        lambda s: below("angle", norm(turn_with("O", s.cube, s.block)), 0.7),
    ),
    (term("object_at_rest", entity_cfg="cube", max_linear_speed=2.0, max_angular_speed=3.0), at_rest),
    (
        term("object_upright", entity_cfg="cube", tolerance=1.5, axis=[0, 3, 0]),
        lambda s: below("tilt", np.arccos(s.cube.r.apply([0, 1, 0])[:, 2]), 1.5),
    ),
    (term("orientation_near_target", entity_cfg="cube", tolerance=2.2, **GOAL), lambda s: below("angle", turn(s), 2.2)),
    (
        term("joint_in_range", entity_cfg=ELBOW, range=[-1.7, 1.6]),
        lambda s: (((s.q[:, 2:4] >= -1.7) & (s.q[:, 2:4] <= 1.6)).all(1), {"position": s.q[:, 2:4]}),
    ),
]
IN_OTHER_FILES = {
    "observation": {"get_contact_force", "is_grasped", "vector_to_grasp", "vector_to_fit"}
    | {"camera_image", "get_object_size", "get_object_identity"},
    "reward": {"stage_reward"},
    "condition": {"in_contact", "object_on_top_of", "object_grasped"}
    | {"all", "any", "not", "at_least", "held_for", "ever", "sequence"},
}


def named(cases):
    return {f"{index}_{block['func']}": (block, expected) for index, (block, expected) in enumerate(cases)}


def blocks(cases, **keys):
    return {name: block | keys for name, (block, _) in named(cases).items()}


def measured(env, info):
    values = {("observation", name): array(value) for name, value in env.observation_manager.entries().items()}
    paid = array(env.reward_manager.step_rewards).T
    values |= {("reward", name): value for name, value in zip(env.reward_manager.active_terms, paid, strict=True)}
    for name, result in info["task_outcome"]["conditions"].items():
        values |= {(name, key): array(value) for key, value in result["metrics"].items()}
        values |= {(name, key): array(result[key]) for key in ("satisfied", "valid")}
    return values


@pytest.fixture(scope="module")
def trial():
    """A cube tumbles through the air while the arm moves.

    Then the same again, with every environment a copy of the first.
    """
    turns = [[-180] * 3, [180] * 3]
    air = [[-0.2, -0.2, 1.2], [0.2, 0.2, 1.7]]
    events = {
        "cube": term("randomize_rigid_object_pose", entity_cfg="cube", position_range=air, rotation_range=turns),
        "spin": term("push_rigid_object", entity_cfg="cube", angular_velocity_range=[[-3] * 3, [3] * 3]),
        "arm": term("randomize_robot_qpos", qpos_range=[-0.2, 0.2]),
        "goal": term(
            "randomize_target_pose",
            position_range=[[-0.8, -0.5, 0.8], [-0.4, 0, 1.4]],
            rotation_range=turns,
            store_key="goal_pose",
        ),
    }
    normalize = term("normalize_robot_joint_data", joint_ids=[2, 6], range=[-1, 2])
    observations = blocks(OBSERVATIONS) | {"normal": normalize | {"mode": "modify", "name": "robot/qpos"}}
    task = {
        "signals": blocks(CONDITIONS),
        "success": {"right": term("object_in_region", entity_cfg="cube", region=[[-0.6, -9, -9], [9, 9, 9]])},
        "failure": {"far": term("object_in_region", entity_cfg="cube", region=[[-9, -0.25, -9], [9, 9, 9]])},
    }
    env_block = {"observations": observations, "rewards": blocks(REWARDS, weight=WEIGHT), "events": events}
    with running(workbench(env_block | {"ignore_terminations": True}, task), ENVS) as env:
        before, steps = raw(env), []
        before.action = np.zeros((ENVS, 6))
        for step in range(1, STEPS + 1):
            action = torch.rand(ENVS, 6) * 2 - 1
            *_, info = env.step(action)
            state = raw(env)
            state.step, state.action, state.before = step, array(action), before
            state.targets = np.c_[
                before.q[:, :6] + 0.1 * state.action, array(env.state.joint_targets("position"))[:, 6:]
            ]
            steps.append((before := state, measured(env, info)))

        env.reset()
        envs = env.select_envs(None)
        velocity = env.state.velocity("cube")[:1].repeat(ENVS, 1)
        env.state.place("cube", envs, env.state.pose("cube")[:1].repeat(ENVS, 1))
        env.state.set_velocity("cube", envs, velocity)
        env.state.place_joints(None, envs, env.state.joint_pos()[:1].repeat(ENVS, 1))
        env.targets["goal_pose"][1:] = env.targets["goal_pose"][0]
        for action in torch.rand(3, 1, 6):
            *_, info = env.step(action.repeat(ENVS, 1))
        assert np.ptp(array(env.scene.env_origins), axis=0)[:2].min() >= 14
        return steps, measured(env, info)


@pytest.mark.parametrize("name", named(OBSERVATIONS))
def test_observation(trial, name):
    tolerance = 0.1 if "efforts" in name else 1e-4
    for state, values in trial[0]:
        expected = named(OBSERVATIONS)[name][1](state).reshape(ENVS, -1)
        np.testing.assert_allclose(values["observation", name], expected, atol=tolerance)


@pytest.mark.parametrize("name", [name for name in named(OBSERVATIONS) if "last_action" not in name])
def test_the_loader_knows_how_many_values_an_observation_has(trial, name):
    block, width = named(OBSERVATIONS)[name][0], trial[0][0][1]["observation", name].shape[1]
    events = {"goal": term("randomize_target_pose", position_range=REGION, store_key="goal_pose")}
    env_block = {"observations": {"it": block | {"scale": [1] * 99}}, "events": events}
    with pytest.raises(DeclarationError, match=f"scale: expected one number, or {width} for"):
        registry.read_task(workbench(env_block, {"signals": blocks(CONDITIONS)}))


def test_normalize_robot_joint_data(trial):
    for state, values in trial[0]:
        np.testing.assert_allclose(values["observation", "robot/qpos"], normalized(state), atol=1e-5)


@pytest.mark.parametrize("name", named(REWARDS))
def test_reward(trial, name):
    for state, values in trial[0]:
        np.testing.assert_allclose(values["reward", name], WEIGHT * named(REWARDS)[name][1](state), atol=1e-4)
    assert any(values["reward", name].any() for _, values in trial[0])


@pytest.mark.parametrize("name", named(CONDITIONS))
def test_condition(trial, name):
    seen = set()
    for state, values in trial[0]:
        satisfied, metrics = named(CONDITIONS)[name][1](state)
        np.testing.assert_array_equal(values[f"signals.{name}", "satisfied"], satisfied)
        assert values[f"signals.{name}", "valid"].all()
        for key, expected in metrics.items():
            np.testing.assert_allclose(values[f"signals.{name}", key], expected, atol=1e-4)
        seen.update(satisfied.tolist())
    assert seen == {True, False}


def test_values_do_not_depend_on_where_the_env_stands(trial):
    for key, values in trial[1].items():
        # Efforts multiply the solver's rounding by the stiffness, and speeds divide it by the time step.
        tolerance = 5.0 if "efforts" in key[1] or "qf" in key[1] else 5e-3 if "vel" in key[1] else 2e-4
        np.testing.assert_allclose(values, np.broadcast_to(values[0], values.shape), atol=tolerance, err_msg=str(key))


@pytest.mark.parametrize(
    ("kind", "cases"), [("observation", OBSERVATIONS), ("reward", REWARDS), ("condition", CONDITIONS)]
)
def test_no_builtin_is_left_out(kind, cases):
    assert {block["func"] for block, _ in cases} | IN_OTHER_FILES[kind] == set(BUILTINS[kind])
