"""A short run that shows whether a task measures and pays what its author meant."""

import contextlib
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from rltask.authoring.overlaps import find_overlaps, sense_every_body
from rltask.authoring.sightlines import add_masks, find_sightlines, image_path, save_images, sightline_warnings
from rltask.authoring.waiting import estimate_waiting
from rltask.env.endings import Endings
from rltask.env.listener import Listener
from rltask.env.task import open_env
from rltask.errors import UserError
from rltask.files import check_destination
from rltask.quiet import quiet
from rltask.rollout.buffer import EpisodeBuffer
from rltask.rollout.evaluation import run_episodes
from rltask.rollout.milestones import Milestones
from rltask.rollout.policies import make_policy
from rltask.rollout.route import Script
from rltask.runs.selection import Selection
from rltask.simulation.protocol import Env

ENVS = 64
RESET_ROUNDS = 4
GOOD_DEMONSTRATION = 0.9
MAX_STEPS = 500
"""Longer episodes are cut here."""


def run_trial(
    selection: Selection,
    gamma: float | None = None,
    envs: int | None = None,
    seed: int = 0,
    device: str | None = None,
    images: Path | None = None,
) -> dict[str, Any]:
    """The findings as plain data. The task runs as in evaluation, without noise or curriculum.

    ``images`` is a folder for what the cameras see.
    """
    task = selection.task.declared("tried")
    deployment, cfg = task.deployment, task.evaluation_cfg(device)
    cfg.shapes, cfg.images = cfg.shapes or "all", {}
    envs = envs or max(ENVS, task.shape_count("all"))
    task.warn_of_unused_shapes("all", envs)
    add_masks(cfg)
    if images and not deployment.sensor:
        raise UserError(f"--images saves what cameras see, and {task.id} has none.")
    for uid in deployment.cameras if images else ():
        check_destination(image_path(images or Path(), uid), False, "a picture", [".png"])
    steps = min(deployment.max_episode_steps, MAX_STEPS)
    cfg.episode_length_s = steps * deployment.step_dt
    gamma = selection.agent.algorithm.gamma if gamma is None else gamma
    with open_env(task, cfg, envs, seed) as env, torch.no_grad():
        report: dict[str, Any] = {"num_envs": envs, "seed": seed, "episode_steps": steps, "resets": _resets(env)}
        env.reset()
        report["cameras"] = find_sightlines(env)
        if images:
            save_images(env, images)
        names = ["zero", "random", *["demonstration"] * task.has_demonstration]
        report["policies"] = {name: _score(selection, env, name) for name in names}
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


class _Hindrances(Listener):
    """Asks a route why an episode has failed, before the reset makes it forget."""

    def __init__(self, env: Env, route: Script | None) -> None:
        self._route, self.latest = route, dict[int, list[str]]()
        env.listeners.append(self)

    def after_outcome(self, reward: torch.Tensor, endings: Endings) -> None:
        if self._route is not None:
            self.latest |= {env_id: self._route.unmet(env_id) for env_id in endings.envs.tolist()}


def _score(selection: Selection, env: Env, name: str) -> dict[str, Any]:
    """One episode in each environment."""
    policy, episodes, paid, reached = make_policy(replace(selection, overrides=()), name, env), [], [], []
    milestones, hindrances = Milestones(env, selection.task.declared("tried")), _Hindrances(env, policy.route)
    unmet: Counter[str] = Counter()
    with contextlib.closing(EpisodeBuffer(env, lambda _: env.reward_manager.step_rewards.cpu())) as buffer:
        for episode in run_episodes(env, policy, env.num_envs):
            episodes.append(episode)
            paid += [frame[episode.env_id] for frame in buffer.ended[episode.env_id].frames][1:]
            reached.append(milestones.reached(episode.env_id))
            unmet.update(() if episode.accepted else hindrances.latest.get(episode.env_id, ()))
    env.listeners[:] = [each for each in env.listeners if each not in (milestones, hindrances)]
    if policy.route is not None:
        policy.route.close()
    failures = [each for each, episode in zip(reached, episodes, strict=True) if not episode.accepted]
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
        "conditions": dict(zip(milestones.names, torch.tensor(reached).float().mean(0).tolist(), strict=True)),
        "stuck": dict(milestones.sticking_points(failures).most_common()) if milestones.goals else {},
        "unmet": dict(unmet.most_common()),
    }


def _warnings(report: dict[str, Any]) -> list[str]:
    resets, waiting = report["resets"], report["waiting"]
    found = [
        f"{resets[key]} of {resets['count']} resets already {verb}."
        for key, verb in (("success", "succeed"), ("failure", "fail"), ("invalid", "are invalid"))
        if resets[key]
    ]
    found += sightline_warnings(report["cameras"])
    if rate := report["policies"]["zero"]["success_rate"]:
        found.append(f"Zero actions succeed in {rate:.0%} of episodes.")
    for name, score in report["policies"].items():
        if invalid := score["causes"].get("invalid"):
            found.append(f"{invalid} episodes of {name} actions ended as invalid.")
    if (shown := report["policies"].get("demonstration")) and shown["success_rate"] < GOOD_DEMONSTRATION:
        reasons = [
            f"In {count}, {reason}." for key in ("unmet", "stuck") for reason, count in list(shown[key].items())[:2]
        ]
        found.append(
            " ".join(
                [
                    f"The demonstration succeeds in {shown['success_rate']:.0%} of {shown['episodes']} episodes.",
                    *reasons,
                ]
            )
        )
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
