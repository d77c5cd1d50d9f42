"""Where a training runs: its device, and how many workers share how many environments."""

import os
from typing import NamedTuple

import torch

from rltask.errors import UserError
from rltask.runs.run_folder import RunInfo
from rltask.simulation import machine


class Placement(NamedTuple):
    device: str
    """The first worker's."""
    envs: int
    """Over all workers."""
    workers: int


def is_under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ or int(os.environ.get("WORLD_SIZE", "1")) > 1


def is_first_worker() -> bool:
    return not is_under_torchrun() or os.environ["RANK"] == "0"


def place(named_device: str | None, envs: int | None, workers: int | None) -> Placement:
    """What is None gets the default that fits the machine."""
    device = machine.resolve_device(named_device)
    if is_under_torchrun():
        if workers not in (None, world := int(os.environ["WORLD_SIZE"])):
            raise UserError(f"torchrun started {world} workers, not {workers}. Leave out --workers.")
        workers = world
    elif workers is None:
        workers = 1 if str(named_device).startswith("cuda:") else machine.default_workers(device, envs)
    elif device != "cpu" and workers > 1:
        machine.resolve_device(f"cuda:{workers - 1}")
    if workers > 1 and device not in ("cpu", "cuda:0"):
        raise UserError(
            f"{workers} workers take one GPU each, from cuda:0 on, so they cannot use {device} alone. "
            "Choose their GPUs with CUDA_VISIBLE_DEVICES."
        )
    if envs is None:
        # A GPU is filled by its own environments, while CPU workers share one batch.
        envs = machine.GPU_ENVS * workers if device != "cpu" else max(1, machine.CPU_ENVS // workers) * workers
    if envs % workers:
        raise UserError(
            f"{envs} environments cannot be shared equally by {workers} workers. Change --num_envs or --workers."
        )
    return Placement(device, envs, workers)


def place_again(info: RunInfo, named_device: str | None, workers: int | None) -> Placement:
    """As the run began, as far as this machine and the arguments allow."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if (named_device is None and info.device in ("cpu", *gpus)) or named_device == info.device == "cpu":
        room = machine.machine_cores() if info.device == "cpu" else len(gpus)
        if workers is None and not is_under_torchrun() and info.workers <= room:
            workers = info.workers
        named_device = info.device if info.device == "cpu" or workers == 1 else "cuda"
    return place(named_device, info.num_envs, workers)
