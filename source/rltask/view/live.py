"""Episodes as they are simulated: by a checkpoint, a baseline, the task's program, or an action set by hand."""

from collections import Counter, deque

import torch

from rltask.errors import UserError
from rltask.mdp.functor import ActionInput, term_inputs
from rltask.rollout.loop import Rollout
from rltask.rollout.policies import Policy, make_policy
from rltask.rollout.validators import Validators
from rltask.runs.selection import PolicyChoice, Selection
from rltask.simulation.protocol import Env
from rltask.view.history import History, ShownEpisode

KEPT_STEPS = 3000
"""Of each episode, so that an endless one cannot fill the memory."""


class LiveEpisodes:
    noun = "environment"

    def __init__(self, env: Env, selection: Selection, choice: PolicyChoice) -> None:
        task, self.inputs = selection.task.declared("viewed"), list[ActionInput]()
        by_hand = choice is None and selection.checkpoint is None and not task.has_program
        sliders = Policy("set by hand", lambda _: torch.tensor(self.action).repeat(env.num_envs, 1))
        policy = sliders if by_hand else make_policy(selection, choice, env)
        if task.has_program and policy.program is None:
            Validators(env, task)
        self._history = History(env, task, KEPT_STEPS, policy.route, shows_cameras=True)
        self._rollout = Rollout(env, policy, env.cfg.seed)
        self.env = env
        self._failures: deque[ShownEpisode] = deque(maxlen=env.num_envs)
        self.numbers, self.actor, self.measures_success = range(env.num_envs), policy.name, env.has_success
        self.causes: Counter[str] = Counter()
        """The endings so far, over all environments."""
        for name in env.action_manager.active_terms if by_hand else ():
            self.inputs += term_inputs(name, env.action_manager.get_term(name))
        self.action = [entry.rest for entry in self.inputs]
        """What every environment takes when nothing else acts."""

    def episode(self, number: int) -> ShownEpisode:
        if number not in self.numbers:
            raise UserError(f"There is no environment {number}. The environments are 0 to {self.numbers[-1]}.")
        return self._history.running[number]

    def following(self, episode: ShownEpisode) -> ShownEpisode:
        return self.episode(episode.number)

    def failure(self, shown: ShownEpisode) -> ShownEpisode | None:
        """A failure of any environment that has not been asked for yet. None until more steps bring one."""
        return self._failures.popleft() if self._failures else None

    def restart(self, shown: ShownEpisode) -> ShownEpisode:
        self._failures.clear()
        self._rollout.restart()
        return self.following(shown)

    def advance(self) -> None:
        self._rollout.step()
        for episode in self._history.ended.values():
            assert episode.result is not None
            self.causes[episode.result.cause] += 1
            if episode.result.success is False:
                self._failures.append(episode)
