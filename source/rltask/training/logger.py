"""rsl_rl's logger, with episode counts that are true over all workers."""

import contextlib
import io
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from rsl_rl.utils.logger import Logger
from torch import Tensor

from rltask.outcome.episodes import Endings
from rltask.workflows.endings import EndingReader

RATE_WINDOW = 500
"""The rate on display covers at least this many of the latest episodes."""


@dataclass(frozen=True)
class Tally:
    """One update's episodes, over all workers. Shortened first episodes are left out."""

    episodes: int
    causes: dict[str, int]
    recent_success_rate: float | None
    stop_requested: bool


class EpisodeLogger(Logger):
    """``after_update`` runs on every worker at the end of each update, with the same tally."""

    reader: EndingReader
    after_update: Callable[[Tally], None]
    stop_requested = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.git_status_repos = []
        self._steps: list[tuple[Tensor, Endings]] = []
        self._returns = np.zeros(self.num_envs)
        self._recent: deque[tuple[float, float]] = deque()

    def process_env_step(self, rewards: Tensor, dones: Tensor, extras: dict, intrinsic_rewards: Any = None) -> None:
        endings = self.reader.read(dones.bool(), extras.get("time_outs", dones < 0), extras)
        self._steps.append((rewards.clone(), endings))
        if self.writer is not None:
            own = ("Endings/", "Metrics/success_rate") if self.reader.has_success else ("Endings/",)
            self.ep_extras.append(
                {key: value for key, value in extras.get("log", {}).items() if not key.startswith(own)}
            )

    def log(self, *args: Any, **kwargs: Any) -> None:
        names = list(self._steps[0][1].cause_names)
        stop, episodes, successes, total_return, total_steps, *causes = self._totals(len(names))
        if episodes:
            self.rewbuffer, self.lenbuffer = deque([total_return / episodes]), deque([total_steps / episodes])
            rates = {f"Endings/{name}": count / episodes for name, count in zip(names, causes, strict=True)}
            self.ep_extras.append(
                rates | ({"Metrics/success_rate": successes / episodes} if self.reader.has_success else {})
            )
            self._recent.append((episodes, successes))
        # The stock logger also prints a table.
        with contextlib.redirect_stdout(io.StringIO()):
            super().log(*args, **kwargs)
        self.ep_extras.clear()
        self.after_update(
            Tally(int(episodes), dict(zip(names, map(int, causes), strict=True)), self._recent_rate(), stop > 0)
        )

    def _store_code_state(self) -> list[str]:
        return []

    def _totals(self, cause_count: int) -> list[float]:
        totals = np.zeros(5 + cause_count)
        totals[0] = self.stop_requested
        rewards = torch.stack([reward for reward, _ in self._steps]).cpu().numpy()
        for reward, (_, endings) in zip(rewards, self._steps, strict=True):
            self._returns += reward
            counted = endings.counted
            totals[1:5] += [
                part[counted].sum() for part in (counted, endings.accepted, self._returns[endings.rows], endings.steps)
            ]
            totals[5:] += np.bincount(endings.cause[counted], minlength=cause_count)
            self._returns[endings.rows] = 0
        self._steps.clear()
        combined = torch.from_numpy(totals).to(self.device)
        if dist.is_initialized():
            dist.all_reduce(combined)
        return combined.tolist()

    def _recent_rate(self) -> float | None:
        while sum(episodes for episodes, _ in list(self._recent)[1:]) >= RATE_WINDOW:
            self._recent.popleft()
        episodes = sum(episodes for episodes, _ in self._recent)
        return (
            sum(successes for _, successes in self._recent) / episodes if episodes and self.reader.has_success else None
        )
