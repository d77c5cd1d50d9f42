"""Runs a policy from an ONNX or TorchScript file, with one memory for each environment."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rltask.errors import UserError

type Act = Callable[[Tensor, list[Tensor]], Any]
"""From the observed vector and any images."""
type Reset = Callable[[Tensor], None]


def read_sidecar(path: Path) -> dict[str, Any]:
    """That of ``rltask export``, if it lies beside the file."""
    try:
        sidecar = json.loads(path.with_suffix(".json").read_bytes())
        groups = list(dict.fromkeys(entry["group"] for entry in sidecar["observations"]))
        groups += [entry["name"] for entry in sidecar.get("images", ())]
        return {"groups": groups, "train_transitions": int(sidecar["train_transitions"])}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def load_policy_file(path: Path, num_envs: int, width: int, device: str) -> tuple[Act, Reset]:
    """``width`` is the number of values that the task observes."""
    return _load_onnx(path, num_envs, width) if path.suffix.lower() == ".onnx" else _load_script(path, num_envs, device)


def _load_onnx(path: Path, num_envs: int, width: int) -> tuple[Act, Reset]:
    """The inputs are the observed vector, any images, and then any memory, which the further outputs replace."""
    # onnxruntime reports its use unless told not to.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Its threads would spin while physics needs the cores.
    options.intra_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise UserError(f"{path} cannot be loaded as ONNX: {error}") from None
    first, *others = inputs = session.get_inputs()
    if len(first.shape) != 2 or (isinstance(first.shape[1], int) and first.shape[1] != width):
        raise UserError(f"{path} takes observations of shape {first.shape}, and the task has {width} values.")
    image_inputs = [each for each in others if len(each.shape) == 4]
    others = others[len(image_inputs) :]
    if any(len(each.shape) != 3 for each in others) or len(session.get_outputs()) <= len(others):
        raise UserError(
            f"The further inputs of {path} must be memories of shape (layers, batch, size), each an output too."
        )
    memory = [np.zeros((each.shape[0], num_envs, each.shape[2]), np.float32) for each in others]
    # Isaac Lab's own export takes one environment at a time.
    batches = [slice(index, index + 1) for index in range(num_envs)] if first.shape[0] == 1 else [slice(None)]

    def act(observations: Tensor, images: list[Tensor]) -> np.ndarray:
        wanted, seen = [tuple(each.shape[1:]) for each in image_inputs], [tuple(each.shape[1:]) for each in images]
        if wanted != seen:
            raise UserError(f"{path} takes images of the shapes {wanted}, and the task has {seen}.")
        values, actions = observations.cpu().numpy(), []
        for batch in batches:
            given = [
                values[batch],
                *(image[batch].cpu().numpy() for image in images),
                *(state[:, batch] for state in memory),
            ]
            outputs: Any = session.run(None, {each.name: value for each, value in zip(inputs, given, strict=True)})
            action, *states = outputs
            actions.append(action)
            for state, new in zip(memory, states, strict=False):
                state[:, batch] = new
        return np.concatenate(actions)

    def reset(env_ids: Tensor) -> None:
        for state in memory:
            state[:, env_ids.cpu().numpy()] = 0

    return act, reset


def _load_script(path: Path, num_envs: int, device: str) -> tuple[Act, Reset]:
    """An exported recurrent actor keeps the memory of one robot, so each environment gets a copy of it."""
    try:
        module = torch.jit.load(path, map_location=device)
    except (RuntimeError, ValueError):
        raise UserError(
            f"{path} is not a TorchScript file. To use a checkpoint, name it in place of the run."
        ) from None
    has_memory = hasattr(module, "reset") and any("state" in name for name, _ in module.named_buffers())
    copies = [torch.jit.load(path, map_location=device) for _ in range(num_envs)] if has_memory else [module]

    def act(observations: Tensor, images: list[Tensor]) -> Tensor:
        try:
            if images:
                return module(observations, images)
            return torch.cat([copy(part) for copy, part in zip(copies, observations.chunk(len(copies)), strict=True)])
        except (RuntimeError, torch.jit.Error) as error:
            cause = str(error).strip().splitlines()[-1]
            raise UserError(f"{path} fails on the task's {observations.shape[1]} observed values: {cause}") from None

    def reset(env_ids: Tensor) -> None:
        for env_id in env_ids.tolist() if has_memory else ():
            copies[env_id].reset()

    return act, reset
