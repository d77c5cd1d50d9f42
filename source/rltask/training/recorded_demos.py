"""Reads the episodes that ``rltask train --demos`` copies."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from rltask.declaration.fingerprint import first_difference, ordered
from rltask.env.task import DeclaredTask
from rltask.errors import UserError
from rltask.recording.trajectory import Trajectory

MAX_STEPS = 5_000_000


def read_demos(path: Path, task: DeclaredTask, groups: list[str]) -> dict[str, Any]:
    """The accepted episodes as ``samples``, and as ``transitions`` the steps of all that the file holds."""
    if groups != ["policy"]:
        raise UserError("A trajectory holds the policy's observation alone, so the actor can read no other group.")
    trajectory = Trajectory(path)
    recorded, own = (ordered(each.portable)["env"] for each in (trajectory.task(), task))
    keys = (
        "actions",
        "order of actions",
        "default_observations",
        "observations",
        "order of observations",
        "sim_steps_per_control",
    )
    if difference := first_difference(*({key: env[key] for key in keys} for env in (recorded, own)), "env"):
        raise UserError(f"{path} was recorded with other actions or observations than {task.id} has: {difference}.")
    columns: dict[str, list[np.ndarray]] = {key: [] for key in (*groups, "actions")}
    steps = 0
    for episode in trajectory:
        if (steps := steps + len(episode.actions)) > MAX_STEPS:
            raise UserError(f"{path} has more than {MAX_STEPS:,} steps, which is the most that can be copied.")
        for key, parts in columns.items() if episode.result.success is not False else ():
            values = episode.arrays.get(key if key == "actions" else "obs")
            if values is None or len(values) < len(episode.actions) or not np.isfinite(values).all():
                raise UserError(f"Episode {episode.index} of {path} lacks finite values of '{key}' for each step.")
            parts.append(values[: len(episode.actions)])
    if not columns["actions"]:
        raise UserError(f"No episode of {path} was accepted, so there is nothing to copy.")
    samples = {key: torch.from_numpy(np.concatenate(parts)).float() for key, parts in columns.items()}
    return {"samples": samples, "transitions": steps}
