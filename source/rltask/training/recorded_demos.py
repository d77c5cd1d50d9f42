"""Reads the episodes that ``rltask train --demos`` copies."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from rltask.declaration.default_terms import has_default_observations
from rltask.declaration.documents import Place, from_python
from rltask.declaration.fingerprint import first_difference, ordered
from rltask.declaration.loader import load_deployment
from rltask.env.task import DeclaredTask
from rltask.errors import UserError
from rltask.recording.trajectory import Trajectory

MAX_STEPS = 5_000_000


def fitted_task(trajectory: Trajectory, task: DeclaredTask) -> DeclaredTask:
    """With the recorded observations if it wrote none, and paid for success if it has no rewards."""
    recorded, data = trajectory.task(), task.portable
    if has_default_observations(task.deployment, task.terms):
        data["env"] |= {key: recorded.portable["env"][key] for key in ("default_observations", "observations")}
    if not data["env"]["rewards"]:
        if not (task.deployment.rl_task and task.deployment.rl_task.success):
            raise UserError(f"{task.id} has no rewards and no `rl_task.success`, so PPO would have nothing to improve.")
        data["env"]["rewards"] = {"success": {"func": "success_reward"}}
    task = replace(task, deployment=load_deployment(from_python(data, Place(str(trajectory.path))), task.terms))
    if difference := first_difference(interface(recorded), interface(task)):
        raise UserError(
            f"{trajectory.path} was recorded with other actions or observations than {task.id} has: {difference}."
        )
    return task


def interface(task: DeclaredTask) -> dict[str, Any]:
    """All that decides what a recorded observation and action mean."""
    env, deployment = ordered(task.portable)["env"], task.deployment
    return {
        "joints": {uid: entity.description.joint_names for uid, entity in deployment.jointed.items()},
        "seconds of a step": round(deployment.step_dt, 9),
        "env": {key: value for key, value in env.items() if key.endswith(("actions", "observations"))},
    }


def read_demos(trajectory: Trajectory) -> dict[str, Any]:
    """The accepted episodes as ``samples``, and as ``transitions`` the steps of all that the file holds."""
    path = trajectory.path
    columns: dict[str, list[np.ndarray]] = {key: [] for key in ("policy", "actions")}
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
