"""What step, reset and the queries promise, on the reference task."""

import logging

import gymnasium as gym
import pytest
import torch
from isaaclab.envs import ManagerBasedRLEnv
from isaaclab.managers import TerminationTermCfg
from sim.contract import scenarios
from sim.contract.scenarios import INIT_QPOS, cube_position, joint_positions, put_cube, spoil_arm, still
from torch.utils._pytree import tree_leaves, tree_map_only
from unit.outcome.table import COLUMNS

from rltask import UserError
from rltask.mdp.conditions import object_below_height, object_near_target
from rltask.rollout.evaluation import run_episodes
from rltask.rollout.policies import Policy


def copied(value):
    return tree_map_only(torch.Tensor, torch.clone, value)


def same(first, second):
    pairs = zip(tree_leaves(first), tree_leaves(second), strict=True)
    return all(torch.equal(a, b) if isinstance(a, torch.Tensor) else a == b for a, b in pairs)


def reach_goal(env, env_id):
    env.targets["goal_pose"][env_id, :3] = cube_position(env)[env_id]


def rollout(env, seed, disturb=lambda value: None):
    """Three steps, in the second of which an environment succeeds. ``disturb`` gets everything that is returned."""
    disturb(env.reset(seed=seed))
    results = []
    for step in range(3):
        if step == 1:
            reach_goal(env, 2)
        action = still(env) + 0.2 * step
        returned = (env.step(action), env.evaluate(), env.is_task_success())
        results.append(copied(returned))
        disturb((action, returned))
    return results


def test_the_declaration_becomes_termination_terms(env):
    terms = {name: env.termination_manager.get_term_cfg(name) for name in env.termination_manager.active_terms}
    assert isinstance(env, ManagerBasedRLEnv) and all(isinstance(term, TerminationTermCfg) for term in terms.values())
    flags = {name: term.time_out for name, term in terms.items()}
    assert flags == {"success": False, "failure.fallen": False, "invalid": False, "time_out": True}


def test_info_describes_the_episode_that_ended(env):
    env.step(still(env))
    reach_goal(env, 1)
    info = env.step(still(env))[4]
    outcome = info["task_outcome"]
    assert outcome.keys() == {*COLUMNS, "valid", "time_limit", "steps", "conditions"}
    assert list(outcome["conditions"]) == ["success.goal", "failure.fallen"]
    assert outcome["conditions"]["success.goal"].keys() == {"satisfied", "valid", "metrics"}
    assert info["metrics"].keys() == {"success.goal.distance", "failure.fallen.height"}
    assert outcome["steps"].tolist() == [2] * 6 and env.episode_length_buf[1] == 0
    assert info["success"].tolist() == [False, True, False, False, False, False]
    assert info["metrics"]["success.goal.distance"][1] < 0.001


def test_queries_repeat_the_last_step_without_measuring(env):
    reach_goal(env, 1)
    info = env.step(still(env))[4]
    reach_goal(env, 3)
    assert same(env.evaluate(), info["task_outcome"])
    assert torch.equal(env.is_task_success(), info["success"]) and info["success"][1]


def test_a_reset_clears_the_outcome_of_its_own_envs(env):
    reach_goal(env, [1, 2])
    env.step(still(env))
    env.reset(env_ids=[1])
    assert env.is_task_success().tolist() == [False, False, True, False, False, False]
    assert env.evaluate()["steps"].tolist() == [1, 0, 1, 1, 1, 1]


def test_a_later_step_does_not_change_what_was_returned(env):
    kept = []
    rollout(env, 0, lambda value: kept.append((value, copied(value))))
    env.reset()
    assert all(same(*pair) for pair in kept)


def test_writing_to_what_was_returned_does_not_change_the_environment(env):
    expected = rollout(env, 0)
    assert same(rollout(env, 0, lambda value: tree_map_only(torch.Tensor, lambda t: t.fill_(1), value)), expected)


def test_writing_to_a_steps_result_does_not_change_the_queries(env):
    result = env.step(still(env))
    expected = copied(result[4]["task_outcome"])
    tree_map_only(torch.Tensor, lambda tensor: tensor.fill_(1), (result, env.evaluate(), env.is_task_success()))
    assert same(env.evaluate(), expected) and not env.termination_manager.terminated.any()


def test_writing_to_an_observation_does_not_change_what_the_other_envs_see_at_a_partial_reset(env):
    seen = env.step(still(env))[0]["policy"]
    expected = seen.clone()
    seen.fill_(1)
    assert torch.equal(env.reset(env_ids=[0])[0]["policy"][1:], expected[1:])


def test_an_evaluation_in_which_no_episode_finishes_is_an_error(env):
    def stop_the_clock(_):
        assert env.episode_step[0] < 1000
        env.episode_length_buf.zero_()
        return still(env)

    with pytest.raises(UserError, match="No episode finished"):
        list(run_episodes(env, Policy("zero", stop_the_clock), 6))


def test_the_seed_decides_the_run(env):
    assert same(rollout(env, 5), rollout(env, 5))
    assert not same(rollout(env, 5), rollout(env, 6))


def test_a_partial_reset_leaves_nothing_behind_and_touches_no_other_env(env):
    scenarios.check_partial_reset(env)


def test_reset_to_gives_each_env_its_own_line_of_the_state(env):
    def lines(values):
        return values[[1, 2]]

    cubes, state = cube_position(env), tree_map_only(torch.Tensor, lines, env.scene.get_state(is_relative=True))
    env.reset_to(state, [4, 0], is_relative=True)
    assert torch.allclose(cube_position(env), cubes[[2, 1, 2, 3, 1, 5]], atol=1e-5)
    with pytest.raises(UserError, match="from 0 to 5"):
        env.reset_to(state, [4, 6])


def test_a_reset_outside_inference_mode_follows_a_rollout_inside_it(env):
    with torch.inference_mode():
        inside = rollout(env, 0)
    assert same(rollout(env, 0), inside)


@pytest.mark.parametrize("holds_cube", [False, True])
def test_an_env_with_nan_physics_ends_as_invalid_and_recovers(env, caplog, holds_cube):
    """A cube that touches the arm catches its NaN."""
    env.faults.counts.clear()
    with caplog.at_level(logging.WARNING, "rltask"):
        for _ in range(2):
            if holds_cube:
                put_cube(env, [-0.69, -0.16, 0.47], envs=[2])
            spoil_arm(env, 2)
            observations, reward, terminated, truncated, info = env.step(still(env))
            assert (
                terminated.tolist() == (~info["task_outcome"]["valid"]).tolist() == [env_id == 2 for env_id in range(6)]
            )
            assert env.endings.cause_names[env.endings.cause[0]] == "invalid" and not truncated.any()
            assert reward[2] == 0 and reward.isfinite().all() and observations["policy"].isfinite().all()
            assert all(values.isfinite().all() for values in info["log"].values())
            for _ in range(3):
                assert env.step(still(env))[4]["task_outcome"]["valid"].all()
            assert torch.allclose(joint_positions(env)[2], torch.tensor(INIT_QPOS), atol=0.02)
            assert cube_position(env)[2, 2] == pytest.approx(0.051, abs=0.002)
    (message,) = caplog.messages
    assert ("cube" if holds_cube else "Manipulator") in message and env.faults.counts.total() == 2


def test_a_target_that_is_not_finite_on_an_unused_axis_is_invalid(env):
    reach_goal(env, [0, 1])
    env.targets["goal_pose"][1, 2] = torch.inf
    goal = env.step(still(env))[4]["task_outcome"]["conditions"]["success.goal"]
    assert goal["satisfied"][:2].tolist() == goal["valid"][:2].tolist() == [True, False]


def test_near_target_measures_over_its_axes_and_is_strict_by_default(env):
    put_cube(env, [0.5, 0.5, 1.0])
    env.targets["goal_pose"][:, :3] = torch.tensor([0.875, 1.0, 2.5])
    for axes, distance in (([0, 1], 0.625), ([2], 1.5), ([0, 1, 2], 1.625)):
        strict = object_near_target(env, "cube", "goal_pose", distance, axes)
        assert strict.metrics["distance"].tolist() == [distance] * 6 and not strict.satisfied.any()
        assert object_near_target(env, "cube", "goal_pose", distance, axes, inclusive=True).satisfied.all()
    assert object_near_target(env, "cube", "goal_pose", 1.7).metrics["distance"][0] == 1.625


def test_below_height_is_strict_and_needs_a_finite_position(env):
    put_cube(env, [[0, 0, 0.25], [0, 0, 0.5], [0, 0, 0.75]], envs=[0, 1, 2])
    result = object_below_height(env, "cube", 0.5)
    assert result.satisfied[:3].tolist() == [True, False, False] and result.valid.all()
    assert result.metrics["height"][:3].tolist() == [0.25, 0.5, 0.75]
    position, envs = torch.full((1, 8), torch.nan), torch.tensor([1])
    env.scene["Manipulator"].write_joint_position_to_sim_index(position=position, env_ids=envs)
    assert object_below_height(env, env.state.tcp(), 0.5).valid[:3].tolist() == [True, False, True]


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_an_action_that_is_not_finite_is_an_error_that_names_the_env(env, value):
    action = still(env)
    action[4, 1] = value
    with pytest.raises(UserError, match=r"action is NaN or infinite in environment\(s\) \[4\]"):
        env.step(action)
    assert env.step(still(env))[4]["task_outcome"]["valid"].all()


@pytest.mark.parametrize("shape", [(6,), (1, 6), (6, 7), (6, 6, 1)])
def test_a_wrong_action_shape_is_an_error(env, shape):
    with pytest.raises(UserError, match=r"action has shape .* \(6, 6\)"):
        env.step(torch.zeros(shape))


def test_envs_that_do_not_exist_cannot_be_reset(env):
    with pytest.raises(UserError, match="from 0 to 5"):
        env.reset(env_ids=[6])


@pytest.mark.parametrize("task_id", ["RLTask-PushCube-v1", "PushCubeRL"])
def test_a_second_live_environment_is_refused_and_the_first_goes_on(env, task_id):
    with pytest.raises(UserError, match=r"still open.*close\(\)"):
        gym.make(task_id, num_envs=1)
    assert env.step(still(env))[4]["task_outcome"]["valid"].all()
