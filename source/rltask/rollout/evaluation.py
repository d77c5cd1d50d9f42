"""Measures a success rate that is fit to publish."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from rltask.env.task import open_env
from rltask.errors import UserError
from rltask.rollout.buffer import EpisodeBuffer, to_host
from rltask.rollout.loop import Quota, Rollout
from rltask.rollout.policies import Policy, make_policy
from rltask.rollout.scores import DEFAULT_EPISODES, DEFAULT_SEED, Evaluation, ScoredEpisode, check_episode_count
from rltask.runs.overrides import refuse_unused
from rltask.runs.selection import PolicyChoice, Selection, select
from rltask.simulation.machine import GPU_ENVS
from rltask.simulation.protocol import EpisodicEnv

CPU_ENVS = 64


def evaluate(
    task: str | os.PathLike[str] | Selection,
    episodes: int = DEFAULT_EPISODES,
    num_envs: int | None = None,
    seed: int = DEFAULT_SEED,
    device: str | None = None,
    policy: PolicyChoice = None,
    watch: Callable[..., Callable[[ScoredEpisode], None]] | None = None,
    *,
    reset: Callable[[Tensor], object] | None = None,
    overrides: Sequence[str] = (),
) -> Evaluation:
    """Run whole episodes with deterministic actions, no observation noise and a fixed quota per environment.

    Args:
        task: A run folder, a checkpoint in one, a task id or a task's file.
        policy: ``zero``, ``random``, an ONNX or TorchScript file, or a function from the observations to the actions.
        watch: Gets the environment before its first reset. What it returns gets each episode on the step that ends it.
        reset: Gets the indices of the environments that begin an episode. By default it is the policy's own ``reset``.
    """
    check_episode_count(episodes)
    refuse_unused(task.overrides if isinstance(task, Selection) else overrides)
    selection = task if isinstance(task, Selection) else select(task, overrides)
    selection.policy_name(policy)
    cfg, fingerprint = selection.evaluation_cfg(device, policy), selection.task.fingerprint
    groups, shapes = selection.task.shape_groups("held_out"), selection.task.shape_count("held_out")
    # Whole rounds of the shapes, so that each counts alike.
    usual = max(1, (CPU_ENVS if cfg.sim.device == "cpu" else GPU_ENVS) // shapes) * shapes
    envs = min(episodes, usual if num_envs is None else num_envs)
    if groups:
        selection.task.declared("evaluated").warn_of_unused_shapes("held_out", envs)
        cfg.shapes = cfg.shapes or "held_out"
    with open_env(selection.task, cfg, envs, seed) as env:
        actor = make_policy(selection, policy, env)
        actor.reset = reset or actor.reset
        on_episode, finished = watch(env) if watch else lambda _: None, []
        for episode in run_episodes(env, actor, episodes, seed):
            finished.append(episode)
            on_episode(episode)
        finished.sort(key=lambda episode: episode.index)
        return Evaluation(
            *(selection.task.id, actor.name, seed, envs, actor.train_transitions, env.has_success, finished),
            fingerprint=fingerprint,
            overrides=list(selection.overrides),
            changed_terms=selection.run.changed_terms(selection.task) if selection.run else [],
            shape_groups=groups,
        )


class _Frame(NamedTuple):
    returns: np.ndarray
    """Each environment's sum of all rewards so far, over all of its episodes."""
    metrics: dict[str, np.ndarray]
    positions: dict[str, np.ndarray]


def run_episodes(env: EpisodicEnv, policy: Policy, count: int, seed: int | None = None) -> Iterator[ScoredEpisode]:
    """Reset the environment, and yield its episodes as they end."""
    quota, indices, returns = Quota(count, env.num_envs), np.arange(env.num_envs), np.zeros(env.num_envs)

    def capture(reward: Tensor | None) -> _Frame:
        returns[:] += 0 if reward is None else to_host(reward)
        metrics = {name: to_host(value) for name, value in env.extras.get("metrics", {}).items() if value.dim() == 1}
        return _Frame(returns.copy(), metrics, {name: to_host(value) for name, value in env.positions().items()})

    with contextlib.closing(EpisodeBuffer(env, capture, limit=1)) as buffer:
        rollout, steps_without_ending = Rollout(env, policy, seed), 0
        while not quota.is_met:
            for endings in rollout.step():
                for ending in np.flatnonzero(quota.admit(endings.envs)):
                    episode = buffer.ended[env_id := int(endings.envs[ending])]
                    start, end = episode.start, episode.frames[-1]
                    yield ScoredEpisode(
                        index=int(indices[env_id]),
                        env_id=env_id,
                        steps=int(endings.steps[ending]),
                        cause=endings.cause_names[int(endings.cause[ending])],
                        accepted=bool(endings.accepted[ending]),
                        physical_success=bool(endings.physical_success[ending]),
                        success_at_end=bool(endings.success_at_end[ending]),
                        total_reward=float(end.returns[env_id] - start.returns[env_id]),
                        metrics={name: float(values[env_id]) for name, values in end.metrics.items()},
                        start={name: values[env_id].tolist() for name, values in start.positions.items()},
                        end={name: values[env_id].tolist() for name, values in end.positions.items()},
                        shapes=env.shape_names(env_id),
                    )
                indices[endings.envs] += env.num_envs
            steps_without_ending = 0 if buffer.ended else steps_without_ending + 1
            if steps_without_ending > 2 * env.max_episode_length:
                raise UserError(f"No episode finished in {steps_without_ending} steps. Give the task a time limit.")
