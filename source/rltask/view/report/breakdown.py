"""How a group's episodes ended, and how far through each ``sequence`` they got."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from rltask.rollout.scores import ScoredEpisode, success_by_shape
from rltask.view.report.groups import Group
from rltask.view.stages import find_sequences

CAUSE_COLORS = {"success": "#1f9d63", "time_limit": "#e9a23b", "time_out": "#e9a23b", "invalid": "#3c4454"}
OTHER_COLORS = ("#d1453b", "#8a4fc7", "#2f7fc1", "#c7407f", "#8c5a2b", "#0f9b9b")


@dataclass(frozen=True)
class Bar:
    name: str
    count: int
    share: float
    color: str = CAUSE_COLORS["success"]
    lost: int = 0
    """In a funnel: the episodes that passed the stage before, and not this one."""


def causes(group: Group) -> list[Bar]:
    counts = sum((Counter(run.summary.causes) for run in group.runs if run.summary), Counter())
    others = cycle(OTHER_COLORS)
    return [
        Bar(cause, count, count / counts.total(), CAUSE_COLORS.get(cause) or next(others))
        for cause, count in counts.most_common()
    ]


def shapes(episodes: Sequence[ScoredEpisode]) -> dict[str, list[Bar]]:
    """The accepted episodes of each shape, by object."""
    return {
        uid: [Bar(name, own["episodes"], own["success_rate"]) for name, own in rates.items()]
        for uid, rates in success_by_shape(episodes).items()
    }


def funnels(episodes: Sequence[ScoredEpisode]) -> dict[str, list[Bar]]:
    """The episodes that passed each stage, by the sequence's name."""
    found = {}
    for name, stages in find_sequences(episodes[0].metrics if episodes else ()).items():
        reached = Counter(episode.metrics[f"{name}.stage"] for episode in episodes)
        left, found[name] = len(episodes), []
        for index, stage in enumerate(stages):
            left -= reached[index]
            found[name].append(Bar(stage, left, left / len(episodes), lost=reached[index]))
    return found
