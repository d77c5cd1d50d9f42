"""Finds out during a training whether the policy, acting deterministically, has reached the rate of ``--until``."""

import math
from typing import TYPE_CHECKING

import torch
import torch.distributed as dist

from rltask.declaration.agent import Agent
from rltask.env.task import DeclaredTask, Task
from rltask.errors import UserError
from rltask.rollout.evaluation import run_episodes
from rltask.rollout.policies import acting
from rltask.rollout.scores import wilson_interval

if TYPE_CHECKING:
    from rltask.training.runner import Runner

LEAST_EPISODES, LEAST_ALLOWED_FAILURES = 250, 10
"""A check has at least this many episodes, and enough that the rate allows for this many failures."""
CONFIDENCE = 0.8
"""Of the two-sided interval whose lower end must reach the rate. One check in ten passes a policy just below it."""
HEAD_START = 0.05
"""The first check comes when the training episodes are this close, since their noise may be what fails them."""
PAUSE = 3
"""After a check that fails, training gets at least this many times its steps."""


class Learnt(Exception):
    """Ends rsl_rl's loop, which has no other way out."""


def check_until(task: Task, agent: Agent) -> None:
    if agent.until and isinstance(task, DeclaredTask):
        if task.deployment.rl_task is None:
            raise UserError(f"{task.id} has no `rl_task`, so there is no success rate to train until.")
        if task.deployment.env.curriculum:
            raise UserError(
                "--until measures in the training's own environments, where the curriculum changes the task. "
                "Leave it out, and set the agent's `until` to null."
            )


class RateCheck:
    """Every worker makes the same calls."""

    def __init__(self, runner: "Runner", rate: float) -> None:
        self._runner, self._rate, self._next_update = runner, rate, 0
        self.accepted = self.episodes = 0
        self._lead = HEAD_START
        """How far deterministic actions are thought to be ahead of the training's episodes."""

    @property
    def is_due(self) -> bool:
        runner = self._runner
        is_close = runner.logger.recent_rates.get("success", -1) >= self._rate - self._lead
        return is_close and runner.acts_alone and runner.updates_done >= self._next_update

    def passes(self) -> bool:
        """Abandons the running episodes. Its own count as transitions of the training, but teach nothing."""
        runner = self._runner
        env, workers = runner.task_env, runner.gpu_world_size
        wanted = max(LEAST_EPISODES, LEAST_ALLOWED_FAILURES / (1 - self._rate))
        count = math.ceil(wanted / workers / env.num_envs) * env.num_envs
        first_step = env.common_step_counter
        with runner.pausing_episodes():
            policy = acting("the policy", runner.alg.actor, runner.cfg["clip_actions"], env)
            accepted = sum(episode.accepted for episode in run_episodes(env, policy, count))
        sums = torch.tensor([accepted, (env.common_step_counter - first_step) * env.num_envs], device=env.device)
        if dist.is_initialized():
            dist.all_reduce(sums)
        (self.accepted, transitions), self.episodes = sums.tolist(), count * workers
        runner.transitions += transitions
        self._lead = max(0, self.accepted / self.episodes - runner.logger.recent_rates["success"])
        self._next_update = runner.updates_done + math.ceil(PAUSE * transitions / runner.per_update)
        if writer := runner.logger.writer:
            writer.add_scalar("Metrics/deterministic_success", self.accepted / self.episodes, runner.updates_done - 1)
        return wilson_interval(self.accepted, self.episodes, CONFIDENCE)[0] >= self._rate
