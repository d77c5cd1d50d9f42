"""A run needs nothing outside its folder, and gives no number that is not about what it trained."""

import json
import shutil

import pytest
import torch
from models import boxes, joint, link, shape, task, urdf
from support import command

import rltask
from rltask import UserError
from rltask.export.export import export
from rltask.files import to_yaml
from rltask.runs.run_folder import load_checkpoint
from rltask.runs.selection import select
from rltask.training.train import resume, train

SMALL = {"num_envs": 8, "workers": 1, "device": "cpu", "eval_episodes": 0, "max_iterations": 2}
SHORT = ["agent.num_steps_per_env=8"]
RECURRENT = [f"agent.actor.{key}" for key in ("class_name=RNNModel", "rnn_type=lstm", "rnn_hidden_dim=8")]


def write_task(folder):
    """A slider with a mesh for a link, which has to reach a range beside a mesh object."""
    (folder / "meshes").mkdir(parents=True)
    for name in ("carriage.stl", "block.obj"):
        boxes(((0.04, 0.04, 0.04), (0, 0, 0))).export(folder / "meshes" / name)
    carriage = link("carriage", shapes=shape('<mesh filename="meshes/carriage.stl"/>'))
    slide = joint("slide", "post", "carriage", (1, 0, 0), (-0.2, 0.2), (0, 0, 0.3), slides=True)
    block = {"uid": "block", "shape": {"shape_type": "Mesh", "fpath": "meshes/block.obj"}, "init_pos": [1, 0, 0.02]}
    env = {
        "observations": {"block": {"func": "get_rigid_object_position", "params": {"entity_cfg": "block"}}},
        "events": {"start": {"func": "randomize_robot_qpos", "params": {"qpos_range": [-0.1, 0.1]}}},
        "rewards": {"near": {"func": "joint_distance", "params": {"entity_cfg": "robot", "position": 0.1}}},
    }
    data = task(
        {"fpath": urdf(folder, link("post"), carriage, slide)},
        {"RelativeJointPositionAction": {"scale": 0.05}},
        env,
        rigid_object=[block],
        max_episode_steps=8,
        rl_task={"success": {"there": {"func": "joint_in_range", "params": {"entity_cfg": "robot", "range": [0, 1]}}}},
    )
    (folder / "env.yaml").write_text(to_yaml(data))
    return folder / "env.yaml"


def scores(source, **options):
    episodes = rltask.evaluate(source, 16, num_envs=4, device="cpu", **options).episodes
    return [value for episode in episodes for value in (episode.steps, episode.total_reward)]


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    """A run in another place than it was trained in, after the task's files have been deleted."""
    origin, place = tmp_path_factory.mktemp("origin"), tmp_path_factory.mktemp("elsewhere") / "a run"
    selection = select(write_task(origin / "task"), SHORT)
    run = train(selection, out=origin / "run", **SMALL).run
    fingerprint, before = selection.task.fingerprint, scores(run.path)
    shutil.copytree(run.path, place)
    shutil.rmtree(origin)
    assert select(place).task.fingerprint == fingerprint and scores(place) == before
    assert not [file for file in place.rglob("*") if file.is_file() and str(origin).encode() in file.read_bytes()]
    return place


@pytest.fixture
def run(moved, tmp_path):
    return shutil.copytree(moved, tmp_path / "run")


@pytest.mark.slow
def test_it_resumes_and_its_recording_replays_without_it(run, tmp_path):
    assert resume(run, max_iterations=3, eval_episodes=4).evaluation.train_transitions == 3 * 8 * 8
    rltask.record(run, tmp_path / "episodes.hdf5", 3, device="cpu")
    shutil.rmtree(run)
    assert str(tmp_path).encode() not in (tmp_path / "episodes.hdf5").read_bytes()
    finished = command("replay", tmp_path / "episodes.hdf5", variables={"RLTASK_CACHE": str(tmp_path / "cache")})
    assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize("is_recurrent", [False, True])
def test_exported_files_score_as_the_checkpoint(run, tmp_path, is_recurrent):
    if is_recurrent:
        selection = select(run / "agent.yaml", [*RECURRENT, "agent.actor.rnn_num_layers=1"])
        run = train(selection, out=tmp_path / "recurrent", **SMALL).run.path
    files, expected = export(select(run), tmp_path / "out")["files"], scores(run)
    assert expected != scores(run, policy="zero")
    for kind in ("onnx", "torchscript"):
        assert scores(run, policy=files[kind]) == pytest.approx(expected, abs=1e-4)


def test_a_function_is_a_policy_and_hears_of_each_new_episode(run):
    begun = []

    def forward(observations):
        return torch.ones(len(observations["policy"]), 1)

    result = rltask.evaluate(run, 8, num_envs=4, device="cpu", policy=forward, reset=lambda ids: begun.extend(ids))
    assert (result.policy, result.success_rate) == ("forward", 1.0) and len(begun) >= 4 + 8
    with pytest.raises(UserError, match=r"returned shape \(4, 2\), and the task takes actions of shape \(4, 1\)"):
        scores(run, policy=lambda _: torch.ones(4, 2))


@pytest.mark.parametrize(
    ("pattern", "old", "new"),
    [("deployment.yaml", b"steps: 8", b"steps: 9"), ("*.urdf", b"0.2", b"0.1"), ("*.obj", b"0.02", b"0.03")],
)
def test_an_edited_task_or_asset_is_refused(run, pattern, old, new):
    (file,) = run.rglob(pattern)
    file.write_bytes(file.read_bytes().replace(old, new))
    with pytest.raises(UserError, match="has changed since the training"):
        select(run)


def test_a_checkpoint_with_zeroed_weights_is_refused(run):
    content = bytearray((file := run / "model_1.pt").read_bytes())
    content[20_000:20_064] = bytes(64)
    file.write_bytes(content)
    with pytest.raises(UserError, match="is damaged"):
        scores(run)


@pytest.mark.slow
def test_an_override_is_stated_and_honoured_or_refused(run):
    noise = "env.observations.block.noise={gaussian: 0.5}"
    assert scores(run, overrides=[noise]) != scores(run)
    finished = command("eval", run, noise, "--episodes", 2)
    assert noise in finished.stdout and select(run, [noise]).task.fingerprint in finished.stdout
    for unread in ("agent.seed=3", "agent.algorithm.gamma=0.5", "num_envs=2"):
        with pytest.raises(UserError, match="would have no effect"):
            scores(run, overrides=[unread])


def test_a_short_evaluation_does_not_replace_a_longer_one(run):
    for episodes in (8, 2):
        resume(run, eval_episodes=episodes)
    assert json.loads((run / "evaluation.json").read_text())["episodes"] == 8


def test_init_starts_from_the_weights_on_a_changed_task_if_they_fit(run, tmp_path):
    changes = [*SHORT, "max_episode_steps=5", "agent.algorithm.schedule=fixed", "agent.algorithm.learning_rate=1e-9"]
    new = train(select(run / "deployment.yaml", changes), init=run, out=tmp_path / "new", seed=9, **SMALL).run
    before, after = (load_checkpoint(folder / "model_1.pt") for folder in (run, new.path))
    torch.testing.assert_close(after["actor_state_dict"]["mlp.0.weight"], before["actor_state_dict"]["mlp.0.weight"])
    assert after["infos"]["transitions"] == 2 * before["infos"]["transitions"]
    with pytest.raises(UserError, match="does not fit"):
        train(select(run / "deployment.yaml", ["env.default_observations=[]"]), init=run, out=tmp_path / "no", **SMALL)


@pytest.mark.slow
def test_changed_terms_are_refused_unless_allowed_and_then_stated(run, tmp_path):
    (terms := tmp_path / "own_pay.py").write_text("def pay(env):\n    return env.episode_step * 1.0\n")
    small = ["--num_envs", 8, "--workers", 1, "--max_iterations", 1, "--eval_episodes", 0, "--terms", terms]
    trained = command("train", run / "agent.yaml", "env.rewards.own={func: pay}", "--out", tmp_path / "own", *small)
    assert trained.returncode == 0, trained.stderr
    terms.write_text(terms.read_text().replace("1.0", "2.50"))
    evaluation = ["eval", tmp_path / "own", "--terms", terms, "--episodes", 1, "--json"]
    assert "The code of pay has changed" in command(*evaluation).stderr
    assert json.loads(command(*evaluation, "--allow_changed_terms").stdout)["changed_terms"] == ["pay"]


def test_no_zeroed_block_of_a_trajectory_hangs_or_changes_what_is_read(run, tmp_path):
    def content(path):
        trajectory = rltask.Trajectory(path)
        arrays = [{name: values.tobytes() for name, values in each.arrays.items()} for each in trajectory]
        return trajectory.deployment, trajectory.assets(), [each.result for each in trajectory], arrays

    rltask.record(run, whole := tmp_path / "whole.hdf5", 1, device="cpu")
    expected, original, refused = content(whole), whole.read_bytes(), 0
    for start in range(0, len(original) - 4096, 4096):
        (damaged := tmp_path / f"{start}.hdf5").write_bytes(original[:start] + bytes(4096) + original[start + 4096 :])
        try:
            assert content(damaged) == expected
        except UserError:
            refused += 1
    assert refused >= 3
