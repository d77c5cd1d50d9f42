"""Speeds up PPO's update without changing what it computes."""

import ctypes
from typing import Any

import torch

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
MEBIBYTE = 2**20


def keep_freed_memory() -> None:
    """glibc hands each minibatch's temporaries back to the kernel, and the next one faults them in again."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, 32 * MEBIBYTE)
    mallopt(M_TRIM_THRESHOLD, 256 * MEBIBYTE)


def tune_algorithm(algorithm: Any) -> None:
    for module in (*algorithm.actor.modules(), *algorithm.critic.modules()):
        # In place, the gradient follows from the output, with no second exponential.
        if isinstance(module, torch.nn.ELU | torch.nn.SELU | torch.nn.ReLU):
            module.inplace = True
    if isinstance(algorithm.optimizer, torch.optim.Adam):
        for group in algorithm.optimizer.param_groups:
            group["fused"] = True
