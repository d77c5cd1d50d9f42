"""Task programs on real physics."""

import h5py
import pytest
import torch
from support import deployment, running

import rltask
from rltask import ProgramRunner, Recorder, ReplayWrapper, Trajectory, UserError
from rltask.recording.replay import play_episode

NEAR = {"func": "object_near_target", "params": {"entity_cfg": "cube", "target_pose_key": "goal_pose"}}


def program(segments, actions=None, validator=NEAR, **changes):
    data = deployment(task_program={"segments": segments, "validators": {"goal": validator}}, **changes)
    del data["rl_task"], data["env"]["rewards"]
    data["env"]["actions"] = actions or {}
    return data


def run_to_end(env, runner):
    env.reset()
    for step in range(1, env.max_episode_length):
        _, _, terminated, truncated, info = env.step(runner.action())
        assert not (terminated | truncated).any() and not info.keys() & {"task_outcome", "success"}
        if runner.finished.all():
            return step
    pytest.fail(f"The program is stuck in {runner.unmet(0)}.")


def test_the_shipped_program_is_accepted_and_replays(tmp_path):
    path = tmp_path / "program.hdf5"
    recording = rltask.record("RLTask-PushCubeProgram-v1", path, 10, device="cpu")
    assert recording.successes == recording.causes["program.accepted"] >= 9
    index = next(episode.index for episode in Trajectory(path) if episode.result.success)
    (report,) = rltask.replay(path, index, device="cpu").reports
    assert report.measured.cause == "program.accepted" and report.outcome_match


@pytest.mark.parametrize(
    "actions",
    [
        None,
        {
            "hand": {"func": "ParallelGripperAction"},
            "arm": {"func": "DefaultOffsetJointPositionAction", "params": {"scale": 0.5}},
        },
    ],
)
def test_each_env_goes_to_its_own_pose_and_closes_the_gripper(actions):
    move = {"entity": "cube", "axes": "reference", "offset": [0.1, 0, 0.2], "rotation": [0, 0, 0], "speed": 0.8}
    data = program([{"move": move}, {"gripper": "close"}], actions)
    data["rigid_object"][0]["init_rot"] = [0, 0, 90]
    with running(data, 3) as env:
        tcp = env.state.tcp()
        turn = torch.tensor([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]) @ env.state.transform(tcp)[:, :3, :3]
        runner = ProgramRunner(env)
        run_to_end(env, runner)
        offset = env.state.position(tcp) - env.state.position("cube")
        assert (offset - torch.tensor([0, 0.1, 0.2])).norm(dim=1).max() < 0.005
        assert (env.state.transform(tcp)[:, :3, :3] - turn).abs().max() < 0.02
        assert env.state.joint_pos()[:, 6:].max() < 0.001
        assert not runner.accepted.any() and runner.unmet(0) == ["validators.goal"]
        env.reset([1])
        assert runner.finished.tolist() == [True, False, True]


def test_the_validator_measures_xyz_inclusively_and_a_replay_measures_again(tmp_path):
    # A kinematic cube stays exactly where it is put, and these numbers are exact in binary.
    data = program([{"wait": 3}], validator=NEAR | {"params": NEAR["params"] | {"tolerance": 0.03125}})
    data["rigid_object"][0] |= {"body_type": "kinematic", "init_pos": [-0.5, -0.5, 0.0625]}
    goal = {"position_range": [[-0.5, -0.5, 0.09375]] * 2, "store_key": "goal_pose"}
    data["env"]["events"] = {"goal": {"func": "randomize_target_pose", "params": goal}}
    path = tmp_path / "edge.hdf5"
    with running(data, 1) as env:
        runner = ProgramRunner(env)
        with Recorder(env, path) as recorder:
            assert run_to_end(env, runner) == 3 and runner.accepted.all()
            recorder.finish(cause="program.accepted", success=True)
        player = ReplayWrapper(env, path)
        assert play_episode(player, 0).outcome_match
        with h5py.File(path, "a") as file:
            file["data/demo_0/task_initial_state/goal_pose"][0, 2] += 1e-6
        report = play_episode(player, 0)
        assert (report.measured.cause, report.outcome_match) == ("program.rejected", False)
        with h5py.File(path, "a") as file:
            del file["data/demo_0/task_initial_state"]
        assert play_episode(player, 0).measured is None


def test_a_segment_that_cannot_be_reached_is_named(tmp_path):
    segments = "task_program.segments=[{wait: 1}, {move: {offset: [-3, 0, 1], speed: 20}}]"
    overrides = [segments, "max_episode_steps=8"]
    recording = rltask.record("RLTask-PushCubeProgram-v1", tmp_path / "far.hdf5", 2, overrides=overrides, num_envs=1)
    assert (recording.successes, recording.causes, recording.unmet) == (0, {"time_limit": 2}, {"segments[1]": 2})


def test_a_joint_that_no_action_drives_is_named():
    data = program([{"gripper": "close"}], {"arm": {"func": "JointPositionAction"}})
    with pytest.raises(UserError, match=r"left_finger_joint.*no action drives"):
        rltask.config_to_cfg(data)
