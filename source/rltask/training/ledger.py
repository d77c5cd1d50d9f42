"""Counts a training's episodes without favouring the quick ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rltask.env.endings import Endings

SUMS = 4
"""Episodes, successes, return and steps. One count for each cause and each milestone follows them."""


@dataclass(frozen=True)
class Tally:
    """Sums over some episodes."""

    episodes: int
    successes: int
    total_return: float
    total_steps: int
    causes: dict[str, int]
    milestones: dict[str, int] = field(default_factory=dict)
    """In how many each condition, part and stage has held."""

    @classmethod
    def from_sums(cls, sums: list[float], cause_names: list[str], milestone_names: Sequence[str] = ()) -> "Tally":
        episodes, successes, total_return, total_steps, *counts = sums
        causes = dict(zip(cause_names, map(int, counts), strict=False))
        milestones = dict(zip(milestone_names, map(int, counts[len(causes) :]), strict=True))
        return cls(int(episodes), int(successes), total_return, int(total_steps), causes, milestones)


class EpisodeLedger:
    """Holds an episode back until all that began with it have ended.

    Among the episodes that merely end in an update, the quick ones are too many whenever the environments are not
    evenly spread, and just after a start they are the only ones.
    """

    def __init__(self, num_envs: int, max_episode_steps: int) -> None:
        self._limit = max_episode_steps
        self._now = self._settled = 0
        self._began = np.zeros(num_envs, dtype=np.int64)
        self._returns = np.zeros(num_envs)
        self._held: np.ndarray | None = None
        """One line of sums for each step from ``_settled`` on, over the ended episodes that began there."""

    def settle(self, rewards: np.ndarray, endings: list[Endings], milestones: np.ndarray | None = None) -> np.ndarray:
        """Takes the steps of one update. Returns the sums over the episodes that need be held no longer.

        ``milestones`` has a line for each ended episode, in order.
        """
        steps, causes, ends = len(endings), len(endings[0].cause_names), np.cumsum([len(each.envs) for each in endings])
        milestones = np.zeros((ends[-1], 0)) if milestones is None else milestones
        width = SUMS + causes + milestones.shape[1]
        held = np.zeros((steps + 1, width)) if self._held is None else np.pad(self._held, ((0, steps), (0, 0)))
        for reward, ended, reached in zip(rewards, endings, np.split(milestones, ends[:-1]), strict=True):
            self._now += 1
            self._returns += reward
            envs, counted = ended.envs, ended.counted
            lines = [counted, ended.accepted, self._returns[envs], ended.steps, np.eye(causes)[ended.cause], reached]
            # A task in Python may let an episode outlive its limit.
            places = (self._began[envs] - self._settled).clip(min=0)
            np.add.at(held, places[counted], np.column_stack(lines)[counted])
            self._returns[envs], self._began[envs] = 0, self._now
        # All have ended that began a whole time limit ago, or in an update before that of the oldest running one.
        horizon = max(self._now - self._limit + 1, self._began.min() // steps * steps)
        count = horizon - self._settled
        self._held, self._settled = held[count:], horizon
        return held[:count].sum(axis=0)
