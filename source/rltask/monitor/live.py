"""Episodes as they are simulated: by a checkpoint, a baseline, the task's program, or an action set by hand."""

from collections import Counter, deque
from typing import Any

import torch

from rltask.errors import UserError
from rltask.monitor.action_inputs import action_inputs
from rltask.monitor.history import Episode, History
from rltask.programs.runner import ProgramRunner
from rltask.programs.validators import VERDICTS
from rltask.recording.format import Result
from rltask.tasks.task import DeclaredTask
from rltask.workflows.policies import Baseline, make_policy
from rltask.workflows.selection import Selection

KEPT_STEPS = 3000
"""Of each episode, so that an endless one cannot fill the memory."""


class LiveEpisodes:
    noun = "row"

    def __init__(self, env: Any, selection: Selection, baseline: Baseline | None) -> None:
        task = selection.task
        assert isinstance(task, DeclaredTask)
        has_policy = baseline is not None or selection.checkpoint is not None
        self._env = env
        self._program = ProgramRunner(env) if task.deployment.task_program and not has_policy else None
        self._history = History(env, task, KEPT_STEPS, self._program)
        self._observations, _ = env.reset(seed=env.cfg.seed)
        self._policy = make_policy(selection, baseline, env, self._observations) if has_policy else None
        self._failures: deque[Episode] = deque(maxlen=env.num_envs)
        self.numbers = range(env.num_envs)
        self.actor = self._policy.name if self._policy else "task_program" if self._program else "set by hand"
        self.measures_success = bool(task.deployment.rl_task or self._program)
        self.causes: Counter[str] = Counter()
        """The endings so far, over all rows."""
        self.inputs = [] if self._policy or self._program else action_inputs(env, task.deployment)
        self.action = [entry.rest for entry in self.inputs]
        """What every row takes when nothing else acts."""

    def episode(self, number: int) -> Episode:
        if number not in self.numbers:
            raise UserError(f"There is no row {number}. The rows are 0 to {self.numbers[-1]}.")
        return self._history.running[number]

    def following(self, episode: Episode) -> Episode:
        return self.episode(episode.number)

    def failure(self, shown: Episode) -> Episode | None:
        """A failure of any row that has not been asked for yet. None until more steps bring one."""
        while self._failures:
            if (episode := self._failures.popleft()) is not shown:
                return episode
        return None

    def restart(self, shown: Episode) -> Episode:
        self._observations, _ = self._env.reset()
        if self._policy:
            self._policy.reset(torch.ones_like(self._env.reset_buf))
        return self.following(shown)

    def advance(self) -> None:
        env = self._env
        self._observations, _, terminated, truncated, _ = env.step(self._next_action())
        if self._policy:
            self._policy.reset(terminated | truncated)
        if self._program and (finished := self._program.finished).any():
            for row in finished.nonzero()[:, 0].tolist():
                accepted = bool(self._program.accepted[row])
                self._history.end(row, Result(VERDICTS[accepted], int(env.episode_step[row]), accepted))
            env.reset(finished)
        for episode in self._history.ended:
            assert episode.result is not None
            self.causes[episode.result.cause] += 1
            if episode.result.success is False:
                self._failures.append(episode)

    def _next_action(self) -> torch.Tensor:
        if self._policy:
            return self._policy(self._observations)
        if self._program:
            return self._program.action()
        return torch.tensor(self.action).repeat(self._env.num_envs, 1)
