"""A user's terms in a running environment."""

import dataclasses
import logging

import pytest
import torch
from isaaclab.managers import SceneEntityCfg
from sim.contract import probes
from sim.contract.scenarios import spoil_arm, still
from support import deployment, running

from rltask import UserError

CUBE = {"entity_cfg": "cube"}


def scripted(name):
    return {"func": "scripted", "params": {"name": name}}


def probed_task(**settings):
    data = deployment(max_episode_steps=12)
    data["env"] |= settings | {
        "default_observations": [],
        "observations": {"outcome": {"func": "seen_outcome"}, "dial": {"func": "knob", "params": {"name": "seen"}}},
        "rewards": {
            "success": {"func": "success_reward", "weight": 10},
            "dial": {"func": "knob", "params": {"name": "paid"}},
            "place": {"func": "distance_to_target", "weight": 0, "params": {"source_entity_cfg": "cube"}},
        },
    }
    data["env"]["events"] |= {
        "spoil": {"func": "spoil_target"},
        "lift": {"func": "lift", "mode": "interval", "interval_step": 3, "params": CUBE},
    }
    data["rl_task"] = {
        "success": {"goal": scripted("goal")},
        "failure": {"fail": scripted("fail"), "age": {"func": "age", "params": CUBE}},
        "truncation": {"high": {"func": "object_above_height", "params": CUBE | {"height": 1}}},
    }
    return data


def fresh(env):
    vars(env).update(script={}, knobs={}, lifted=[], tamper=None, spoil_target=None)
    env.reset()
    env.calls.clear()
    return env


class TestDefaultSettings:
    @pytest.fixture(scope="class")
    def shared(self):
        with running(probed_task(), num_envs=10, modules=[probes]) as env:
            yield env

    @pytest.fixture
    def env(self, shared):
        return fresh(shared)

    def test_each_condition_is_evaluated_once_per_step_and_never_at_reset(self, env):
        env.script["goal"] = 2
        for _ in range(5):
            env.step(still(env))
            env.evaluate(), env.is_task_success(), env.reset(env_ids=[0])
        env.reset()
        assert env.calls == {"goal": 5, "fail": 5}

    def test_conditions_see_the_steps_interval_events(self, env):
        """The interval counts each environment's own steps."""
        env.lifted = [0, 1]
        env.step(still(env))
        env.reset(env_ids=[1])
        truncated = [env.step(still(env))[3][:3].tolist() for _ in range(3)]
        assert truncated == [[False, False, False], [True, False, False], [False, True, False]]

    def test_a_freshly_reset_env_observes_a_cleared_outcome(self, env):
        env.script["goal"] = [2] + [-1] * 9
        env.step(still(env))
        observations, reward, *_ = env.step(still(env))
        assert observations["policy"][:2, :3].tolist() == [[0, 0, 0], [0, 0, 2]]
        assert reward[:2].tolist() == [10, 0]

    def test_resetting_some_envs_leaves_the_history_of_the_others(self, env):
        env.script["fail"] = [2] + [-1] * 9
        for _ in range(3):
            env.step(still(env))
        env.reset(env_ids=[1])
        assert env.step(still(env))[4]["metrics"]["failure.age.count"][:3].tolist() == [2, 1, 4]

    def test_a_metric_that_is_a_terms_own_buffer_is_reported_as_it_was_before_the_reset(self, env):
        env.script["fail"] = 1
        assert env.step(still(env))[4]["metrics"]["failure.age.count"].tolist() == [1] * 10

    def test_entities_arrive_as_scene_entity_cfgs(self, env):
        entity = env.condition_manager.get_term_cfg("failure.age").func.entity
        assert isinstance(entity, SceneEntityCfg) and entity.name == "cube"

    @pytest.mark.parametrize(
        "tamper",
        [
            lambda result: result.satisfied,
            lambda result: dataclasses.replace(result, satisfied=result.satisfied[:2]),
            lambda result: dataclasses.replace(result, metrics={}),
        ],
    )
    def test_a_bad_result_is_an_error_that_names_the_condition(self, env, tamper):
        env.step(still(env))
        env.tamper = tamper
        with pytest.raises(UserError, match=r"failure\.fail"):
            env.step(still(env))

    @pytest.mark.parametrize(("knob", "term"), [("paid", "reward 'dial'"), ("seen", "observation 'dial'")])
    def test_a_term_that_is_not_finite_makes_its_env_invalid_and_is_named_once(self, env, caplog, knob, term):
        """Such an environment is not accepted even at the goal, and is not paid for it."""
        env.script["goal"], env.knobs[knob] = 1, [torch.nan, torch.inf] + [0.0] * 8
        with caplog.at_level(logging.WARNING, "rltask"):
            for _ in range(2):
                observations, reward, terminated, _, info = env.step(still(env))
        assert info["task_outcome"]["valid"][:3].tolist() == info["success"][:3].tolist() == [False, False, True]
        assert reward[:3].tolist() == [0, 0, 10] and terminated.all() and observations["policy"].isfinite().all()
        assert sum(term in message for message in caplog.messages) == 1

    @pytest.mark.parametrize("by_ending", [False, True])
    @pytest.mark.parametrize(
        "spoil",
        [
            lambda targets, envs: targets.pop("goal_pose"),
            lambda targets, envs: targets.update(goal_pose=torch.zeros(10, 3)),
            lambda targets, envs: targets["goal_pose"].index_fill_(0, envs, torch.nan),
        ],
        ids=["missing", "misshapen", "nan"],
    )
    def test_a_bad_target_is_an_error_before_the_first_observation(self, env, spoil, by_ending):
        target, env.spoil_target, env.script["goal"] = env.targets["goal_pose"], spoil, 1
        try:
            with pytest.raises(UserError, match="target 'goal_pose'"):
                env.step(still(env)) if by_ending else env.reset()
        finally:
            env.targets["goal_pose"] = target

    def test_three_successes_and_seven_failures_at_uneven_times_log_a_rate_of_three_tenths(self, env):
        ends, logged = torch.tensor([1, 1, 9, 2, 2, 2, 2, 5, 7, 9]), []
        env.script = {"goal": ends * (torch.arange(10) < 3), "fail": ends * (torch.arange(10) >= 3)}
        for _ in range(10):
            _, _, terminated, _, info = env.step(still(env))
            env.script = {name: steps * ~terminated for name, steps in env.script.items()}
            logged.append(info["log"].get("Metrics/success_rate"))
            assert all(value.dim() == 0 for value in info["log"].values())
        assert logged[-1] == pytest.approx(0.3)

    def test_a_shortened_first_episode_counts_in_no_success_rate(self, env):
        """Rsl_rl staggers the environments by replacing this buffer."""
        env.episode_length_buf = torch.tensor([11, 5] + [0] * 8)
        env.script["goal"] = [-1, 1, 1] + [-1] * 7
        _, _, terminated, truncated, info = env.step(still(env))
        assert (terminated | truncated)[:4].tolist() == [True, True, True, False]
        assert env.endings.counted.tolist() == [False, False, True]
        # Stable-Baselines3's wrapper picks an environment's share of every entry.
        assert info["task_outcome"][2]["accepted"] and not info["task_outcome"][3]["accepted"]


class TestIgnoreTerminations:
    @pytest.fixture(scope="class")
    def shared(self):
        with running(probed_task(ignore_terminations=True), num_envs=3, modules=[probes]) as env:
            yield env

    @pytest.fixture
    def env(self, shared):
        return fresh(shared)

    def test_every_accepted_step_is_paid_and_any_makes_the_episode_a_success(self, env):
        total = 0
        for step in range(1, 13):
            env.script["goal"] = [step if step in (2, 3) else -1, step, 12]
            _, reward, terminated, truncated, _ = env.step(still(env))
            assert not terminated.any() and truncated.tolist() == [step == 12] * 3
            total += reward
        assert total.tolist() == [20, 110, 0]
        assert env.endings.accepted.tolist() == [True, True, False]
        assert env.endings.success_at_end.tolist() == [False, True, True]

    def test_an_env_with_nan_physics_still_resets_with_no_reward(self, env):
        env.knobs["paid"] = 1.0
        spoil_arm(env, 1)
        _, reward, terminated, truncated, _ = env.step(still(env))
        assert reward.tolist() == [1, 0, 1] and (terminated | truncated).tolist() == [False, True, False]
        assert env.step(still(env))[4]["task_outcome"]["valid"].all()

    def test_an_invalid_env_that_goes_on_shows_the_policy_no_nan(self, env):
        env.knobs["seen"] = [torch.nan, 1, 1]
        observations, _, terminated, _, info = env.step(still(env))
        assert info["fail"].tolist() == [True, False, False] and not terminated.any()
        assert observations["policy"].isfinite().all()


def test_a_class_condition_refuses_its_entity_when_it_is_built_and_the_process_stays_usable():
    data = deployment()
    data["rl_task"]["failure"] = {"heavy": {"func": "needs_a_heavy_object", "params": CUBE}}
    with pytest.raises(ValueError, match="too light"), running(data, modules=[probes]):
        pass
    with running(deployment(), num_envs=1) as env:
        env.step(still(env))
