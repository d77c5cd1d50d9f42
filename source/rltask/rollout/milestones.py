"""Follows which conditions, parts and stages have held in each episode, to show how far episodes get."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rltask.env.condition_tree import VALIDATORS, condition_tree
from rltask.env.endings import Endings
from rltask.env.listener import Listener
from rltask.env.managers.events import to_device
from rltask.env.task import DeclaredTask
from rltask.simulation.protocol import Env


class Milestones(Listener):
    """A stage counts once it is passed, and what is within a stage only from that stage's start."""

    def __init__(self, env: Env, task: DeclaredTask) -> None:
        nodes = [node for node in condition_tree(task) if not node.name.startswith(VALIDATORS)]
        self._env, self.names = env, [node.name for node in nodes]
        self._stages = {
            f"{node.name}.{stage}": (f"{node.name}.stage", index)
            for node in nodes
            for index, stage in enumerate(node.stages)
        }
        self._parts = {node.name: [f"{node.name}.{key}" for key in node.terms[0].parts] for node in nodes}
        self._negated = {node.name for node in nodes if node.is_negated}
        self.goals = [node.name for node in nodes if node.depth == 0 and node.name.startswith("success.")]
        self.headlines = [name for goal in self.goals for name in self._parts[goal] or [goal] * (len(self.goals) > 1)]
        """The few that say most of a training's progress."""
        self._ever = torch.zeros(env.num_envs, len(nodes), dtype=torch.bool, device=env.device)
        self.ended = self._ever[:0]
        """``(episodes, names)`` for the episodes that the last step ended."""
        self._ended_envs = np.zeros(0, dtype=int)
        env.listeners.append(self)

    def after_reset(self, envs: np.ndarray) -> None:
        self._ever.index_fill_(0, to_device(envs, self._env.device), False)

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        if self.names:
            self._ever |= torch.stack([self._holds(name) for name in self.names], dim=1)
        self.ended, self._ended_envs = self._ever[to_device(endings.envs, self._env.device)], endings.envs

    def reached(self, env_id: int) -> list[bool]:
        """Of the episode that the last step ended in this environment."""
        return self.ended[self._ended_envs.tolist().index(env_id)].tolist()

    def sticking_points(self, failures: Sequence[Sequence[bool]]) -> Counter[str]:
        """For episodes without success: how many got stuck where."""
        return Counter(self._sticking_point(dict(zip(self.names, each, strict=True))) for each in failures)

    def _sticking_point(self, reached: dict[str, bool]) -> str:
        name, parts = None, self.goals
        while missing := [part for part in parts if not reached[part]]:
            name, parts = missing[0], [] if missing[0] in self._negated else self._parts[missing[0]]
        if name is None:
            return "the success conditions held, but not at once or not in time"
        return f"the parts of {name} held, but not at once or not for long enough" if parts else f"{name} never held"

    def _holds(self, name: str) -> Tensor:
        measure = self._env.outcome.measurement
        holds = measure(name)
        for stage, (counter, index) in self._stages.items():
            if name == stage:
                holds = self._env.measurement(counter) > index
            elif name.startswith(f"{stage}.") and holds is not None:
                holds = holds & (self._env.measurement(counter) >= index)
        # A user's combinator need not report its parts.
        return torch.zeros_like(self._ever[:, 0]) if holds is None else holds
