"""The run-time choices that ``gym.make`` takes: environments, device and seed."""

import copy
import logging
from typing import Any

import torch
from isaaclab.sim import SimulationContext
from pydantic import TypeAdapter, ValidationError

from rltask.declaration.deployment import MAX_ENVS, EnvCount
from rltask.env import registry
from rltask.errors import UserError
from rltask.simulation import machine
from rltask.simulation.workarounds import allow_running_without_cuda

logger = logging.getLogger(__name__)

REGISTRY_KEYWORDS = (
    "env_cfg_entry_point",
    "default_agent",
    *(f"{each}_cfg_entry_point" for each in ("rsl_rl", "skrl", "sb3")),
)


def prepare_cfg(cfg: Any, num_envs: int | None, device: str | None, seed: int | None, **registered: Any) -> Any:
    """A copy of the configuration to run, which is the registered one if ``cfg`` is None."""
    if unknown := registered.keys() - {*REGISTRY_KEYWORDS, "task_id"}:
        raise TypeError(
            f"Unknown keyword {', '.join(sorted(unknown))}. Valid: cfg, num_envs, device, seed, render_mode."
        )
    if SimulationContext.instance() is not None:
        raise UserError(
            "Another environment is still open, and Isaac Lab holds one per process. Call its close() first, "
            "or use a second process."
        )
    if cfg is None:
        task = registry.find(registered["task_id"])
        cfg = task.env_cfg(device)
    else:
        cfg = copy.deepcopy(cfg)
    if device is None and cfg.sim.device.startswith("cuda") and not torch.cuda.is_available():
        # Isaac Lab's scripts ask for cuda:0 unless told otherwise.
        logger.warning("CUDA is not available, so the task runs on the CPU.")
        device = "cpu"
    cfg.sim.device = machine.resolve_device(device or cfg.sim.device)
    cfg.scene.num_envs = checked_num_envs(cfg.scene.num_envs if num_envs is None else num_envs)
    cfg.seed = cfg.seed if seed is None else seed
    allow_running_without_cuda()
    return cfg


def checked_num_envs(envs: Any) -> int:
    try:
        return TypeAdapter(EnvCount).validate_python(envs.__index__() if hasattr(envs, "__index__") else envs)
    except ValidationError:
        raise UserError(f"num_envs must be a whole number from 1 to {MAX_ENVS:,}, not {envs!r}.") from None
