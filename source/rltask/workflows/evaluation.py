"""Measures a success rate that is fit to publish."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from rltask.errors import UserError
from rltask.simulation.machine import GPU_ROWS
from rltask.workflows.endings import EndingReader, Quota
from rltask.workflows.places import Places
from rltask.workflows.policies import Baseline, Observations, Policy, make_policy
from rltask.workflows.scores import DEFAULT_EPISODES, MAX_EPISODES, Episode, Evaluation
from rltask.workflows.selection import Selection
from rltask.workflows.simulator import evaluation_cfg, open_env

DEFAULT_SEED = 1_000_003
"""Far from the seeds that people train with."""
CPU_ROWS = 64


def evaluate(
    selection: Selection,
    episodes: int = DEFAULT_EPISODES,
    num_envs: int | None = None,
    seed: int = DEFAULT_SEED,
    device: str | None = None,
    policy: Baseline | None = None,
    watch: Callable[[Any], Callable[[Episode], None]] | None = None,
) -> Evaluation:
    """Run whole episodes with deterministic actions, no observation noise and a fixed quota per row.

    Args:
        watch: Gets the environment before its first reset. What it returns gets each episode on the step that ends it.
    """
    check_episode_count(episodes)
    selection.require_policy(policy)
    cfg = evaluation_cfg(selection.task, device or "auto")
    rows = min(episodes, (CPU_ROWS if cfg.sim.device == "cpu" else GPU_ROWS) if num_envs is None else num_envs)
    with open_env(selection.task, cfg, rows, seed) as env:
        on_episode, finished = watch(env) if watch else lambda _: None, []
        observations, _ = env.reset(seed=seed)
        actor, reader = make_policy(selection, policy, env, observations), EndingReader(env)
        for episode in run_episodes(env, observations, actor, reader, episodes):
            finished.append(episode)
            on_episode(episode)
        finished.sort(key=lambda episode: episode.index)
        return Evaluation(
            selection.task.id, actor.name, seed, rows, actor.train_transitions, reader.has_success, finished
        )


def check_episode_count(episodes: int) -> None:
    if not 1 <= episodes <= MAX_EPISODES:
        raise UserError(f"episodes must be from 1 to {MAX_EPISODES:,}, not {episodes}.")


def run_episodes(
    env: Any, observations: Observations, policy: Policy, reader: EndingReader, count: int
) -> Iterator[Episode]:
    """Episodes as they end, from an environment that was just reset."""
    quota, returns = Quota(count, env.num_envs), np.zeros(env.num_envs)
    indices, steps_without_ending = np.arange(env.num_envs), 0
    with contextlib.closing(Places(env)) as places:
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
            for ending in np.flatnonzero(quota.admit(endings.rows)):
                row = endings.rows[ending]
                yield Episode(
                    index=int(indices[row]),
                    row=int(row),
                    steps=int(endings.steps[ending]),
                    cause=endings.cause_names[int(endings.cause[ending])],
                    accepted=bool(endings.accepted[ending]),
                    physical_success=bool(endings.physical_success[ending]),
                    success_at_end=bool(endings.success_at_end[ending]),
                    total_reward=float(returns[row]),
                    metrics={name: float(values[row]) for name, values in metrics.items()},
                    start={name: values[row].tolist() for name, values in places.starts.items()},
                    end={name: values[row].tolist() for name, values in places.ends.items()},
                )
            returns[endings.rows] = 0
            indices[endings.rows] += env.num_envs
            places.restart(endings.rows)
