"""Measures a success rate that is fit to publish."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from rltask.errors import UserError
from rltask.simulation.machine import GPU_ROWS
from rltask.workflows.endings import EndingReader, Quota
from rltask.workflows.policies import Baseline, Observations, Policy, make_policy, require_policy
from rltask.workflows.scores import Episode, Evaluation
from rltask.workflows.selection import Selection
from rltask.workflows.simulator import evaluation_cfg, open_env

DEFAULT_EPISODES = 500
DEFAULT_SEED = 1_000_003
"""Far from the seeds that people train with."""
CPU_ROWS = 64
MAX_EPISODES = 1_000_000


def evaluate(
    selection: Selection,
    episodes: int = DEFAULT_EPISODES,
    num_envs: int | None = None,
    seed: int = DEFAULT_SEED,
    device: str | None = None,
    policy: Baseline | None = None,
) -> Evaluation:
    """Run whole episodes with deterministic actions, no observation noise and a fixed quota per row."""
    if not 1 <= episodes <= MAX_EPISODES:
        raise UserError(f"episodes must be from 1 to {MAX_EPISODES:,}, not {episodes}.")
    require_policy(selection, policy)
    cfg = evaluation_cfg(selection.task, device or "auto")
    rows = min(episodes, (CPU_ROWS if cfg.sim.device == "cpu" else GPU_ROWS) if num_envs is None else num_envs)
    with open_env(selection.task, cfg, rows, seed) as env:
        observations, _ = env.reset(seed=seed)
        actor, reader = make_policy(selection, policy, env, observations), EndingReader(env)
        finished = list(run_episodes(env, observations, actor, reader, episodes))
        return Evaluation(
            selection.task.id, actor.name, seed, rows, actor.train_transitions, reader.has_success, finished
        )


def run_episodes(
    env: Any, observations: Observations, policy: Policy, reader: EndingReader, count: int
) -> Iterator[Episode]:
    """Episodes as they end, from an environment that was just reset."""
    quota, returns = Quota(count, env.num_envs), np.zeros(env.num_envs)
    starts, steps_without_ending = _positions(env), 0
    while not quota.is_met:
        with torch.no_grad():
            observations, reward, terminated, truncated, info = env.step(policy(observations))
            policy.reset(terminated | truncated)
        returns += reward.cpu().numpy()
        endings = reader.read(terminated | truncated, truncated, info)
        steps_without_ending = 0 if len(endings.rows) else steps_without_ending + 1
        if steps_without_ending > 2 * env.max_episode_length:
            raise UserError(f"No episode finished in {steps_without_ending} steps. Give the task a time limit.")
        if not len(endings.rows):
            continue
        metrics = {name: value.cpu().numpy() for name, value in info.get("metrics", {}).items() if value.dim() == 1}
        for index in np.flatnonzero(quota.admit(endings.rows)):
            row = endings.rows[index]
            yield Episode(
                row=int(row),
                steps=int(endings.steps[index]),
                cause=endings.cause_names[int(endings.cause[index])],
                accepted=bool(endings.accepted[index]),
                physical_success=bool(endings.physical_success[index]),
                success_at_end=bool(endings.success_at_end[index]),
                total_reward=float(returns[row]),
                metrics={name: float(values[row]) for name, values in metrics.items()},
                start={name: values[row].tolist() for name, values in starts.items()},
            )
        returns[endings.rows] = 0
        for name, values in _positions(env).items():
            starts[name][endings.rows] = values[endings.rows]


def _positions(env: Any) -> dict[str, np.ndarray]:
    if not hasattr(env, "layout"):
        return {}
    moving = [entity.uid for entity in (*env.layout.rigid_object, *env.layout.articulation)]
    positions = {uid: env.state.position(uid) for uid in moving} | {
        key: env.targets[key][:, :3] for key in env.targets.read
    }
    return {name: values.cpu().numpy().copy() for name, values in positions.items()}
