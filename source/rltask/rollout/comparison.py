"""Says how sure a mean over seeds is, and whether two settings really differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, variance

import numpy as np
from scipy import stats

from rltask.rollout.scores import wilson_interval

LEVEL = 0.05


@dataclass(frozen=True)
class OverSeeds:
    """One value from each run of a setting: success rates, each from ``episodes``, or else returns."""

    values: Sequence[float]
    episodes: int | None = None

    @property
    def mean(self) -> float:
        return fmean(self.values)

    @property
    def variance(self) -> float:
        """Rates vary at least as their episodes do, even if a few runs happen to agree."""
        if self.episodes is None:
            return variance(self.values)
        rate = (self.mean * self.episodes + 2) / (self.episodes + 4)
        return max(variance(self.values), rate * (1 - rate) / self.episodes)

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval. One run has only that of its episodes, which says nothing of other seeds."""
        if (count := len(self.values)) == 1:
            return None if self.episodes is None else wilson_interval(round(self.mean * self.episodes), self.episodes)
        half = float(stats.t.ppf(1 - LEVEL / 2, count - 1)) * math.sqrt(self.variance / count)
        low, high = self.mean - half, self.mean + half
        return (low, high) if self.episodes is None else (max(low, 0), min(high, 1))


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    gain: float
    """Of the second over the first."""
    p_value: float
    """Corrected for the number of comparisons."""

    @property
    def verdict(self) -> str:
        if self.p_value >= LEVEL:
            return "no clear difference"
        return "the second is better" if self.gain > 0 else "the first is better"


def differences(settings: dict[str, OverSeeds]) -> list[Difference]:
    """Welch's test between each two settings that have at least two runs."""
    pairs = list(combinations([name for name, own in settings.items() if len(own.values) > 1], 2))
    p_values = holm([_welch(settings[first], settings[second]) for first, second in pairs])
    return [
        Difference(first, second, settings[second].mean - settings[first].mean, p_value)
        for (first, second), p_value in zip(pairs, p_values, strict=True)
    ]


def paired_p_value(first: Sequence[bool], second: Sequence[bool]) -> float:
    """McNemar's exact test, for the verdicts of the same episodes under two settings."""
    changed = [after for before, after in zip(first, second, strict=True) if before != after]
    return float(stats.binomtest(sum(changed), len(changed)).pvalue) if changed else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which keeps the chance of any false finding below the level."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected[np.argsort(order)].tolist()


def _welch(*both: OverSeeds) -> float:
    if not any(each.variance for each in both):
        return float(both[0].mean == both[1].mean)
    summaries = [number for each in both for number in (each.mean, math.sqrt(each.variance), len(each.values))]
    return float(stats.ttest_ind_from_stats(*summaries, equal_var=False)[1])  # pyright: ignore[reportCallIssue, reportArgumentType]
