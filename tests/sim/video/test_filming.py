"""Filming an evaluation and a replay on real physics."""

from pathlib import Path

import av
import numpy as np
import pytest
from support import deployment

import rltask
from rltask import UserError
from rltask.cli.evaluate import evaluate as eval_command
from rltask.env import gym_ids, registry
from rltask.rollout.evaluation import evaluate
from rltask.runs.selection import Selection, select
from rltask.view.video import captions, film
from rltask.view.video.request import VideoRequest

TRAJECTORY = Path(__file__).parents[2] / "data" / "trajectory_v1.hdf5"
CUBE, GOAL = 9, -1


@pytest.fixture
def clips(monkeypatch):
    """The clips that ``Film.write`` draws."""
    drawn, render = [], film.render
    monkeypatch.setattr(film, "render", lambda clips, *rest: (drawn.extend(clips), render(clips, *rest)))
    return drawn


def pictures(path):
    with av.open(path) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


def shows(picture, color):
    """Whether the place of the verdict has this colour."""
    return (np.abs(picture[15:30, :60].astype(int) - color).max(2) < 30).sum() > 100


def test_the_first_failures_are_filmed_and_the_result_is_the_same(tmp_path, clips):
    # No term of this task reads a link's pose, so only filming does.
    data = deployment(max_episode_steps=6)
    data["env"] |= {"observations": {}, "rewards": {}}
    data["env"]["rewards"]["bend"] = {"func": "joint_distance", "params": {"entity_cfg": "Manipulator", "position": 0}}
    data["rl_task"]["success"]["goal"]["params"]["tolerance"] = 0.7
    task = registry.read_task(data)
    settings = (Selection(task, task.agent()), 12, 3, 5, "cpu", "random")
    maker = film.Film(VideoRequest(tmp_path / "new" / "a: b.mp4", 3, "failure", 320), task)
    filmed = evaluate(*settings, maker.watch_evaluation)
    assert filmed == evaluate(*settings)
    assert [episode.index for episode in filmed.episodes] == list(range(12))

    failures = [episode for episode in filmed.episodes if not episode.accepted]
    assert 3 < len(failures) < 12
    assert maker.write() == [episode.index for episode in failures[:3]]
    for clip, episode in zip(clips, failures[:3], strict=True):
        assert len(clip.poses) == episode.steps + 1
        assert clip.poses[0, CUBE, :3].tolist() == pytest.approx(episode.start["cube"], abs=1e-6)
        assert clip.poses[-1, CUBE, :3].tolist() == episode.end["cube"]
        assert (clip.poses[:, GOAL, :3] == episode.start["targets.goal_pose"]).all()
        assert clip.readings[-1]["success.goal.distance"] == episode.metrics["success.goal.distance"]
        np.testing.assert_allclose(clip.poses[0, :CUBE], clips[0].poses[0, :CUBE], atol=1e-4)
    frames = pictures(tmp_path / "new" / "a: b.mp4")
    assert (len(frames), frames[0].shape) == (3 * (8 + 5 + 25), (180, 320, 3))
    assert shows(frames[-1], captions.RED) and not shows(frames[0], captions.RED)


@pytest.mark.parametrize(("mode", "remark"), [("dynamic", ""), ("kinematic", "as recorded, not measured")])
def test_a_replay_is_filmed_from_its_recorded_start(tmp_path, clips, mode, remark):
    trajectory = rltask.Trajectory(TRAJECTORY)
    maker = film.Film(VideoRequest(tmp_path / "a.gif", width=160), trajectory.task())
    report = rltask.replay(TRAJECTORY, 1, mode, device="cpu", watch=maker.watch_replay).reports[0]
    assert maker.write() == [1]
    (clip,), recorded = clips, trajectory.episode(1)
    assert len(clip.poses) == (report.measured or report.recorded).steps + 1
    assert clip.remark == remark or report.outcome_match is False
    np.testing.assert_allclose(clip.poses[:4, CUBE], recorded.states["rigid_object/cube/root_pose"][:4], atol=1e-3)
    np.testing.assert_allclose(clip.poses[0, GOAL, :3], recorded.targets["goal_pose"][0, :3])
    assert np.ptp(clip.poses[:, CUBE - 1, :3], axis=0).max() > 0.05
    assert len(pictures(tmp_path / "a.gif")) == len(clip.poses) + 7 + 24


def test_the_command_writes_its_table_and_no_video_of_nothing(tmp_path, caplog):
    files = {"csv": tmp_path / "a.csv", "video": tmp_path / "a.mp4"}
    eval_command("RLTask-PushCube-v1", ["max_episode_steps=1"], 2, device="cpu", policy="zero", only="success", **files)
    assert len(files["csv"].read_text().splitlines()) == 3
    assert not files["video"].exists() and "No episode was a success" in caplog.text


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("RLTask-PushCube-v1", {"video": "a.avi"}, r"\.mp4 or \.gif"),
        ("RLTask-PushCube-v1", {"video": "kept.mp4"}, "--force"),
        ("RLTask-PushCube-v1", {"csv": "kept.mp4", "force": True}, r"\.csv"),
        ("RLTask-PushCube-v1", {"only": "failure"}, "Add --video"),
        (gym_ids.BASELINE, {"video": "a.mp4"}, "written in Python"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(tmp_path, task, options, message):
    (tmp_path / "kept.mp4").write_text("kept")
    options = {key: tmp_path / value if key in ("video", "csv") else value for key, value in options.items()}
    with pytest.raises(UserError, match=message):
        eval_command(task, policy="zero", **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]


def test_a_task_written_in_python_shows_where_its_objects_start():
    episodes = evaluate(select(gym_ids.BASELINE), 2, device="cpu", policy="zero").episodes
    starts = np.array([episode.start["cube"] for episode in episodes])
    assert np.abs(starts - (-0.6, -0.4, 0.05)).max() < 0.3 and (starts[0] != starts[1]).any()
