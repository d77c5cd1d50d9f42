"""What the file holds after a recording ends well or badly."""

import resource
import time

import h5py
import numpy as np
import psutil
import pytest

from rltask.errors import UserError, WorkerError
from rltask.recording.format import DatasetSlice, EpisodeArrays
from rltask.recording.writer import TrajectoryWriter
from rltask.rollout.scores import EpisodeResult


def begun(path, force=False):
    writer = TrajectoryWriter(path, force)
    writer.begin(
        "Test-v0", {}, [DatasetSlice(f"group_{column}/values", slice(None), column) for column in range(10)], {}
    )
    return writer


def made(first, count):
    return [
        EpisodeArrays(EpisodeResult("success", 99, True), 0, np.zeros(3, "f4"), np.full((100, 10), index, "f4"))
        for index in range(first, first + count)
    ]


def whole_episodes(path):
    with h5py.File(path) as file:
        for index in range(len(file["data"])):
            assert (file[f"data/demo_{index}/group_9/values"][:] == index).all()
        assert file["data"].attrs["total"] == 99 * len(file["data"])
        return len(file["data"])


def writing_process():
    (process,) = (child for child in psutil.Process().children() if "writer_process" in " ".join(child.cmdline()))
    return process


def wait_until_saved(writer, count):
    deadline = time.monotonic() + 120
    while writer.saved < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_an_existing_file_needs_force_and_stays_until_there_is_an_episode(tmp_path):
    path = tmp_path / "old.hdf5"
    path.write_text("precious")
    with pytest.raises(UserError, match="--force"):
        TrajectoryWriter(path, force=False)
    begun(path, force=True).close()
    assert path.read_text() == "precious"
    writer = begun(path, force=True)
    writer.add(made(0, 3))
    writer.close()
    assert whole_episodes(path) == writer.saved == 3
    assert list(tmp_path.iterdir()) == [path]


def test_a_name_is_claimed_at_once_and_given_up_without_an_episode(tmp_path):
    writer = TrajectoryWriter(tmp_path / "new.hdf5", force=False)
    with pytest.raises(UserError, match="exists"):
        TrajectoryWriter(tmp_path / "new.hdf5", force=False)
    writer.close()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["task.yaml", "folder.hdf5", "file/below.hdf5"])
def test_a_destination_that_cannot_be_a_trajectory_is_refused(tmp_path, name):
    (tmp_path / "folder.hdf5").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(UserError):
        TrajectoryWriter(tmp_path / name, force=True)


def test_killing_the_writer_while_it_writes_keeps_what_was_saved(tmp_path):
    writer = begun(tmp_path / "killed.hdf5")
    writer.add(made(0, 20))
    wait_until_saved(writer, 20)
    writer.add(made(20, 5000))
    time.sleep(0.2)
    writing_process().kill()
    with pytest.raises(WorkerError, match=r"20 episode\(s\) were saved"):
        writer.close()
    assert whole_episodes(writer.path) == 20


def test_a_full_disk_keeps_what_was_saved(tmp_path):
    writer = begun(tmp_path / "full.hdf5")
    writer.add(made(0, 5))
    wait_until_saved(writer, 5)
    writing_process().rlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
    writer.add(made(5, 200))
    with pytest.raises(WorkerError, match=r"Cannot write .*too large.*5 episode\(s\) were saved"):
        writer.close()
    assert whole_episodes(writer.path) == 5


def test_memory_does_not_grow_with_the_episodes(tmp_path):
    writer, memory = begun(tmp_path / "long.hdf5"), []
    for first, count in ((0, 500), (500, 1500)):
        for start in range(first, first + count, 50):
            writer.add(made(start, 50))
        wait_until_saved(writer, first + count)
        memory.append(writing_process().memory_info().rss)
    writer.close()
    # The later episodes' numbers alone are 6 MB.
    assert memory[1] - memory[0] < 3e6
