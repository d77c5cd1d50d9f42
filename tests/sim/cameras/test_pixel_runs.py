"""A policy that sees images, from its training to a dataset."""

import json
import os
import subprocess

import av
import numpy as np
import onnxruntime
import pyarrow.parquet as pq
import pytest
import torch
from PIL import Image

import rltask
from rltask.authoring.trial import run_trial
from rltask.errors import UserError
from rltask.export.dataset import export_dataset
from rltask.export.export import export
from rltask.recording.frames import add_frames
from rltask.runs.run_folder import load_checkpoint
from rltask.runs.selection import select
from rltask.training import train as training
from rltask.view.session import Options, Session
from rltask.view.video.film import Film
from rltask.view.video.request import VideoRequest

TASK = "RLTask-LiftCamera-v1"
SMALL = {"num_envs": 2, "workers": 1, "device": "cpu", "eval_episodes": 0}
SHORT = ["max_episode_steps=20", "agent.num_steps_per_env=8"]
LOOKS = [
    "env.events.light={func: randomize_light}",
    "env.events.paint={func: randomize_color, params: {uid: cube}}",
    "env.events.late={func: randomize_action_delay, params: {steps_range: [1, 2]}}",
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Its teacher has two updates of 2 x 32 transitions, and it has two of 2 x 8."""
    stock, folder = training.train, tmp_path_factory.mktemp("pixels") / "run"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "train", lambda *given, **keys: stock(*given, **keys, max_iterations=2))
        stock(select(TASK, [*SHORT, *LOOKS, "agent.cloning.gradient_steps=3"]), out=folder, max_iterations=2, **SMALL)
    return folder


@pytest.fixture(scope="module")
def recorded(run):
    rltask.record(run, file := run.parent / "episodes.hdf5", 3, device="cpu")
    return file


def test_the_policy_sees_its_joints_and_the_image_and_the_teachers_transitions_count(run):
    student, teacher = select(run), select(run / "teacher")
    assert student.agent.obs_groups["actor"] == ["policy", "wrist_color"]
    assert [name for name, terms in student.task.deployment.env.entries.items() if not terms] == ["robot/qpos"]
    assert {
        term.group for term in student.task.deployment.env.observations.values() if term.func != "camera_image"
    } == {"critic"}
    assert not teacher.task.deployment.sensor and list(teacher.task.deployment.env.events) == ["cube", "late"]
    assert load_checkpoint(student.checkpoint)["infos"]["transitions"] == 128 + 32


@pytest.mark.slow
def test_a_teacher_is_reused_and_one_that_observes_otherwise_is_refused(run, tmp_path):
    training.train(
        select(TASK, [*SHORT, "agent.cloning.gradient_steps=1"]),
        out=tmp_path / "again",
        max_iterations=1,
        teacher=run,
        **SMALL,
    )
    assert not (tmp_path / "again" / "teacher").exists()
    training.resume(tmp_path / "again", max_iterations=2, eval_episodes=0)
    assert load_checkpoint(select(tmp_path / "again").checkpoint)["infos"]["transitions"] == 128 + 32
    other = select(
        TASK, ["env.observations.mass={func: get_rigid_object_mass, group: critic, params: {entity_cfg: cube}}"]
    )
    with pytest.raises(UserError, match="does not observe what the critic"):
        training.train(other, out=tmp_path / "other", teacher=run, **SMALL)


def test_plain_ppo_moves_the_encoder(tmp_path):
    plain = select(TASK, [*SHORT, "agent.cloning.updates=0", "agent.save_interval=1"])
    assert plain.agent.algorithm.schedule == "adaptive"
    training.train(plain, out=tmp_path, max_iterations=2, **SMALL)
    first, last = (load_checkpoint(tmp_path / f"model_{each}.pt")["actor_state_dict"] for each in (0, 1))
    assert not first["cnns.wrist_color.1.weight"].equal(last["cnns.wrist_color.1.weight"])
    assert not (tmp_path / "teacher").exists()


def test_the_exported_files_give_the_recorded_actions_from_the_recorded_frames(run, recorded, tmp_path):
    sidecar = export(select(run), tmp_path)["sidecar"]
    assert sidecar["images"][0]["shape"] == [3, 48, 48] and sidecar["cameras"]["wrist"]["link"] == "panda_link7"
    np.testing.assert_allclose(sidecar["cameras"]["wrist"]["intrinsics"][0], [24 / np.tan(np.radians(40)), 0, 23.5])
    trajectory, session = rltask.Trajectory(recorded), onnxruntime.InferenceSession(tmp_path / "policy.onnx")
    for episode in trajectory:
        frames = np.array(list(trajectory.frames(episode.index, "wrist"))).transpose(0, 3, 1, 2)
        (actions,) = session.run(None, {"obs": episode.observations["robot/qpos"], "wrist_color": frames})
        (blind,) = session.run(None, {"obs": episode.observations["robot/qpos"], "wrist_color": 0 * frames})
        assert np.abs(actions - episode.actions).max() < 2e-3 < np.abs(blind - episode.actions).max() / 5
    returns = [
        rltask.evaluate(run, 1, device="cpu", policy=each).episodes[0].end
        for each in (None, tmp_path / "policy.onnx", tmp_path / "policy.pt")
    ]
    np.testing.assert_allclose([each["cube"] for each in returns], [returns[0]["cube"]] * 3, atol=1e-3)
    assert rltask.replay(recorded).summary()["max_state_error"] == 0


@pytest.mark.slow
def test_frames_are_added_later_from_a_camera_that_the_task_never_had(tmp_path):
    rltask.record(
        "RLTask-Lift-v1",
        bare := tmp_path / "bare.hdf5",
        1,
        overrides=["max_episode_steps=20"],
        policy="random",
        device="cpu",
    )
    with pytest.raises(UserError, match="has no camera"):
        add_frames(bare, tmp_path / "seen.hdf5")
    pose = "{eye: [1.5, 0, 2], target: [1.5, 0, 0], up: [1, 0, 0]}"
    above = f"sensor=[{{uid: top, width: 21, enable_depth: true, extrinsics: {pose}}}]"
    add_frames(bare, seen := tmp_path / "seen.hdf5", [above], device="cpu")
    depths = np.array(list(rltask.Trajectory(seen).frames(0, "top", "depth")))
    assert depths.shape == (20, 64, 21)
    np.testing.assert_allclose(depths[:, 32, 10], 2, atol=1e-4)
    assert rltask.replay(seen).summary()["outcome_matches"] == 1
    assert "observation.images.top" in export_dataset(seen, tmp_path / "dataset")["features"]


def test_a_further_camera_joins_those_that_were_recorded(recorded, tmp_path):
    front = "sensor=[{uid: front, extrinsics: {eye: [1, 0, 0.6], target: [0.4, 0, 0]}}]"
    assert add_frames(recorded, tmp_path / "both.hdf5", [front], device="cpu")["cameras"] == ["front", "wrist"]


@pytest.mark.parametrize(
    ("override", "message"),
    [("agent.actor.class_name=MLPModel", "need a CNNModel"), ("sensor.0.width=15", "16 pixels a side")],
)
def test_networks_that_cannot_take_the_images_are_refused_before_any_training(tmp_path, override, message):
    with pytest.raises(UserError, match=message):
        training.train(select(TASK, [override]), out=tmp_path / "run", **SMALL)
    assert not (tmp_path / "run").exists()


def test_the_dataset_holds_each_step_with_its_frame(recorded, tmp_path):
    export_dataset(recorded, out := tmp_path / "my: dataset")
    trajectory, table = rltask.Trajectory(recorded), pq.read_table(out / "data").to_pydict()
    np.testing.assert_array_equal(table["action"], np.concatenate([each.actions for each in trajectory]))
    np.testing.assert_array_equal(
        table["observation.state"], np.concatenate([each.arrays["obs"] for each in trajectory])
    )
    info, statistics = (json.loads((out / "meta" / f"{name}.json").read_text()) for name in ("info", "stats"))
    assert info["fps"] == 25 and info["features"]["action"]["names"] == ["arm x", "arm y", "arm z", "gripper"]
    np.testing.assert_allclose(statistics["action"]["std"], np.std(table["action"], axis=0), atol=1e-5)
    with next(out.glob("videos/*/*/*.mp4")).open("rb") as file, av.open(file) as video:
        decoded = np.array([frame.to_ndarray(format="rgb24") for frame in video.decode()])
    frames = np.array([frame for index in trajectory.indices for frame in trajectory.frames(index, "wrist")])
    assert np.abs(decoded.astype(float) - frames).mean() < 4
    with pytest.raises(UserError, match="nothing is overwritten"):
        export_dataset(recorded, out)


LOAD = """
import sys, json
from lerobot.datasets.lerobot_dataset import LeRobotDataset
dataset = LeRobotDataset("local/lift", root=sys.argv[1], video_backend="pyav")
item = dataset[len(dataset) - 1]
values = [item[key].tolist() for key in ("action", "observation.images.wrist")]
print(json.dumps([dataset.num_episodes, item["task"], *values]))
"""


@pytest.mark.skipif("LEROBOT_PYTHON" not in os.environ, reason="LEROBOT_PYTHON names a Python that has lerobot")
def test_lerobot_loads_the_dataset(recorded, tmp_path):
    export_dataset(recorded, tmp_path)
    command = [os.environ["LEROBOT_PYTHON"], "-c", LOAD, tmp_path]
    loaded = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    assert loaded.returncode == 0, loaded.stderr
    (episodes, task, action, image), trajectory = json.loads(loaded.stdout), rltask.Trajectory(recorded)
    assert (episodes, task) == (3, "Pick up the cube and hold it in the air.")
    np.testing.assert_allclose(action, trajectory.episode(2).actions[-1])
    assert np.abs(255 * np.transpose(image, (1, 2, 0)) - list(trajectory.frames(2, "wrist"))[-1]).mean() < 4


def test_the_trial_names_a_camera_that_sees_nothing_and_saves_its_picture(tmp_path):
    away = select(TASK, ["sensor.0.extrinsics={eye: [1, 0, 0.2], target: [2, 0, 0.2]}", "max_episode_steps=3"])
    warnings = " ".join(run_trial(away, envs=2, device="cpu", images=tmp_path)["warnings"])
    assert "The camera 'wrist' sees none" in warnings and "No camera sees 'cube' at the start of 100%" in warnings
    assert Image.open(tmp_path / "wrist.png").size == (96, 48)


def test_the_viewer_keeps_each_cameras_picture_and_pose(recorded):
    session = Session()
    player = session.load(str(recorded), Options(episode=1))
    player.scrub(5)
    frame = list(rltask.Trajectory(recorded).frames(1, "wrist"))[5]
    assert np.abs(player.frame.pictures["wrist"][0].astype(float) - frame).mean() < 0.5
    assert player.frame.camera_poses["wrist"][0, 2, 2] < -0.8, "it looks down"
    session.close()


@pytest.mark.parametrize("camera", ["wrist", "0.5,0.3,0.15:0.5,0,0.02"])
def test_a_film_is_taken_from_a_camera_or_a_viewpoint(tmp_path, camera):
    centred = select(TASK, ["max_episode_steps=2", "env.events.cube.params.position_range=[[0, 0, 0], [0, 0, 0]]"])
    film = Film(VideoRequest(tmp_path / "film.mp4", width=320, camera=camera), centred.task)
    rltask.evaluate(centred, 1, device="cpu", policy="zero", watch=film.watch_evaluation)
    film.write()
    with av.open(tmp_path / "film.mp4") as video:
        picture = torch.from_numpy(next(video.decode()).to_ndarray(format="rgb24")).float()
    row, column = (picture[..., 0] > picture[..., 2] + 60).nonzero().float().mean(0)
    assert abs(column - 160) < 3 and abs(row - (71 if camera == "wrist" else 90)) < 6
