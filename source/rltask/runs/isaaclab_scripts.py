"""Runs Isaac Lab's own train and play scripts, where ``--task`` may also be a file."""

import argparse
import sys
from pathlib import Path
from typing import Literal

from rltask.env import registry
from rltask.env.factories import choose_agent
from rltask.env.task import DeclaredTask
from rltask.errors import UserError
from rltask.mdp.user_modules import register_manager_modules
from rltask.runs.selection import select
from rltask.simulation.machine import resolve_device
from rltask.simulation.workarounds import allow_running_without_cuda


def run(action: Literal["train", "play"]) -> int:
    """Every argument but ``--terms`` is Isaac Lab's. Without ``--device``, CUDA is used when present."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--task")
    parser.add_argument("--device")
    parser.add_argument("--rl_library", default="rsl_rl")
    parser.add_argument("--terms", action="append", default=[])
    own, others = parser.parse_known_args()
    try:
        register_manager_modules(own.terms)
        arguments = ["--rl_library", own.rl_library, "--device", resolve_device(own.device)]
        if own.task is not None:
            selection = select(own.task)
            if isinstance(selection.task, DeclaredTask):
                registry.register(selection.task)
            if Path(own.task).exists():
                choose_agent(selection.task.id, selection.agent)
            arguments += ["--task", selection.task.id]
            if selection.checkpoint and not any(word.startswith("--checkpoint") for word in others):
                arguments += ["--checkpoint", str(selection.checkpoint)]
    except UserError as error:
        print(error, file=sys.stderr)
        return 2
    from isaaclab_rl.entrypoints.dispatch import run_cli

    allow_running_without_cuda()
    return run_cli(action, arguments + others)
