"""What a recording holds, and which tasks it takes."""

import types

import h5py
import numpy as np
import pytest
import torch
from isaaclab.utils.datasets import HDF5DatasetFileHandler
from support import deployment, running

import rltask
from rltask import Recorder, ReplayWrapper, Trajectory, UserError
from rltask.recording.replay import play_episode

CUBE = "rigid_object/cube/root_pose"
PUSH = {
    "func": "push_rigid_object",
    "mode": "interval",
    "interval_step": 3,
    "params": {"entity_cfg": "cube", "velocity_range": [[-0.3, -0.3, 0], [0.3, 0.3, 0]]},
}


def run(env, steps):
    results = [env.reset(seed=5)[0]["policy"]]
    for _ in range(steps):
        observations, reward, terminated, truncated, info = env.step(torch.rand(env.num_envs, 6) * 2 - 1)
        results += [observations["policy"], reward, terminated, truncated, *info.get("metrics", {}).values()]
    return results


def test_isaac_labs_reader_opens_the_file(recorded):
    handler = HDF5DatasetFileHandler()
    handler.open(str(recorded))
    assert (handler.get_env_name(), handler.get_num_episodes()) == ("Recorded-v0", 12)
    assert not handler.is_legacy_quaternion_format()
    for ours in Trajectory(recorded):
        theirs = handler.load_episode(f"demo_{ours.index}", "cpu")
        assert theirs.success == ours.result.success
        assert np.array_equal(theirs.get_next_action(), ours.actions[0])
        assert np.array_equal(theirs.get_state(0)["rigid_object"]["cube"]["root_pose"][0], ours.states[CUBE][1])
    handler.close()


def test_the_last_state_shows_the_goal_reached(recorded):
    successes = [episode for episode in Trajectory(recorded) if episode.result.success]
    assert successes
    for episode in successes:
        distance = np.linalg.norm(episode.states[CUBE][:, :2] - episode.targets["goal_pose"][:, :2], axis=1)
        assert len(distance) == len(episode.actions) + 1
        assert distance[-1] < 0.1 <= distance[1:-1].min(initial=1)


def test_recording_changes_nothing_and_keeps_a_90_degree_yaw(tmp_path):
    data = deployment(max_episode_steps=7)
    data["rigid_object"][0]["init_rot"] = [0, 0, 90]
    data["env"]["events"]["push"] = PUSH
    data["env"]["observations"]["noisy"] = {"func": "get_robot_eef_pose", "noise": {"gaussian": 0.1}}
    with running(data, 3) as env:
        plain = run(env, 16)
    with running(data, 3) as env:
        with Recorder(env, tmp_path / "yaw.hdf5") as recorder:
            assert all(map(torch.equal, plain, run(env, 16)))
        assert recorder.saved == 6 and not env.listeners

        handler = HDF5DatasetFileHandler()
        handler.open(str(tmp_path / "yaw.hdf5"))
        env.reset_to(handler.load_episode("demo_0", "cpu").get_initial_state(), [1], is_relative=True)
        handler.close()
        yaw = [0, 0, 0.5**0.5, 0.5**0.5]
        assert env.state.pose("cube")[1, 3:].tolist() == pytest.approx(yaw, abs=1e-6)
        assert Trajectory(tmp_path / "yaw.hdf5").episode(0).states[CUBE][1, 3:] == pytest.approx(yaw, abs=1e-3)
        with pytest.raises(UserError, match="one environment, and this environment has 3"):
            ReplayWrapper(env, tmp_path / "yaw.hdf5")


def test_without_rl_task_a_replay_needs_neither_one_env_nor_goals(tmp_path):
    data, path = deployment(max_episode_steps=200), tmp_path / "free.hdf5"
    del data["rl_task"], data["env"]["rewards"]
    data["env"]["actions"] = {"arm": {"func": "JointVelocityAction", "params": {"scale": 0.1}}}
    with running(data, 2) as env:
        with Recorder(env, path) as recorder:
            run(env, 130)
            recorder.finish([0])
        with h5py.File(path, "a") as file:
            assert "success" not in file["data/demo_0"].attrs
            del file["data/demo_0/task_initial_state"]
        for mode in ("control", "dynamic"):
            player = ReplayWrapper(env, path, mode)
            player.reset()
            player.step()
            player.reset(env_ids=[1])
            steps = [player.step()[4]["replay_exhausted"].tolist() for _ in range(129)]
            report = player.report()
            player.detach()
            assert steps[-2:] == [[False, False], [True, False]]
            assert report.divergence.first_divergent_step is None
        assert (report.recorded.cause, report.outcome_match) == ("stopped", True)


def test_an_invalid_episode_and_other_events_replay(tmp_path):
    def spoil(env, env_ids):
        env.scene["Manipulator"].write_joint_velocity_to_sim_index(
            velocity=torch.full((len(env_ids), 8), torch.nan), env_ids=env_ids
        )

    terms = types.ModuleType("own_terms")
    terms.spoil = spoil
    data, path = deployment(), tmp_path / "invalid.hdf5"
    data["env"]["events"] |= {
        "force": {
            "func": "isaaclab.apply_external_force_torque",
            "params": {"asset_cfg": "cube", "force_range": [20, 40], "torque_range": [0, 0]},
        },
        "mass": PUSH | {"func": "randomize_rigid_object_mass", "params": {"entity_cfg": "cube", "mass_range": [1, 2]}},
        "jump": PUSH | {"func": "randomize_robot_qpos", "interval_step": 4, "params": {"qpos_range": [-0.1, 0.1]}},
        "spoil": {"func": "spoil", "mode": "interval", "interval_step": 9},
    }
    with running(data, 1, modules=[terms]) as env:
        with Recorder(env, path):
            run(env, 9)
        report = play_episode(ReplayWrapper(env, path), 0)
    assert (report.measured.cause, report.measured.steps, report.outcome_match) == ("invalid", 9, True)
    assert report.divergence.max_state_error < 1e-5
    with pytest.raises(UserError, match="not loaded: spoil"):
        rltask.replay(path)


def test_an_action_that_solves_ik_replays_exactly_and_is_still_what_drives(tmp_path):
    overrides, path = ["max_episode_steps=10", "env.actions.arm={func: RelativeEefPoseAction}"], tmp_path / "ik.hdf5"
    rltask.record("RLTask-PushCube-v1", path, 4, overrides=overrides, policy="random", device="cpu")
    with h5py.File(path, "a") as file:
        file["data/demo_3/actions"][4, 0] += 0.5
    *same, edited = (report.divergence for report in rltask.replay(path, device="cpu").reports)
    assert [errors.max_state_error for errors in same] == [0, 0, 0]
    assert edited.first_divergent_step == 5


def test_a_goal_that_the_deployment_changes_is_refused_before_anything_starts(tmp_path):
    goal = {"position_range": [[0, 0, 0], [1, 1, 1]], "store_key": "goal_pose"}
    override = f"env.events.again={{func: randomize_target_pose, mode: interval, params: {goal}}}"
    with pytest.raises(UserError, match="the interval event 'again' changes a goal"):
        rltask.record("RLTask-PushCube-v1", tmp_path / "no.hdf5", overrides=[override], policy="zero")
    ranges = {axis: [0, 1] for axis in ("pos_x", "pos_y", "pos_z", "roll", "pitch", "yaw")}
    command = {"body_name": "left_finger", "resampling_time_range": [1, 1], "ranges": ranges}
    override = f"env.commands.reach={{func: isaaclab.UniformPoseCommand, params: {command}}}"
    with pytest.raises(UserError, match="the command 'reach' changes a goal"):
        rltask.record("RLTask-PushCube-v1", tmp_path / "no.hdf5", overrides=[override], policy="zero")
    assert not list(tmp_path.iterdir())


def test_a_goal_that_code_changes_is_refused_when_it_happens(tmp_path):
    with running(deployment(max_episode_steps=3), 1) as env, Recorder(env, tmp_path / "no.hdf5"):
        run(env, 1)
        env.targets["goal_pose"][:, 0] += 0.01
        env.step(torch.zeros(1, 6))
        with pytest.raises(UserError, match="'goal_pose' changed on step 2"):
            env.step(torch.zeros(1, 6))
    assert not list(tmp_path.iterdir())


def test_only_keeps_one_kind_and_gives_up_on_none(data, tmp_path):
    options = {"overrides": ["max_episode_steps=25"], "num_envs": 4, "device": "cpu", "only": "success"}
    recording = rltask.record(data / "half_trained", tmp_path / "good.hdf5", 4, **options)
    assert [episode.result.cause for episode in Trajectory(tmp_path / "good.hdf5")] == ["success"] * 4
    assert recording.skipped > 0
    options["overrides"] = ["max_episode_steps=1"]
    with pytest.raises(UserError, match=r"No success in .* Nothing was written"):
        rltask.record(data / "run_v1", tmp_path / "none.hdf5", 4, patience=10, **options)
    assert not (tmp_path / "none.hdf5").exists()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("PushCubeRL", {"policy": "zero"}, "written in Python"),
        ("RLTask-PushCube-v1", {}, "--policy zero"),
        ("RLTask-PushCube-v1", {"policy": "zero", "episodes": 0}, "episodes must be"),
        ("RLTask-PushCube-v1", {"policy": "zero", "only": "good"}, "Valid: success, failure"),
        ("RLTask-PushCubeProgram-v1", {"policy": "zero", "only": "success"}, "measures no success"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, source, options, message):
    with pytest.raises(UserError, match=message):
        rltask.record(source, tmp_path / "no.hdf5", **options)
