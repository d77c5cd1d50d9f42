"""Writes a run's policy with its sidecar, and checks the files against the policy."""

import contextlib
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rltask.errors import UserError
from rltask.export import models
from rltask.export.actions import action_layout
from rltask.export.destination import export_paths
from rltask.export.observations import observation_layout
from rltask.export.plain import plain
from rltask.export.scene import describe_scene
from rltask.tasks.task import DeclaredTask
from rltask.workflows.evaluation import DEFAULT_SEED
from rltask.workflows.files import replacing
from rltask.workflows.policies import Observations, Policy, build_actor, make_policy
from rltask.workflows.run_folder import load_checkpoint
from rltask.workflows.selection import Selection
from rltask.workflows.simulator import evaluation_cfg, open_env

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
    with open_env(task, evaluation_cfg(task, "cpu"), 1, DEFAULT_SEED) as env:
        scene = describe_scene(task, env)
        first, _ = env.reset(seed=DEFAULT_SEED)
        actor = build_actor(agent, checkpoint, first, env.single_action_space.shape[0])
        policy = make_policy(selection, None, env, first)
        sizes = [(group, first[group].shape[1]) for group in actor.obs_groups]
        description = {
            "format_version": FORMAT_VERSION,
            "rltask": version("rltask"),
            "task": task.id,
            "fingerprint": task.deployment.fingerprint if isinstance(task, DeclaredTask) else None,
            "checkpoint": policy.name,
            "train_transitions": policy.train_transitions,
            "control_rate_hz": 1 / env.step_dt,
            "max_episode_steps": env.max_episode_length,
            "conventions": CONVENTIONS,
            "observations": observation_layout(task, env, sizes),
            "actions": action_layout(task, env),
            **scene,
        }
        sidecar = plain(description)
        observations, actions = _first_steps(env, first, policy, actor.obs_groups)

    paths["sidecar"].parent.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        partial = {kind: stack.enter_context(replacing(path)) for kind, path in paths.items()}
        limit = agent.clip_actions or torch.inf
        models.save_torchscript(actor, limit, partial["torchscript"])
        shapes = models.save_onnx(actor, limit, partial["onnx"])
        errors = {
            kind: _checked_error(kind, run(partial[kind], observations), actions)
            for kind, run in (("onnx", models.run_onnx), ("torchscript", models.run_torchscript))
        }
        sidecar["model"] = shapes | {"clip_actions": agent.clip_actions, "normalizes": agent.actor.obs_normalization}
        sidecar["example"] = {"obs": observations[:EXAMPLE_STEPS].tolist(), "actions": actions[:EXAMPLE_STEPS].tolist()}
        partial["sidecar"].write_text(json.dumps(sidecar, indent=2, allow_nan=False) + "\n")
    files = {kind: str(path) for kind, path in paths.items()}
    return {"files": files, "checked_steps": len(actions), "max_error": errors, "sidecar": sidecar}


def _first_steps(env: Any, observed: Observations, policy: Policy, groups: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The inputs and actions of the policy as evaluation runs it, within one episode."""
    inputs, actions = [], []
    for _ in range(CHECKED_STEPS):
        inputs.append(torch.cat([observed[group] for group in groups], dim=1))
        actions.append(policy(observed))
        if not actions[-1].isfinite().all():
            raise UserError(f"The actions of {policy.name} are not finite. Export an earlier checkpoint.")
        with torch.no_grad():
            observed, _, terminated, truncated, _ = env.step(actions[-1].clone())
        if terminated | truncated:
            break
    return torch.cat(inputs).numpy(), torch.cat(actions).numpy()


def _checked_error(kind: str, actions: np.ndarray, expected: np.ndarray) -> float:
    error = float(np.abs(actions - expected).max())
    if not error <= MAX_ERROR * max(1.0, np.abs(expected).max()):
        raise RuntimeError(f"The {kind} model differs from the policy by {error:.3g}, so nothing was exported.")
    return error
