"""The model behind the browser page and the Isaac Sim window, on real physics."""

import contextlib
import json
import shutil
import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from support import deployment

import rltask
from rltask.env import registry
from rltask.env.condition_tree import find_goals
from rltask.view.kit.configuration import configure
from rltask.view.meshes import scene_bodies
from rltask.view.player import ENDING_SECONDS
from rltask.view.session import Options, Session

DATA = Path(__file__).parents[2] / "data"
CUBE = {"entity_cfg": "cube"}
NEAR = {"func": "object_near_target", "params": CUBE | {"target_pose_key": "goal_pose", "tolerance": 0.001}}
HIGH = {"func": "object_above_height", "params": CUBE | {"height": -1}}


@pytest.fixture
def session():
    with contextlib.closing(Session()) as session:
        yield session


def saved(folder, data):
    (folder / "task.json").write_text(json.dumps(data))
    return str(folder / "task.json")


def lines(player):
    return {line.name: line for line in player.table().conditions}


def place(player, uid):
    names = [body.uid for body in scene_bodies(player.task.deployment)]
    return player.frame.bodies[player.episode.env_id, names.index(uid), :3]


def to_ending(player):
    while not player.is_at_ending:
        player.step()


def test_it_lists_declared_tasks_and_refuses_what_it_cannot_show_without_a_simulator(session, tmp_path):
    assert {"RLTask-PushCube-v1", "RLTask-PushCubeProgram-v1"} <= set(session.tasks())
    assert "PushCubeRL" not in session.tasks()
    trajectory = str(DATA / "trajectory_v1.hdf5")
    for source, options, message in [
        ("PushCubeRL", Options(), "written in Python"),
        ("RLTask-PushCube-v1", Options(num_envs=65), "from 1 to 64 environments"),
        ("RLTask-PushCube-v1", Options(num_envs=0), "from 1 to 64 environments"),
        ("RLTask-PushCube-v1", Options(episode=1), "for a trajectory"),
        (str(tmp_path / "none.hdf5"), Options(), "no file"),
        (trajectory, Options(seed=1), "as it was recorded"),
        (trajectory, Options(episode=999), "no episode 999"),
    ]:
        with pytest.raises(rltask.UserError, match=message):
            session.load(source, options)
    assert session.env is None


def test_goals_have_the_shape_of_what_is_measured_and_leave_out_what_must_not_hold():
    def near(tolerance, **params):
        return NEAR | {"params": NEAR["params"] | {"tolerance": tolerance, **params}}

    parts = {
        "ball": {"func": "held_for", "params": {"steps": 2, "condition": near(0.05)}},
        "disc": near(0.1, axes=[0, 2]),
        "again": near(0.05),
        "away": {"func": "not", "params": {"condition": near(0.01)}},
        "box": {"func": "object_in_region", "params": CUBE | {"region": [[0, 0, 0], [1, 2, 3]]}},
    }
    rl_task = {"success": {"all": {"func": "all", "params": {"conditions": parts}}}, "failure": {"high": HIGH}}
    ball, disc, box = find_goals(registry.read_task(deployment(rl_task=rl_task)))
    assert (ball.name, ball.shape, ball.size) == ("success.all.ball", "sphere", (0.1, 0.1, 0.1))
    assert (disc.shape, disc.size[0], disc.rotation[0]) == ("cylinder", 0.2, pytest.approx(0.5**0.5))
    assert (box.size, box.centre) == ((1, 2, 3), (0.5, 1, 1.5))
    goals = find_goals(registry.read_task(deployment(rl_task={"success": {"high": HIGH}})))
    assert [(goal.name, goal.kind) for goal in goals] == [("success.high", "height"), ("targets.goal_pose", "target")]


def test_a_loaded_task_steps_resets_and_shows_what_the_environment_measured(session, tmp_path):
    stages = {"func": "sequence", "params": {"conditions": {"high": HIGH, "near": NEAR}}}
    data = deployment(max_episode_steps=4, rl_task={"success": {"task": stages}})
    player = session.load(saved(tmp_path, data), Options(num_envs=3))
    env = session.env
    assert player.table().status == "Step 0 of 4" and {line.state for line in lines(player).values()} == {"-"}

    player.show(2)
    before = env.state.joint_pos()[2, 0].item()
    player.source.action[0] = 1.0
    paid = []
    for _ in range(2):
        player.step()
        paid.append(env.reward_buf[2].item())
    assert env.state.joint_pos()[2, 0] > before + 0.01
    table, shown = player.table(), lines(player)
    assert table.status == "Step 2 of 4"
    assert [(line.label, line.state, line.valid) for line in shown.values()] == [
        ("success.task", "no", True),
        ("high", "yes", None),
        ("near", "no", None),
    ]
    assert shown["success.task"].values == "stage 1 of 2, next: near"
    assert shown["success.task.near"].metrics == {"distance": env.measurement("success.task.near.distance")[2].item()}
    assert shown["success.task.near"].asked == "(tolerance 0.001)"
    assert [line.name for line in table.rewards] == env.reward_manager.active_terms
    assert (table.total.step, table.total.episode) == pytest.approx((paid[1], sum(paid)))
    assert ("plain", ["success.task", "no, valid", "stage 1 of 2, next: near"]) in table.as_text()

    # The ending keeps its own goal and measurements, though the environment has reset the environment.
    to_ending(player)
    assert (player.table().status, player.table().tone) == ("Ended by time_limit at step 4", "bad")
    goal = player.frame.goals[2, -1, :3]
    assert not np.allclose(goal, env.targets["goal_pose"][2, :3])
    distance = lines(player)["success.task.near"].metrics["distance"]
    assert np.linalg.norm(goal - place(player, "cube")) == pytest.approx(distance, abs=1e-5)
    assert player.source.causes == {"time_limit": 3}
    player.scrub(2)
    assert player.table() == table
    player.scrub(99)
    player.step()
    assert player.table().status == "Step 0 of 4" and player.table().total.episode == 0

    player.step()
    player.reset()
    assert player.table().status == "Step 0 of 4" and env.episode_step.tolist() == [0, 0, 0]

    player.play()
    assert player.tick(100.0) and not player.tick(100.0 + env.step_dt / 2)
    assert player.tick(100.0 + 3.5 * env.step_dt) and player.is_at_ending
    assert not player.tick(100.0 + ENDING_SECONDS) and player.tick(101.0 + ENDING_SECONDS) and player.index == 0

    with pytest.raises(rltask.UserError, match="no environment 3"):
        player.show(3)
    with pytest.raises(rltask.UserError, match="no file"):
        session.load("missing.hdf5")
    assert session.player is player


def test_a_run_acts_by_its_checkpoint_and_the_search_stops_on_each_failure_once(session):
    player = session.load(str(DATA / "half_trained"), Options(overrides=["max_episode_steps=6"], num_envs=2))
    assert (player.source.actor, player.source.inputs) == ("model_50.pt", [])
    found = []
    for _ in range(3):
        assert next_failure(player).result.success is False and player.is_at_ending
        found.append(player.episode)
    assert len(set(found)) == 3 and [episode.number for episode in found[:2]] == [0, 1]
    assert not np.allclose(found[0].frames[0].bodies, found[0].frames[-1].bodies, atol=0.02)


def next_failure(player):
    player.seek_failure()
    while player.is_playing:
        player.tick(0.0)
    return player.episode


def test_the_next_failure_is_never_one_that_was_watched_or_that_a_reset_ended(session, tmp_path):
    data = deployment(max_episode_steps=3, rl_task={"success": {"near": NEAR}})
    player = session.load(saved(tmp_path, data), Options(num_envs=3))
    to_ending(player)
    watched = player.episode
    player.scrub(1)
    second = next_failure(player)
    assert (watched.number, second.number) == (0, 1)

    player.scrub(2)
    player.show(0)
    player.show(1)
    assert (player.episode, player.index) == (second, 2)

    player.reset()
    assert [next_failure(player).number for _ in range(3)] == [1, 0, 2] and player.source.causes == {"time_limit": 6}


def test_a_step_by_hand_takes_the_sliders_even_after_scrubbing_back(session):
    player = session.load("RLTask-PushCube-v1", Options(num_envs=1))
    player.step()
    player.step()
    player.scrub(0)
    player.source.action[0] = 0.5
    player.single_step()
    assert player.index == 3 and session.env.action_manager.action[0, 0] == 0.5


def test_passed_stages_negations_and_a_goal_on_the_last_step_are_explained(session, tmp_path):
    falling = {"func": "object_above_height", "params": CUBE | {"height": 0.38}}
    away = {"func": "not", "params": {"condition": NEAR}}
    late = {"func": "held_for", "params": {"steps": 6, "condition": away}}
    stages = {"func": "sequence", "params": {"conditions": {"falling": falling, "high": HIGH}}}
    data = deployment(max_episode_steps=6, rl_task={"success": {"task": stages, "late": late}})
    data["env"]["events"]["drop"] = {
        "func": "randomize_rigid_object_pose",
        "params": CUBE | {"position_range": [[0, 0, 0.35], [0, 0, 0.35]]},
    }
    to_ending(player := session.load(saved(tmp_path, data), Options(num_envs=1)))
    assert lines(player)["success.task.falling"].state == "passed"
    assert lines(player)["success.late"].asked == "(not object_near_target: steps 6, tolerance 0.001)"
    assert player.table().status == "Ended by time_limit at step 6" and "on the last step" in player.table().note


def test_a_program_shows_its_segment_and_ends_by_its_validators(session, tmp_path):
    program = {"segments": [{"wait": 2}, {"wait": 2}], "validators": {"high": HIGH, "near": NEAR}}
    data = deployment(rl_task=None, task_program=program)
    data["env"] = {"events": data["env"]["events"]}
    source = saved(tmp_path, data)
    player = session.load(source, Options(num_envs=1))
    for _ in range(3):
        player.step()
    assert player.table().status.endswith("in segments[1]")
    to_ending(player)
    assert player.table().status == "Ended by program.rejected at step 4"
    assert [line.state for line in lines(player).values()] == ["yes", "no"]
    assert lines(player)["validators.near"].metrics["distance"] > 0.001


def test_sliders_of_absolute_actions_start_where_the_robot_is(session, tmp_path):
    data = deployment()
    data["env"] = {"events": data["env"]["events"]}
    data["env"]["actions"] = {"arm": {"func": "JointPositionAction", "params": {"scale": -2}}}
    player = session.load(saved(tmp_path, data), Options(num_envs=1))
    assert all(entry.low <= entry.rest <= entry.high for entry in player.source.inputs)
    assert player.source.inputs[1].name == "shoulder_lift_joint"
    for _ in range(5):
        player.step()
    state = session.env.state
    assert torch.allclose(state.joint_pos(), state.declared_joint_pos(), atol=0.02)


def test_a_trajectory_shows_its_recorded_states_even_where_the_replay_drifts(session, tmp_path):
    path = Path(shutil.copy(DATA / "trajectory_v1.hdf5", tmp_path))
    first, other = rltask.Trajectory(path).indices[:2]
    with h5py.File(path, "r+") as file:
        poses = file[f"data/demo_{other}/states/rigid_object/cube/root_pose"]
        poses[2:, 2] = poses[2:, 2] + 0.3
    player, trajectory = session.load(str(path)), rltask.Trajectory(path)
    for number, note in [(first, ""), (other, "The replay drifts from the recording at step 3")]:
        player.show(number)
        recorded = trajectory.episode(number)
        for step in (recorded.result.steps, 0, 3):
            player.scrub(step)
            assert place(player, "cube") == pytest.approx(
                recorded.states["rigid_object/cube/root_pose"][step, :3], abs=1e-3
            )
        assert player.table().note.split(",")[0] == note
        assert lines(player)["failure.fallen"].metrics["height"] == pytest.approx(place(player, "cube")[2])
        to_ending(player)
        assert player.table().status == f"Ended by {recorded.result.cause} at step {recorded.result.steps}"
    player.reset()
    assert (player.episode.number, player.index) == (other, 0)


def test_with_a_gui_the_goals_are_markers_in_the_stage_that_name_no_asset():
    from isaaclab.app.settings_manager import get_settings_manager
    from pxr import Usd, UsdGeom

    with contextlib.ExitStack() as stack:
        stack.callback(get_settings_manager().set, "/isaaclab/has_gui", False)
        get_settings_manager().set("/isaaclab/has_gui", True)
        session = stack.enter_context(contextlib.closing(Session(configure)))
        player, env = session.load("RLTask-PushCube-v1", Options(num_envs=2)), session.env
        prim = env.sim.stage.GetPrimAtPath("/Visuals/goals")
        for _ in range(2):
            drawn = np.array(UsdGeom.PointInstancer(prim).GetPositionsAttr().Get())
            assert drawn == pytest.approx((env.targets["goal_pose"][:, :3] + env.scene.env_origins).cpu().numpy())
            player.step()
            player.reset()
        parts = list(Usd.PrimRange(prim))
        assert [part.GetAttribute("radius").Get() for part in parts if part.IsA(UsdGeom.Cylinder)] == [0.1]
        assert not any(part.HasAuthoredReferences() or part.HasAuthoredPayloads() for part in parts)


@pytest.mark.slow
def test_training_runs_in_another_process_and_only_one_at_a_time(session, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    task = registry.find("RLTask-PushCube-v1", ["num_envs=2", "max_episode_steps=2"])
    (tmp_path / "env.json").write_text(json.dumps(task.deployment.resolved()))
    (tmp_path / "agent.yaml").write_text("deployment: env.json\nmax_iterations: 1\n")

    def ended(training):
        while training.is_running:
            time.sleep(0.1)
        return training.status

    training = session.start_training("agent.yaml")
    with pytest.raises(rltask.UserError, match="still running"):
        session.start_training("RLTask-PushCube-v1")
    assert ended(training).startswith("Training finished"), training.log.read_text()
    assert len(list(tmp_path.glob("runs/*/*/model_0.pt"))) == 1

    # As in a window that was started in the background.
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    stopped = session.start_training("RLTask-PushCube-v1")
    signal.signal(signal.SIGINT, usual)
    session.stop_training()
    assert ended(stopped).startswith("Training stopped")
