"""The statistics of an evaluation."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import NormalDist, fmean
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from rltask.errors import UserError

if TYPE_CHECKING:
    from rltask.env.endings import Endings

Only = Literal["success", "failure"]
"""Accepted episodes, or all the others."""

DEFAULT_EPISODES, MAX_EPISODES = 500, 1_000_000
DEFAULT_SEED = 1_000_003
"""Far from the seeds that people train with."""
DEFAULT_PATIENCE = 500
"""How many unwanted episodes in a row a recording waits out."""


@dataclass(frozen=True)
class EpisodeResult:
    """How an episode ended. ``success`` is None for a task that measures none."""

    cause: str
    steps: int
    success: bool | None

    @classmethod
    def of(cls, endings: "Endings", index: int, has_success: bool) -> "EpisodeResult":
        success = bool(endings.accepted[index]) if has_success else None
        return cls(endings.cause_names[int(endings.cause[index])], int(endings.steps[index]), success)

    def __str__(self) -> str:
        cause = self.cause if self.cause.isprintable() else repr(self.cause)
        is_hidden = self.success and cause not in ("success", "program.accepted")
        return f"{cause}{' after success' if is_hidden else ''} at step {self.steps}"


@dataclass(frozen=True)
class ScoredEpisode:
    index: int
    """From 0: every environment's first episode, then every environment's second, and so on.

    It does not depend on the outcomes.
    """
    env_id: Annotated[int, Field(serialization_alias="row", validation_alias="row")]
    steps: int
    cause: str
    accepted: bool
    physical_success: bool
    success_at_end: bool
    total_reward: float
    metrics: dict[str, float]
    """The one-number metrics of the last step."""
    start: dict[str, list[float]]
    """Where each moving object and each target began, as xyz."""
    end: dict[str, list[float]]
    """Where they were on the last step. Empty for a task written in Python."""
    shapes: dict[str, str] = field(default_factory=dict)
    """The shape of each object that has several."""


def check_episode_count(episodes: int) -> None:
    if not 1 <= episodes <= MAX_EPISODES:
        raise UserError(f"episodes must be from 1 to {MAX_EPISODES:,}, not {episodes}.")


def is_wanted(only: Only | None, accepted: bool | None) -> bool:
    return only is None or accepted == (only == "success")


def success_by_shape(episodes: Iterable[ScoredEpisode]) -> dict[str, dict[str, dict[str, Any]]]:
    """By object and then by shape, the worst first."""
    verdicts: dict[str, dict[str, list[bool]]] = {}
    for episode in episodes:
        for uid, name in episode.shapes.items():
            verdicts.setdefault(uid, {}).setdefault(name, []).append(episode.accepted)
    return {
        uid: {
            name: {
                "episodes": len(own),
                "accepted": sum(own),
                "success_rate": fmean(own),
                "ci95": list(wilson_interval(sum(own), len(own))),
            }
            for name, own in sorted(shapes.items(), key=lambda item: (fmean(item[1]), item[0]))
        }
        for uid, shapes in verdicts.items()
    }


def wilson_interval(successes: int, trials: int, confidence: float = 0.95) -> tuple[float, float]:
    z = NormalDist().inv_cdf(0.5 + confidence / 2)
    centre = (successes + z * z / 2) / (trials + z * z)
    half = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return 0.0 if successes == 0 else centre - half, 1.0 if successes == trials else centre + half


@dataclass(frozen=True)
class Evaluation:
    task: str
    policy: str
    seed: int
    num_envs: int
    train_transitions: int
    has_success: bool
    episodes: list[ScoredEpisode]
    fingerprint: str | None = None
    overrides: list[str] = field(default_factory=list)
    changed_terms: list[str] = field(default_factory=list)
    """The user's terms whose code is not that of the training."""
    shape_groups: dict[str, str] = field(default_factory=dict)
    """For each object with several shapes, which were used: ``training``, ``held_out`` or ``all``."""

    def __post_init__(self) -> None:
        if not self.episodes:
            raise UserError("No episode finished, so there is no rate to report.")

    @property
    def success_rate(self) -> float | None:
        return self.summary()["success_rate"]

    def summary(self) -> dict[str, Any]:
        """The object that ``--json`` prints. The success fields are null for a task that measures none."""
        count = len(self.episodes)
        accepted, physical, at_end = (
            sum(getattr(episode, name) for episode in self.episodes)
            for name in ("accepted", "physical_success", "success_at_end")
        )
        success = {
            "accepted": accepted,
            "success_rate": accepted / count,
            "ci95": list(wilson_interval(accepted, count)),
            "physical_success": physical,
            "physical_success_rate": physical / count,
            "success_at_end": at_end,
            "success_at_end_rate": at_end / count,
        }
        return {
            "task": self.task,
            "fingerprint": self.fingerprint,
            "overrides": self.overrides,
            "changed_terms": self.changed_terms,
            "policy": self.policy,
            "seed": self.seed,
            "num_envs": self.num_envs,
            "train_transitions": self.train_transitions,
            "episodes": count,
            **(success if self.has_success else dict.fromkeys(success)),
            "shapes": self.shape_groups,
            "by_shape": success_by_shape(self.episodes) if self.has_success else {},
            "causes": dict(Counter(episode.cause for episode in self.episodes).most_common()),
            "mean_steps": fmean(episode.steps for episode in self.episodes),
            "mean_return": fmean(episode.total_reward for episode in self.episodes),
            "final_metrics": {
                name: _finite_mean([episode.metrics[name] for episode in self.episodes])
                for name in self.episodes[0].metrics
            },
        }


def _finite_mean(values: list[float]) -> float | None:
    finite = list(filter(math.isfinite, values))
    return fmean(finite) if finite else None
