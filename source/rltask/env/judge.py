"""Decides each step's outcome and reward, and keeps the one result that everything reads."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rltask.env.endings import Endings, EpisodeCounter
from rltask.env.faults import FaultLog
from rltask.env.info import ByEnvironment
from rltask.env.managers.cfgs import RLTaskCfg, has_custom_terms
from rltask.env.outcome import Outcome, OutcomeRules
from rltask.errors import UserError, suggest
from rltask.mdp.result import is_finite
from rltask.simulation.bounds import PhysicsBounds
from rltask.simulation.protocol import Env


class Verdict(NamedTuple):
    reward: Tensor
    done: Tensor
    endings: Endings
    bad_action_envs: np.ndarray
    """Those whose action was not finite."""


class Judge:
    def __init__(self, env: Env) -> None:
        cfg, task = env.cfg, env.cfg.rl_task or RLTaskCfg()
        self._env = env
        # Isaac Lab's scripts for demonstrations remove termination terms to keep an episode running.
        kept = {name for name, term in (cfg.terminations or {}).items() if term is not None}
        self._has_time_limit = "time_out" in kept
        self._rules = OutcomeRules(
            task.named_conditions(), task.end_on_success and "success" in kept, cfg.ignore_terminations
        )
        self._outcome = self._rules.blank(env.num_envs, env.device)
        self._has_measured = False
        # Such a term may read the termination manager.
        self._has_custom_terms = has_custom_terms([cfg.rewards, cfg.observations])
        self.episodes = EpisodeCounter(env.num_envs, self._rules.causes)
        self.faults = FaultLog()
        self._bounds = PhysicsBounds(env.state, env.layout, limits_can_change=has_custom_terms(cfg.events))
        self.fresh_envs: Tensor | None = None
        """While environments that were just reset are observed, their mask. They see a cleared outcome."""

    @property
    def outcome(self) -> Outcome:
        if (fresh := self.fresh_envs) is None:
            return self._outcome
        return self._env.store.remember("cleared outcome", lambda: self._outcome.cleared(fresh))

    def keep_cleared(self) -> None:
        """After an explicit reset, the old episodes' outcome is gone for callers too."""
        self._outcome, self.fresh_envs = self.outcome, None

    def measurement(self, name: str) -> Tensor:
        value = self.outcome.measurement(name)
        if value is None and not self._has_measured:
            return torch.zeros_like(self._outcome.valid)
        if value is None:
            conditions = self.outcome.conditions
            metrics = [f"{owner}.{key}" for owner, result in conditions.items() for key in result.metrics]
            raise UserError(f"Nothing measures '{name}'. {suggest(name, [*conditions, *metrics])}")
        return value

    def measure(self, action: Tensor) -> Verdict:
        """All that the host needs to know of the step comes in one copy."""
        env = self._env
        physics = env.state.physics()
        is_stable = self._bounds.hold(physics)
        steps = env.episode_length_buf.clone()
        is_late = steps >= env.max_episode_length if self._has_time_limit else steps < 0
        self._outcome = self._rules.decide(env.condition_manager.compute(), is_late, steps, is_stable)
        self._has_measured = True
        if self._has_custom_terms:
            env.termination_manager.compute()
        rewards, entries = env.reward_manager.measure(), env.observation_manager.entries()
        measured = torch.cat([rewards, *entries.values()], dim=1)
        finite = is_finite(measured) & is_stable
        outcome = self._outcome = self._rules.invalidate(self._outcome, finite, is_stable)
        reward, done = env.reward_manager.pay(finite), env.termination_manager.compute()

        masks = [outcome.accepted, outcome.physical_success, outcome.failure, done, steps == env.episode_step]
        status = torch.stack([*masks, *self._rules.cause_masks(outcome), is_finite(action)]).cpu().numpy()
        if status[len(masks)].any():
            terms = {f"reward '{name}'": measured[:, i] for i, name in enumerate(env.reward_manager.active_terms)}
            terms |= {f"observation '{name}'": value for name, value in entries.items()}
            self.faults.note(self._bounds.hold_by_name(physics), outcome.conditions, terms)
        return Verdict(reward, done, self.episodes.collect(status[:-1]), np.flatnonzero(~status[-1]))

    def info(self) -> dict[str, Any]:
        """The outcome's part of ``info``, which belongs to the caller."""
        if self._env.cfg.rl_task is None:
            return {}
        report = self._outcome.report()
        conditions = report["conditions"].items()
        metrics = {f"{name}.{key}": value for name, result in conditions for key, value in result["metrics"].items()}
        return {
            "task_outcome": ByEnvironment(report),
            "success": report["accepted"],
            "fail": report["failure"],
            "metrics": ByEnvironment(metrics),
        }
