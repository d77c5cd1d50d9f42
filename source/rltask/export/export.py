"""Writes a run's policy with its sidecar, and checks the files against the policy."""

import base64
import contextlib
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rltask.env.task import open_env
from rltask.export import models
from rltask.export.actions import action_layout
from rltask.export.cameras import describe_cameras
from rltask.export.destination import export_paths
from rltask.export.observations import observation_layout
from rltask.export.plain import plain
from rltask.export.scene import describe_scene
from rltask.files import replacing
from rltask.rollout.loop import Rollout
from rltask.rollout.pixels import image_groups
from rltask.rollout.policies import build_actor, make_policy
from rltask.rollout.scores import DEFAULT_SEED
from rltask.runs.run_folder import load_checkpoint
from rltask.runs.selection import Selection

FORMAT_VERSION = 1
CHECKED_STEPS, EXAMPLE_STEPS = 50, 3
MAX_ERROR = 1e-3
"""Relative to the largest action. Rounding stays far below it."""
CONVENTIONS = {
    "quaternion_order": "xyzw",
    "pose": "x, y, z, then a quaternion",
    "matrix": "4x4, row by row",
    "units": "metres, radians, seconds, newtons",
    "frame": "the task's, with z up, in which the robot's base has the pose given here",
    "history": "oldest first; an episode's first value fills it",
}


def export(selection: Selection, out: Path | None = None, force: bool = False) -> dict[str, Any]:
    """Returns the files, and each model's largest difference from the policy over the start of an episode."""
    paths = export_paths(selection, out, force)
    assert selection.checkpoint is not None
    task, agent, checkpoint = selection.task, selection.agent, load_checkpoint(selection.checkpoint)
    # Only a running environment knows how many values a term has.
    with open_env(task, task.evaluation_cfg("cpu"), 1, DEFAULT_SEED) as env:
        scene, actor, policy = (
            describe_scene(task, env),
            build_actor(agent, checkpoint, env),
            make_policy(selection, None, env),
        )
        rollout = Rollout(env, policy, DEFAULT_SEED)
        sizes = [(group, rollout.observations[group].shape[1]) for group in actor.obs_groups]
        description = {
            "format_version": FORMAT_VERSION,
            "rltask": version("rltask"),
            "task": task.id,
            "fingerprint": task.fingerprint,
            "checkpoint": policy.name,
            "train_transitions": policy.train_transitions,
            "control_rate_hz": 1 / env.step_dt,
            "max_episode_steps": env.max_episode_length,
            "conventions": CONVENTIONS,
            "observations": observation_layout(task, env, sizes),
            "actions": action_layout(task, env),
            **scene,
            **describe_cameras(task, image_groups(actor)),
        }
        sidecar = plain(description)
        observations, actions, *images = _first_steps(rollout, actor.obs_groups, image_groups(actor))

    with contextlib.ExitStack() as stack:
        partial = {kind: stack.enter_context(replacing(path, force)) for kind, path in paths.items()}
        limit = agent.clip_actions or torch.inf
        models.save_torchscript(actor, limit, partial["torchscript"])
        shapes = models.save_onnx(actor, limit, partial["onnx"])
        errors = {
            kind: _checked_error(kind, run(partial[kind], observations, images), actions)
            for kind, run in (("onnx", models.run_onnx), ("torchscript", models.run_torchscript))
        }
        sidecar["model"] = shapes | {"clip_actions": agent.clip_actions, "normalizes": agent.actor.obs_normalization}
        sidecar["example"] = {"obs": observations[:EXAMPLE_STEPS].tolist(), "actions": actions[:EXAMPLE_STEPS].tolist()}
        if images:
            encoded = ([base64.b64encode(step.tobytes()).decode() for step in each[:1]] for each in images)
            sidecar["example"] = {key: steps[:1] for key, steps in sidecar["example"].items()}
            sidecar["example"] |= dict(zip(image_groups(actor), encoded, strict=True))
        partial["sidecar"].write_text(json.dumps(sidecar, indent=2, allow_nan=False) + "\n")
    files = {kind: str(path) for kind, path in paths.items()}
    return {"files": files, "checked_steps": len(actions), "max_error": errors, "sidecar": sidecar}


def _first_steps(rollout: Rollout, groups: list[str], images: list[str]) -> list[np.ndarray]:
    """The vectors, the actions and each image of the policy as evaluation runs it, within one episode."""
    steps = []
    for _ in range(CHECKED_STEPS):
        seen = rollout.observations
        (endings,) = rollout.step()
        steps.append([torch.cat([seen[group] for group in groups], dim=1), rollout.action, *map(seen.get, images)])
        if len(endings.envs):
            break
    return [torch.cat(column).numpy() for column in zip(*steps, strict=True)]


def _checked_error(kind: str, actions: np.ndarray, expected: np.ndarray) -> float:
    error = float(np.abs(actions - expected).max())
    if not error <= MAX_ERROR * max(1.0, np.abs(expected).max()):
        raise RuntimeError(f"The {kind} model differs from the policy by {error:.3g}, so nothing was exported.")
    return error
