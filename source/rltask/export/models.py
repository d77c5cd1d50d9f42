"""Saves an actor as ONNX and TorchScript, through rsl_rl's export modules, and runs the saved files."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx.reference import ReferenceEvaluator
from torch import Tensor, nn

from rltask.rollout.pixels import image_groups
from rltask.rollout.policy_files import load_policy_file

OPSET = 18
BATCH = "batch"


class _ClippedScript(nn.Module):
    """Keeps a recurrent actor's memory inside, for one robot, until ``reset``."""

    def __init__(self, actor: Any, limit: float) -> None:
        super().__init__()
        self.actor, self.limit = actor.as_jit(), limit

    def forward(self, obs: Tensor) -> Tensor:
        return self.actor(obs).clamp(-self.limit, self.limit)

    @torch.jit.export
    def reset(self) -> None:
        self.actor.reset()


class _ClippedPixelScript(nn.Module):
    def __init__(self, actor: Any, limit: float) -> None:
        super().__init__()
        self.actor, self.limit = actor.as_jit(), limit

    def forward(self, obs: Tensor, images: list[Tensor]) -> Tensor:
        return self.actor(obs, images).clamp(-self.limit, self.limit)


class _ClippedOnnx(nn.Module):
    """Takes any images as bytes, and takes and returns a recurrent actor's memory."""

    def __init__(self, actor: Any, limit: float) -> None:
        super().__init__()
        self.actor, self.limit = actor.as_onnx(verbose=False), limit

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        actions, *memory = self.actor(*inputs) if getattr(self.actor, "is_recurrent", False) else [self.actor(*inputs)]
        return actions.clamp(-self.limit, self.limit), *(state for state in memory if state is not None)


def save_torchscript(actor: Any, limit: float, path: Path) -> None:
    # With gradients on, the memory would hold on to the graph of every earlier step.
    module = (_ClippedPixelScript if image_groups(actor) else _ClippedScript)(actor, limit).eval().requires_grad_(False)
    path.write_bytes(torch.jit.script(module).save_to_buffer())


def save_onnx(actor: Any, limit: float, path: Path) -> dict[str, dict[str, list[int | str]]]:
    """Returns the shapes of the file's inputs and outputs."""
    module = _ClippedOnnx(actor, limit).eval()
    example, inputs, outputs = module.actor.get_dummy_inputs(), module.actor.input_names, module.actor.output_names
    images = image_groups(actor)
    example = tuple(tensor.byte() if name in images else tensor for name, tensor in zip(inputs, example, strict=True))
    tensors = dict(zip([*inputs, *outputs], [*example, *module(*example)], strict=True))
    shapes = {name: [*tensor.shape[:-2], BATCH, tensor.shape[-1]] for name, tensor in tensors.items()}
    shapes |= {name: [BATCH, *tensors[name].shape[1:]] for name in images}
    # The tracing exporter, since the newer one takes seconds to load.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            example,
            path,
            dynamo=False,
            opset_version=OPSET,
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {shape.index(BATCH): BATCH} for name, shape in shapes.items()},
        )
    return {"inputs": {name: shapes[name] for name in inputs}, "outputs": {name: shapes[name] for name in outputs}}


def run_torchscript(path: Path, observations: np.ndarray, images: Sequence[np.ndarray] = ()) -> np.ndarray:
    """The actions for consecutive steps of one episode."""
    module = torch.jit.load(path)
    if images:
        return module(torch.from_numpy(observations), list(map(torch.from_numpy, images))).numpy()
    return torch.cat([module(step[None]) for step in torch.from_numpy(observations)]).numpy()


def run_onnx(path: Path, observations: np.ndarray, images: Sequence[np.ndarray] = ()) -> np.ndarray:
    """The actions for consecutive steps of one episode."""
    if images:
        act, _ = load_policy_file(path, len(observations), observations.shape[1], "cpu")
        return act(torch.from_numpy(observations), list(map(torch.from_numpy, images)))
    model = onnx.load(path)
    evaluator: Any = ReferenceEvaluator(model)
    shapes = [[size.dim_value or 1 for size in value.type.tensor_type.shape.dim] for value in model.graph.input]
    memory, actions = [np.zeros(shape, np.float32) for shape in shapes[1:]], []
    for step in observations:
        inputs = dict(zip(evaluator.input_names, [step[None], *memory], strict=True))
        # Its activations also compute the branch that they then discard.
        with np.errstate(over="ignore"):
            action, *memory = evaluator.run(None, inputs)
        actions.append(action)
    return np.concatenate(actions)
