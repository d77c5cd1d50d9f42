"""Every kind of actor that an agent file can ask for survives both formats."""

import typing

import numpy as np
import onnxruntime
import pytest
import torch
from sim.export.untrained import random_actor

from rltask.declaration.agent import Agent, Network
from rltask.export import models

ROWS, STEPS, LIMIT = 5, 6, 0.7
RECURRENT = {"class_name": "RNNModel", "rnn_hidden_dim": 12, "rnn_num_layers": 2}
ACTORS = {name: {"activation": name} for name in typing.get_args(Network.model_fields["activation"].annotation)} | {
    "lstm": RECURRENT | {"rnn_type": "lstm"},
    "gru": RECURRENT | {"rnn_type": "gru"},
    "no normaliser": {"obs_normalization": False},
    "learned spread": {"distribution_cfg": {"class_name": "HeteroscedasticGaussianDistribution"}},
}


@pytest.mark.parametrize(("kind", "limit"), [*((kind, LIMIT) for kind in ACTORS), ("elu", torch.inf)])
def test_the_files_act_as_the_actor(kind, limit, tmp_path):
    actor = random_actor(Agent(actor={"hidden_dims": [16, 8]} | ACTORS[kind]), {"policy": 7}, 3)
    observations = torch.randn(STEPS, ROWS, 7)
    with torch.no_grad():
        raw = torch.stack([actor({"policy": step}) for step in observations])
    expected = raw.clamp(-limit, limit).numpy()
    assert (raw.abs() > LIMIT).any() and (raw.abs() < LIMIT).any()

    shapes = models.save_onnx(actor, limit, onnx := tmp_path / "policy.onnx")
    session = onnxruntime.InferenceSession(onnx)
    assert {value.name: value.shape for value in session.get_inputs()} == shapes["inputs"]
    memory = {name: np.zeros((2, ROWS, 12), np.float32) for name in shapes["inputs"] if name != "obs"}
    for step, wanted in zip(observations.numpy(), expected, strict=True):
        actions, *states = session.run(None, {"obs": step, **memory})
        memory = dict(zip(memory, states, strict=True))
        assert np.abs(actions - wanted).max() < 1e-5
    assert np.abs(models.run_onnx(onnx, observations[:, 0].numpy()) - expected[:, 0]).max() < 1e-5

    models.save_torchscript(actor, limit, tmp_path / "policy.pt")
    script = torch.jit.load(tmp_path / "policy.pt")
    for row in range(2):
        script.reset()
        actions = torch.cat([script(step[row : row + 1]) for step in observations])
        assert np.abs(actions.numpy() - expected[:, row]).max() < 1e-5
