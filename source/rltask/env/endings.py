"""Counts episodes on the host, from one small copy of each step's masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class Endings:
    """The episodes that one step ended, one entry each."""

    envs: np.ndarray
    cause: np.ndarray
    """Indexes ``cause_names``."""
    cause_names: Sequence[str]
    steps: np.ndarray
    accepted: np.ndarray
    """Some step of the episode was accepted."""
    physical_success: np.ndarray
    """The success conditions held on some step."""
    success_at_end: np.ndarray
    """They held on the last step, without failure."""
    counted: np.ndarray
    """False for an episode that training shortened to stagger the environments."""

    @classmethod
    def of_verdicts(cls, envs: np.ndarray, accepted: np.ndarray, steps: np.ndarray, causes: list[str]) -> "Endings":
        """``causes`` are those of a rejected and of an accepted episode."""
        return cls(envs, accepted.astype(int), causes, steps, accepted, accepted, accepted, np.ones_like(accepted))


class EpisodeCounter:
    """Follows each environment's episode."""

    def __init__(self, num_envs: int, cause_names: Sequence[str]) -> None:
        self.cause_names = cause_names
        self.steps = np.zeros(num_envs, dtype=np.int64)
        self._ever = np.zeros((2, num_envs), dtype=bool)

    def advance(self) -> None:
        self.steps += 1

    def restart(self, envs: np.ndarray) -> None:
        self.steps[envs] = 0
        self._ever[:, envs] = False

    def collect(self, status: np.ndarray) -> Endings:
        """``status`` has one line per mask: accepted, physical success, failure, done, counted, then each cause."""
        self._ever |= status[:2]
        envs = np.flatnonzero(status[3])
        ended = status[:, envs]
        accepted, physical_success = self._ever[:, envs]
        return Endings(
            envs=envs,
            cause=ended[5:].argmax(axis=0),
            cause_names=self.cause_names,
            steps=self.steps[envs],
            accepted=accepted,
            physical_success=physical_success,
            success_at_end=ended[1] & ~ended[2],
            counted=ended[4],
        )
