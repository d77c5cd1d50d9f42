"""Reading the kept trajectory, and refusing damaged or hostile copies of it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import rltask
from rltask import Trajectory, UserError

KEPT = Path(__file__).parents[2] / "data" / "trajectory_v1.hdf5"
CUBE = "rigid_object/cube/root_pose"


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copy(KEPT, tmp_path / "copy.hdf5"))


def read_all(path):
    trajectory = Trajectory(path)
    for episode in trajectory:
        trajectory.require_goals(episode, trajectory.task().deployment)


def edit_deployment(path, edit):
    with h5py.File(path, "a") as file:
        data = json.loads(file.attrs["deployment"])
        edit(data)
        file.attrs["deployment"] = json.dumps(data)


def test_the_kept_trajectory_opens():
    trajectory = Trajectory(KEPT)
    assert trajectory.task().id == "RLTask-PushCube-v1"
    assert {episode.result.cause for episode in trajectory} == {"success", "time_limit"}
    for episode in trajectory:
        assert episode.actions.shape == (episode.result.steps, 6)
        assert episode.states[CUBE].shape == (episode.result.steps + 1, 7)
        assert "physics/rigid_object/cube/mass" in episode.arrays


def test_importing_the_package_or_reading_a_file_needs_no_torch():
    code = f"import sys, rltask; list(rltask.Trajectory({str(KEPT)!r})); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    with pytest.raises(AttributeError):
        rltask.Recorders  # noqa: B018


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("rltask_format_version", 2, "newer than this rltask"),
        ("format_version", 2, "newer than this rltask"),
        ("format_version", 0, "damaged"),
        ("rltask_format_version", None, "not recorded by rltask"),
        ("quaternion_order", "wxyz", "wxyz"),
        ("deployment", "{", "damaged"),
        ("deployment", "[]", "not a mapping"),
        ("deployment", "[" * 100_000, "damaged"),
        ("deployment", np.zeros(3), "not one str"),
        ("user_terms", '{"a": 1}', "not a list of names"),
        ("user_terms", '["my_goal", "object_near_target"]', "not loaded: my_goal, object_near_target.*--terms"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_header_is_refused(copy, name, value, message):
    with h5py.File(copy, "a") as file:
        del file.attrs[name]
        if value is not None:
            file.attrs[name] = value
    with pytest.raises(UserError, match=message):
        read_all(copy)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("task_initial_state", None, "has no task_initial_state"),
        ("task_initial_state/goal_pose", None, "no task_initial_state for the target 'goal_pose'"),
        ("task_initial_state/goal_pose", np.zeros((1, 3)), "not 7 finite numbers"),
        ("task_initial_state/goal_pose", np.full((1, 7), np.nan), "not 7 finite numbers"),
        ("actions", None, "'actions' is missing"),
        ("actions", np.full((3, 6), np.inf), "finite"),
        ("actions", "text", "does not hold numbers"),
        (f"initial_state/{CUBE}", None, "initial_state/rigid_object/cube/root_pose"),
        (f"states/{CUBE}", np.zeros((2, 7)), "a line for each"),
    ],
)
def test_a_bad_episode_is_refused(copy, path, value, message):
    with h5py.File(copy, "a") as file:
        del file["data/demo_1"][path]
        if value is not None:
            file["data/demo_1"][path] = value
    with pytest.raises(UserError, match=f"(?i)episode 1.*{message}"):
        read_all(copy)


@pytest.mark.parametrize(
    ("keep", "message"), [(0, "is empty"), (0.001, "damaged"), (0.5, "damaged"), (0.99, "damaged")]
)
def test_a_cut_file_is_refused(copy, keep, message):
    content = copy.read_bytes()
    copy.write_bytes(content[: int(len(content) * keep)])
    with pytest.raises(UserError, match=message):
        read_all(copy)


@pytest.mark.slow
def test_overwritten_bytes_give_a_message_or_go_unnoticed(copy):
    content, refused = copy.read_bytes(), 0
    for start in range(0, len(content) - 64, len(content) // 60):
        copy.write_bytes(content[:start] + b"\xff" * 64 + content[start + 64 :])
        try:
            list(Trajectory(copy))
        except UserError:
            refused += 1
    assert refused


def test_a_missing_file_or_episode_is_named(copy):
    with pytest.raises(UserError, match="There is no file"):
        Trajectory(copy.with_name("other.hdf5"))
    with pytest.raises(UserError, match=r"no episode 9\. It has 2, numbered from 0 to 1"):
        Trajectory(copy).episode(9)


def external_link(group, other):
    group["extra"] = h5py.ExternalLink(str(other), "/data/demo_0/actions")


def soft_link(group, other):
    group.file["door"] = h5py.ExternalLink(str(other), "/data")
    group["extra"] = h5py.SoftLink("/door/demo_0/actions")


def virtual_dataset(group, other):
    layout = h5py.VirtualLayout((1, 7), "f4")
    layout[:] = h5py.VirtualSource(str(other), f"data/demo_0/initial_state/{CUBE}", (1, 7))
    group.create_virtual_dataset("extra", layout)


def external_storage(group, other):
    group.create_dataset("extra", (16,), "u1", external=[(str(other), 0, 16)])


def huge_dataset(group, _):
    group.create_dataset("extra", (2**20, 2**20), "f4", chunks=(64, 64))


def huge_chunk(group, _):
    group.create_dataset("extra", (1,), "f4", maxshape=(None,), chunks=(2**29,), compression="gzip")


def other_filter(group, _):
    group.create_dataset("extra", data=np.zeros(9), compression="lzf")


def opaque_bytes(group, _):
    group["extra"] = np.void(b"a pickle would go here")


def loop(group, _):
    group["states/loop"] = group


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (external_link, "is a link"),
        (soft_link, "is a link"),
        (virtual_dataset, "from another file"),
        (external_storage, "from another file"),
        (huge_dataset, "over the limit"),
        (huge_chunk, "over the limit"),
        (other_filter, "other than gzip"),
        (opaque_bytes, "does not hold numbers"),
        (loop, "contain themselves"),
    ],
)
def test_a_file_cannot_reach_beyond_itself(copy, add, message):
    with h5py.File(copy, "a") as file:
        add(file["data/demo_0"], KEPT)
    with pytest.raises(UserError, match=message):
        read_all(copy)


def test_a_deployment_cannot_name_a_component(copy):
    edit_deployment(copy, lambda data: data.update(environment={"component": str(KEPT)}))
    with pytest.raises(UserError, match="names a component"):
        Trajectory(copy).task()


def test_a_deployment_cannot_name_code(copy):
    edit_deployment(copy, lambda data: data["env"]["rewards"]["time"].update(func="os.system"))
    with pytest.raises(UserError, match=r"there is no reward 'os\.system'"):
        Trajectory(copy).task()


def test_asset_files_come_only_from_the_users_own_task(copy, tmp_path):
    def with_mesh(folder):
        def edit(data):
            folder.mkdir()
            (folder / "part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
            data["id"] = "WithMesh-v0"
            data["rigid_object"][0]["shape"] = {"shape_type": "Mesh", "fpath": str(folder / "part.obj")}

        return edit

    edit_deployment(copy, with_mesh(tmp_path / "theirs"))
    with pytest.raises(UserError, match=r"part\.obj.*--task"):
        Trajectory(copy).task()
    with pytest.raises(UserError, match="another task"):
        Trajectory(copy).task("RLTask-PushCube-v1")
    own = Trajectory(KEPT).deployment
    with_mesh(tmp_path / "mine")(own)
    (tmp_path / "env.json").write_text(json.dumps(own))
    task = Trajectory(copy).task(tmp_path / "env.json")
    assert task.deployment.rigid_object[0].shape.fpath == str(tmp_path / "mine" / "part.obj")
