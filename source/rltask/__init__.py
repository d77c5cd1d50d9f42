"""Robot manipulation tasks for reinforcement learning, from one YAML file, on Isaac Lab.

Importing this package registers the shipped tasks, and those on ``RLTASK_PATH``, with Gymnasium.
"""

import importlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rltask.env import registry
from rltask.errors import DeclarationError, UserError
from rltask.mdp.functor import Action, Functor
from rltask.mdp.params import Sensed, Target
from rltask.mdp.result import ConditionResult
from rltask.mdp.user_modules import ModuleSource, register_manager_modules

if TYPE_CHECKING:
    from rltask.env.env_cfg import TaskEnvCfg
    from rltask.recording.record import record
    from rltask.recording.recorder import Recorder
    from rltask.recording.replay import replay
    from rltask.recording.trajectory import Trajectory
    from rltask.recording.wrapper import ReplayWrapper
    from rltask.rollout.evaluation import evaluate
    from rltask.rollout.program import ProgramRunner

# Imported on first use, since most of them need torch.
_LAZY = {
    "ProgramRunner": "rollout.program",
    "Recorder": "recording.recorder",
    "ReplayWrapper": "recording.wrapper",
    "Trajectory": "recording.trajectory",
    "evaluate": "rollout.evaluation",
    "record": "recording.record",
    "replay": "recording.replay",
}

__all__ = [
    "Action",
    "ConditionResult",
    "DeclarationError",
    "Functor",
    "ProgramRunner",
    "Recorder",
    "ReplayWrapper",
    "Sensed",
    "Target",
    "Trajectory",
    "UserError",
    "config_to_cfg",
    "evaluate",
    "record",
    "register_manager_modules",
    "replay",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'rltask' has no attribute '{name}'")
    return getattr(importlib.import_module(f"rltask.{_LAZY[name]}"), name)


def config_to_cfg(
    config: registry.Source, manager_modules: Iterable[ModuleSource] | None = None, overrides: Sequence[str] = ()
) -> "TaskEnvCfg":
    """Check a task file, register it under its ``id``, and return its Isaac Lab configuration.

    Args:
        config: A YAML or JSON file, or the same data as a mapping.
        manager_modules: Modules, module names or files with the task's own terms.
        overrides: ``key=value`` texts, as on the command line.
    """
    task = registry.read_task(config, overrides, manager_modules or ())
    cfg = task.env_cfg()
    registry.register(task)
    return cfg
