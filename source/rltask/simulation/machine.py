"""Defaults that suit the machine: device, environments, threads and workers."""

import os
from pathlib import Path

import psutil

from rltask.errors import UserError

CPU_ENVS = 512
GPU_ENVS = 4096
CLONING_ENVS = 128
"""A copy of a demonstration needs few transitions, and more updates of them do more than larger ones."""
ENVS_PER_THREAD = 32
"""With fewer environments, handing work to a thread costs more than it saves."""
ENVS_PER_WORKER = 32
MAX_CPU_WORKERS = 8
WORKER_BYTES = 2 * 2**30


def resolve_device(device: str | None) -> str:
    """``cpu`` or ``cuda:N``. ``auto`` and None take CUDA when it is present."""
    import torch

    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if device in (None, "auto"):
        return "cuda:0" if gpus else "cpu"
    kind, _, index = str(device).partition(":")
    if kind == "cpu" and not index:
        return "cpu"
    if kind != "cuda" or not (index or "0").isdecimal():
        raise UserError(f"'{device}' is not a device. Valid: auto, cpu, cuda, cuda:N.")
    if int(index or 0) >= gpus:
        raise UserError(
            f"The device '{device}' is not available: this machine has {gpus} CUDA device(s). Use cpu or auto."
        )
    return f"cuda:{int(index or 0)}"


def default_num_envs(device: str) -> int:
    return CPU_ENVS if device == "cpu" else GPU_ENVS


def machine_cores() -> int:
    """The cores that this process may use, within a container's quota."""
    cores = len(psutil.Process().cpu_affinity() or [0])
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.is_file() else ("max", "1")
    return cores if quota == "max" else max(1, min(cores, int(quota) // int(period)))


def own_cores() -> int:
    """What OMP_NUM_THREADS says, or else this process's share of the cores when torchrun has started several."""
    if (wanted := os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()).isdecimal() and int(wanted):
        return int(wanted)
    return max(1, machine_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


def max_processes() -> int:
    """How many simulations fit the cores and the memory."""
    return max(1, min(machine_cores(), psutil.virtual_memory().total // WORKER_BYTES))


def default_physx_threads(envs: int) -> int:
    """0 runs PhysX on the calling thread."""
    threads = min(own_cores(), envs // ENVS_PER_THREAD, 16)
    return threads if threads > 1 else 0


def default_workers(device: str, envs: int | None) -> int:
    """One per GPU, or on a CPU one per core, since PhysX gains more from processes than from threads."""
    if device == "cpu":
        most = min(max_processes(), MAX_CPU_WORKERS)
    else:
        import torch

        most = torch.cuda.device_count()
    if envs is None and device != "cpu":
        return most
    envs = envs or CPU_ENVS
    most = min(most, envs // ENVS_PER_WORKER)
    return next((workers for workers in range(most, 1, -1) if envs % workers == 0), 1)
