"""A trained run's files match its recorded actions, and mistakes are refused."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from support import page
from typer.testing import CliRunner

import rltask
from rltask.cli.app import app
from rltask.export import models
from rltask.export.export import export
from rltask.runs.run_folder import load_checkpoint, save_checkpoint
from rltask.runs.selection import select

TRAINED = Path(__file__).parents[2] / "data" / "half_trained"


def run(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)], catch_exceptions=False).stdout


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copy = shutil.copytree(TRAINED, tmp_path_factory.mktemp("export") / "mon entraînement")
    assert re.search(r"obs\[11:14\] +cube\n.*actions\[0:6\] +arm\n", run(copy), re.S)
    return copy / "export"


def test_both_files_give_the_recorded_actions_for_the_recorded_observations(folder, tmp_path):
    rltask.record(TRAINED, tmp_path / "push.hdf5", episodes=4)
    episodes = list(rltask.Trajectory(tmp_path / "push.hdf5"))
    observations, actions = (np.concatenate([e.arrays[key] for e in episodes]) for key in ("obs", "actions"))
    assert len(actions) > 50 and (np.abs(actions) == 1).any() and (np.abs(actions) < 1).any()
    (onnx,) = onnxruntime.InferenceSession(folder / "policy.onnx").run(["actions"], {"obs": observations})
    script = torch.jit.load(folder / "policy.pt")(torch.from_numpy(observations)).numpy()
    assert np.abs(onnx - actions).max() < 1e-5 and np.abs(script - actions).max() < 1e-5


def test_the_sidecar_has_an_example_and_only_documented_keys(folder):
    sidecar = json.loads((folder / "policy.json").read_text())
    example = {key: np.array(values, np.float32) for key, values in sidecar["example"].items()}
    (actions,) = onnxruntime.InferenceSession(folder / "policy.onnx").run(None, {"obs": example["obs"]})
    assert actions.shape == (3, 6) and np.abs(actions - example["actions"]).max() < 1e-5
    assert (sidecar["control_rate_hz"], sidecar["conventions"]["quaternion_order"]) == (25, "xyzw")
    blocks = [sidecar, sidecar["robot"], sidecar["robot"]["joints"][0], *sidecar["observations"], *sidecar["actions"]]
    assert [key for block in blocks for key in block if f"`{key}`" not in page("export.md")] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["{run}"], "policy.onnx exists"),
        (["RLTask-PushCube-v1"], "is a task"),
        (["{run}", "--out", "{run}/mine.onnx"], "takes a folder"),
        (["{run}", "--out", "{run}/agent.yaml/below"], "not a folder that you may write to"),
        (["{run}/export/policy.pt"], "not a run folder"),
    ],
)
def test_mistakes(folder, arguments, words):
    before = contents(folder)
    with pytest.raises(rltask.UserError, match=words):
        run(*(argument.format(run=folder.parent) for argument in arguments))
    assert contents(folder) == before


def test_a_checkpoint_whose_weights_are_not_finite_is_refused(folder):
    checkpoint = load_checkpoint(TRAINED / "model_50.pt")
    checkpoint["actor_state_dict"]["mlp.0.bias"][0] = torch.nan
    save_checkpoint(broken := folder.parent / "model_1.pt", checkpoint)
    with pytest.raises(rltask.UserError, match=r"model_1\.pt are not finite"):
        export(select(broken), force=True)


def test_a_model_that_differs_from_the_policy_replaces_nothing(folder, monkeypatch):
    save = models.save_onnx
    monkeypatch.setattr(models, "save_onnx", lambda actor, _, path: save(actor, 0.5, path))
    before = contents(folder)
    with pytest.raises(RuntimeError, match="onnx model differs"):
        run(folder.parent, "--force")
    assert contents(folder) == before
