"""Replay of one recording, through the wrapper. The tests share one environment of one environment."""

import contextlib

import gymnasium as gym
import h5py
import numpy as np
import pytest
import torch

import rltask
from rltask import ReplayWrapper, Trajectory, UserError
from rltask.env.task import open_env
from rltask.recording.replay import play_episode

CUBE = "rigid_object/cube/root_pose"


@pytest.fixture(scope="module")
def env(recorded):
    task = Trajectory(recorded).task()
    with open_env(task, task.evaluation_cfg("cpu"), 1, seed=99) as env:
        yield env


@pytest.fixture(scope="module")
def success(recorded):
    """A successful episode that is long enough to have been pushed."""
    return next(episode for episode in Trajectory(recorded) if episode.result.success and episode.result.steps > 12)


@contextlib.contextmanager
def playing(env, path, mode="dynamic"):
    player = ReplayWrapper(env, path, mode)
    try:
        yield player
    finally:
        player.detach()


def edited_report(env, path, episode, edit):
    with h5py.File(path, "a") as file:
        edit(file[f"data/demo_{episode.index}"])
    with playing(env, path) as player:
        return play_episode(player, episode.index)


def steps_of(player, index):
    player.reset(options={"episode": index})
    steps = [player.step()]
    while not (steps[-1][2] | steps[-1][3]):
        steps.append(player.step())
    return steps


def test_many_envs_replay_in_one_with_another_seed(env, recorded):
    with playing(env, recorded) as player:
        reports = [play_episode(player, index) for index in range(12)]
    assert {report.recorded.cause for report in reports} >= {"success", "time_limit"}
    assert all(report.outcome_match and report.measured == report.recorded for report in reports)
    assert sum(report.divergence.max_state_error == 0 for report in reports) >= 11


def test_the_first_observation_and_the_rewards_are_the_recorded_ones(env, recorded, success):
    with playing(env, recorded) as player:
        observations, info = player.reset(options={"episode": success.index})
        assert info["replay_episode"] == success.index
        assert np.array_equal(env.targets["goal_pose"], success.targets["goal_pose"])
        assert observations["policy"][0].numpy() == pytest.approx(success.arrays["obs"][0], abs=1e-6)
        assert env.state.mass("cube").item() == success.arrays["physics/rigid_object/cube/mass"].item()
        steps = steps_of(player, success.index)
        with pytest.raises(gym.error.ResetNeeded):
            player.step()
    assert torch.cat([step[1] for step in steps]).numpy() == pytest.approx(success.arrays["rewards"], abs=1e-6)
    assert steps[-1][4]["task_outcome"]["accepted"] and not steps[-1][4]["replay_exhausted"]


def test_an_edited_goal_is_a_mismatch(env, copy, success):
    def move_goal(demo):
        demo["task_initial_state/goal_pose"][0, 0] += 0.5

    report = edited_report(env, copy, success, move_goal)
    assert (report.outcome_match, report.measured.cause) == (False, "replay_exhausted")
    assert report.divergence.first_divergent_step is None


@pytest.mark.parametrize(
    "lost", ["physics/rigid_object/cube/material", "physics/articulation", "interval_events", "origin"]
)
def test_each_restored_part_matters(env, copy, success, lost):
    def lose(demo):
        if lost == "origin":
            demo.attrs["origin"] += 30
        else:
            del demo[lost]

    assert edited_report(env, copy, success, lose).divergence.max_state_error > 0


def test_the_first_divergent_step_is_reported_and_no_event_hides_it(env, copy, success):
    def shift(demo):
        demo[f"states/{CUBE}"][4:, 2] += 0.002
        demo[f"states/{CUBE}"][3, 2] += 0.0009

    errors = edited_report(env, copy, success, shift).divergence
    assert (errors.first_divergent_step, errors.first_divergent_in) == (5, "cube position")
    assert errors.max_state_error == pytest.approx(0.002, rel=1e-3)


def test_a_push_is_added_to_the_replays_own_velocity(env, copy, success):
    def offset_both(demo):
        demo["interval_events/before/rigid_object/cube/root_velocity"][0, 0] += 0.5
        demo["states/rigid_object/cube/root_velocity"][9, 0] += 0.5

    with h5py.File(copy, "a") as file:
        offset_both(file[f"data/demo_{success.index}"])
    with playing(env, copy) as player:
        player.reset(options={"episode": success.index})
        for _ in range(10):
            player.step()
        measured = env.state.velocity("cube")[0].numpy()
    assert measured == pytest.approx(success.states["rigid_object/cube/root_velocity"][10], abs=1e-6)


def test_running_out_of_steps_is_not_the_time_limit(env, copy, success):
    with h5py.File(copy, "a") as file:
        del file[f"data/demo_{success.index}/actions"]
        file[f"data/demo_{success.index}/actions"] = success.actions[:5]
    with playing(env, copy) as player:
        steps, report = steps_of(player, success.index), player.report()
    _, _, terminated, truncated, info = steps[-1]
    assert (len(steps), bool(terminated), bool(truncated), bool(info["replay_exhausted"])) == (5, False, True, True)
    assert not any(info["task_outcome"][name] for name in ("time_limit", "truncation", "truncated"))
    assert "replay_exhausted" not in info["task_outcome"]
    assert report.replay_exhausted and report.outcome_match is False


@pytest.mark.parametrize("mode", ["kinematic", "control"])
def test_playback_follows_the_recording_and_never_reports_acceptance(env, copy, success, mode):
    with h5py.File(copy, "a") as file:
        file[f"data/demo_{success.index}/actions"][:] = 0
    with playing(env, copy, mode) as player:
        steps, report = steps_of(player, success.index), player.report()
        assert env.state.pose("cube")[0].numpy() == pytest.approx(success.states[CUBE][-1], abs=1e-5)
        assert not env.is_task_success()
    assert len(steps) == success.result.steps and steps[-1][4]["replay_exhausted"]
    assert not any(step[1] or step[2] or step[4].keys() & {"success", "task_outcome"} for step in steps)
    assert (report.measured, report.outcome_match, report.divergence.first_divergent_step) == (None, None, None)


def test_a_recording_of_a_replay_starts_from_the_restored_episode(env, recorded, success, tmp_path):
    with rltask.Recorder(env, tmp_path / "again.hdf5"), playing(env, recorded) as player:
        play_episode(player, success.index)
    (again,) = Trajectory(tmp_path / "again.hdf5")
    assert again.arrays.keys() == success.arrays.keys() and again.result == success.result
    assert all(np.allclose(again.arrays[path], values, rtol=0, atol=1e-6) for path, values in success.arrays.items())


def test_reset_goes_through_the_episodes_and_detach_frees_the_environment(env, recorded):
    with playing(env, recorded) as player:
        player.reset(options={"episode": 10})
        assert [player.reset()[1]["replay_episode"] for _ in range(2)] == [11, 0]
        goal = env.targets["goal_pose"].clone()
    env.reset()
    for _ in range(5):
        env.step(torch.zeros(1, 6))
    assert not env.targets["goal_pose"].equal(goal) and not env.scene.env_origins.any()
    assert env.state.position("cube")[0, 2] == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("task_initial_state", None, "no task_initial_state"),
        ("actions", np.zeros((3, 5)), "'actions' has the shape"),
        (f"initial_state/{CUBE}", np.zeros((1, 7)), "quaternion of cube"),
        ("physics/rigid_object/cube/mass", np.array([np.nan]), "not finite"),
        ("physics/rigid_object/cube/mass", np.ones(4), "has the shape"),
        ("interval_events/steps", np.array([-1]), "not a list of steps"),
    ],
)
def test_the_wrapper_refuses_an_episode_that_does_not_fit(env, copy, success, path, value, message):
    def replace(demo):
        del demo[path]
        if value is not None:
            demo[path] = value

    with pytest.raises(UserError, match=message):
        edited_report(env, copy, success, replace)


def test_the_wrapper_refuses_a_partial_reset_and_another_task(env, copy):
    with playing(env, copy) as player, pytest.raises(UserError, match="full reset"):
        player.reset(env_ids=[])
    with h5py.File(copy, "a") as file:
        file.attrs["deployment"] = file.attrs["deployment"].replace('"tolerance": 0.1', '"tolerance": 0.2')
    with pytest.raises(UserError, match=r"another task.*tolerance: 0\.2 became 0\.1"):
        ReplayWrapper(env, copy)
