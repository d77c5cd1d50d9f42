"""A short run that shows whether a task measures and pays what its author meant."""

import contextlib
from collections import Counter
from dataclasses import asdict, replace
from typing import Any

import torch

from rltask.authoring.overlaps import find_overlaps, sense_every_body
from rltask.authoring.waiting import estimate_waiting
from rltask.env.task import open_env
from rltask.quiet import quiet
from rltask.rollout.buffer import EpisodeBuffer
from rltask.rollout.evaluation import run_episodes
from rltask.rollout.policies import make_policy
from rltask.runs.selection import Selection
from rltask.simulation.protocol import Env

ENVS = 64
RESET_ROUNDS = 4
MAX_STEPS = 500
"""Longer episodes are cut here."""


def run_trial(
    selection: Selection, gamma: float | None = None, envs: int = ENVS, seed: int = 0, device: str | None = None
) -> dict[str, Any]:
    """The findings as plain data. The task runs as in evaluation, without noise or curriculum."""
    task = selection.task.declared("tried")
    deployment, cfg = task.deployment, task.evaluation_cfg(device)
    steps = min(deployment.max_episode_steps, MAX_STEPS)
    cfg.episode_length_s = steps * deployment.step_dt
    gamma = selection.agent.algorithm.gamma if gamma is None else gamma
    with open_env(task, cfg, envs, seed) as env, torch.no_grad():
        report: dict[str, Any] = {"num_envs": envs, "seed": seed, "episode_steps": steps, "resets": _resets(env)}
        report["policies"] = {name: _score(selection, env, name) for name in ("zero", "random")}
        waiting = estimate_waiting(env, deployment, gamma)
    report |= {"waiting": waiting and waiting.summary(), "overlaps": None}
    # In an environment of its own, since a sensor on every body would slow the episodes above.
    if deployment.physics == "physx":
        with quiet():
            sense_every_body(task, cfg)
        with open_env(task, cfg, envs, seed) as env:
            report["overlaps"] = [asdict(overlap) for overlap in find_overlaps(env, RESET_ROUNDS)]
    return report | {"warnings": _warnings(report)}


def _resets(env: Env) -> dict[str, Any]:
    """What holds after a reset and one step of zeros."""
    counts: Counter[str] = Counter()
    for _ in range(RESET_ROUNDS):
        env.reset()
        *_, info = env.step(torch.zeros(env.num_envs, env.action_manager.total_action_dim))
        if outcome := info.get("task_outcome"):
            masks = {
                "success": outcome["physical_success"],
                "failure": outcome["failure"],
                "invalid": ~outcome["valid"],
            }
            masks |= {name: result["satisfied"] for name, result in outcome["conditions"].items()}
            counts.update({name: int(mask.sum()) for name, mask in masks.items()})
    totals = {name: counts.pop(name, None) for name in ("success", "failure", "invalid")}
    return {"count": RESET_ROUNDS * env.num_envs, **totals, "conditions": dict(counts)}


def _score(selection: Selection, env: Env, name: str) -> dict[str, Any]:
    """One episode in each environment."""
    policy, episodes, paid = make_policy(replace(selection, overrides=()), name, env), [], []
    with contextlib.closing(EpisodeBuffer(env, lambda _: env.reward_manager.step_rewards.cpu())) as buffer:
        for episode in run_episodes(env, policy, env.num_envs):
            episodes.append(episode)
            paid += [frame[episode.env_id] for frame in buffer.ended[episode.env_id].frames][1:]
    first_episodes = torch.stack(paid)
    sizes = {
        name: {"mean": values.mean().item(), "min": values.min().item(), "max": values.max().item()}
        for name, values in zip(env.reward_manager.active_terms, first_episodes.T, strict=True)
    }
    return {
        "episodes": len(episodes),
        "success_rate": sum(episode.accepted for episode in episodes) / len(episodes) if env.has_success else None,
        "mean_return": sum(episode.total_reward for episode in episodes) / len(episodes),
        "causes": dict(Counter(episode.cause for episode in episodes)),
        "rewards": sizes,
    }


def _warnings(report: dict[str, Any]) -> list[str]:
    resets, waiting = report["resets"], report["waiting"]
    found = [
        f"{resets[key]} of {resets['count']} resets already {verb}."
        for key, verb in (("success", "succeed"), ("failure", "fail"), ("invalid", "are invalid"))
        if resets[key]
    ]
    if rate := report["policies"]["zero"]["success_rate"]:
        found.append(f"Zero actions succeed in {rate:.0%} of episodes.")
    for name, score in report["policies"].items():
        if invalid := score["causes"].get("invalid"):
            found.append(f"{invalid} episodes of {name} actions ended as invalid.")
    for overlap in report["overlaps"] or ():
        found.append(
            f"{' and '.join(overlap['bodies'])} start inside each other in {overlap['resets']} of {resets['count']} "
            f"resets, by up to {overlap['depth'] * 1000:.0f} mm."
        )
    if waiting and waiting["flagged"]:
        found.append(
            f"Waiting near the goal pays more than finishing at any gamma above {waiting['break_even_gamma']:.3f}. "
            "Pay for progress instead of nearness, raise the bonus, or set `end_on_success: false`."
        )
    return found
