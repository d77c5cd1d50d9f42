"""Opens an environment for a command: quietly, and with threads that fit."""

import contextlib
import ctypes
import logging
import os
import sys
import tempfile
import traceback
from collections.abc import Iterator
from typing import Any

import gymnasium as gym

from rltask.errors import UserError
from rltask.simulation.workarounds import allow_running_without_cuda
from rltask.tasks import registry
from rltask.tasks.task import DeclaredTask, Task

logger = logging.getLogger(__name__)


@contextlib.contextmanager
def redirected(descriptor: int, target: int) -> Iterator[None]:
    """Send an output of the whole process elsewhere, that of native libraries too."""

    def flush() -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        ctypes.CDLL(None).fflush(None)

    flush()
    saved = os.dup(descriptor)
    os.dup2(target, descriptor)
    try:
        yield
    finally:
        flush()
        os.dup2(saved, descriptor)
        os.close(saved)


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Hide start-up tables and notices, but pass errors on. ``RLTASK_VERBOSE=1`` shows everything."""
    if os.environ.get("RLTASK_VERBOSE"):
        yield
        return
    with tempfile.TemporaryFile("w+", errors="replace") as hidden:
        try:
            with redirected(1, hidden.fileno()), redirected(2, hidden.fileno()):
                yield
        finally:
            hidden.seek(0)
            for line in [line for line in hidden if "[Error]" in line][:5]:
                logger.warning("%s", line.strip())


def evaluation_cfg(task: Task, device: str | None) -> Any:
    """A task's configuration without observation noise, and a declared task's without its curriculum."""
    with quiet():
        cfg = task.env_cfg(device)
    if isinstance(task, DeclaredTask):
        cfg.evaluation_mode()
    else:
        groups = getattr(cfg, "observations", None) or {}
        for group in (groups if isinstance(groups, dict) else vars(groups)).values():
            if hasattr(group, "enable_corruption"):
                group.enable_corruption = False
        if hasattr(cfg, "observation_noise_model"):
            cfg.observation_noise_model = cfg.action_noise_model = None
    return cfg


@contextlib.contextmanager
def open_env(task: Task, cfg: Any, num_envs: int, seed: int) -> Iterator[Any]:
    """The unwrapped environment of a configuration from ``task.env_cfg``, closed when the block ends."""
    with contextlib.ExitStack() as stack:
        with quiet():
            from rltask.tasks.run_options import checked_rows

            cfg.scene.num_envs, cfg.seed = checked_rows(num_envs), seed
            env = _make(task, cfg, stack)
        try:
            yield env
        finally:
            with quiet():
                env.close()


def _make(task: Task, cfg: Any, stack: contextlib.ExitStack) -> Any:
    allow_running_without_cuda()
    if not isinstance(task, DeclaredTask):
        if task.id != registry.BASELINE:
            from isaaclab.app import launch_simulation

            # Another package's task may need Kit.
            stack.enter_context(launch_simulation(cfg, {"visualizer": [], "device": cfg.sim.device}))
        return gym.make(task.id, cfg=cfg).unwrapped
    from rltask.tasks.env import TaskEnv

    try:
        return TaskEnv(cfg)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        origin = traceback.extract_tb(error.__traceback__)[-1].filename
        if isinstance(error, UserError) or f"{os.sep}isaaclab" not in origin:
            raise
        raise UserError(f"Isaac Lab cannot build {task.id}: {error}") from error
