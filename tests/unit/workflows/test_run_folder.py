"""A run folder under kills and rivals."""

import itertools
import os
import signal
import sys

import pytest
import torch

from rltask import UserError, files
from rltask.runs import run_folder
from rltask.runs.run_folder import RunFolder, load_checkpoint
from rltask.runs.selection import select


@pytest.fixture(scope="module")
def selection():
    return select("RLTask-PushCube-v1")


def begin(folder, selection):
    run = RunFolder.create(folder, "unused")
    with run.locked():
        run.write_settings(selection.task, selection.agent, 8, 1, "cpu")


def is_killed(line_number, action):
    """Run an action in a child, which gets SIGKILL at that many lines into the code that writes run folders."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    lines = itertools.count()

    def trace(frame, event, _):
        if event == "line" and next(lines) == line_number:
            signal.raise_signal(signal.SIGKILL)
        return trace if frame.f_code.co_filename in (files.__file__, run_folder.__file__) else None

    try:
        sys.settrace(trace)
        action()
        os._exit(0)
    finally:
        os._exit(1)


def test_after_a_kill_at_any_line_of_the_start_the_folder_is_a_run_or_can_be_used_again(
    tmp_path, selection, monkeypatch
):
    text, whole = files.to_yaml(selection.task.portable), []
    # Only for speed: neither touches the folder.
    monkeypatch.setattr(run_folder, "to_yaml", lambda _: text)
    monkeypatch.setattr(run_folder, "version", lambda _: "1")
    for line in itertools.count():
        folder = tmp_path / str(line)
        if not is_killed(line, lambda folder=folder: begin(folder, selection)):
            break
        try:
            whole.append(RunFolder(folder).info.num_envs == 8)
        except UserError:
            begin(folder, selection)
        assert sorted(path.name for path in folder.iterdir()) == ["agent.yaml", "deployment.yaml", "run.json"]
        assert (folder / "deployment.yaml").read_text() == text
    assert 0 < len(whole) < line and all(whole)


def test_of_two_trainings_that_claim_one_folder_together_the_second_is_refused(tmp_path, selection):
    first, second = (RunFolder.create(tmp_path, "unused") for _ in range(2))
    with pytest.raises(UserError, match="has not begun"):
        select(tmp_path)
    with first.locked():
        with pytest.raises(UserError, match="still writing"), second.locked():
            pass
        first.write_settings(selection.task, selection.agent, 8, 1, "cpu")
    with pytest.raises(UserError, match="not an empty folder"), second.locked():
        second.write_settings(selection.task, selection.agent, 16, 1, "cpu")
    assert first.info.num_envs == 8


def test_two_runs_of_one_second_get_two_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len({RunFolder.create(None, "Task-v0").path for _ in range(3)}) == 3


@pytest.mark.parametrize(
    "content",
    [[1], {"iter": 1, "infos": {}}, *({"actor_state_dict": {}, "iter": i, "infos": s} for i, s in (("1", {}), (1, 2)))],
)
def test_a_file_that_is_no_checkpoint_is_refused(tmp_path, content):
    torch.save(content, tmp_path / "model_1.pt")
    with pytest.raises(UserError, match="not a checkpoint"):
        load_checkpoint(tmp_path / "model_1.pt")
