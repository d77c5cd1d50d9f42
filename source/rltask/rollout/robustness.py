"""Evaluates one policy on the same episodes under several settings."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rltask.rollout.comparison import holm, paired_p_value
from rltask.rollout.evaluation import evaluate
from rltask.rollout.scores import Evaluation
from rltask.runs.overrides import refuse_unused
from rltask.runs.selection import PolicyChoice, Selection, select
from rltask.runs.variations import settings_of
from rltask.simulation import machine

logger = logging.getLogger(__name__)

SAME_PLACE = 1e-4
"""In metres."""


@dataclass(frozen=True)
class Variant:
    """What follows the evaluation compares it with that of the first setting."""

    setting: tuple[str, ...]
    evaluation: Evaluation
    same_starts: bool
    """False if the setting moves where objects or targets start, or changes the order of the random draws."""
    p_value: float | None

    def summary(self) -> dict[str, Any]:
        comparison = {"same_starts": self.same_starts, "p_value": self.p_value}
        return {"setting": list(self.setting), **self.evaluation.summary(), **comparison}


def evaluate_variants(
    source: str,
    overrides: Sequence[str],
    variations: Sequence[str],
    episodes: int,
    num_envs: int | None,
    seed: int,
    device: str | None,
    policy: PolicyChoice,
) -> list[Variant]:
    """Every setting is checked before the first is simulated."""
    refuse_unused(variations)
    selections = {setting: select(source, [*overrides, *setting]) for setting in settings_of(variations, overrides)}
    for selection in selections.values():
        selection.policy_name(policy)
    batch, evaluations = num_envs or machine.default_num_envs(machine.resolve_device(device)), []
    for setting, selection in selections.items():
        logger.info("Evaluating %s", " ".join(setting))
        evaluations.append(_first_episodes(selection, episodes, batch, seed, device, policy))
    first, *others = ([episode.accepted for episode in each.episodes] for each in evaluations)
    p_values = holm([paired_p_value(first, other) for other in others])
    return [
        Variant(setting, each, _start_alike(evaluations[0], each), p_value if each.has_success else None)
        for setting, each, p_value in zip(selections, evaluations, [None, *p_values], strict=True)
    ]


def _first_episodes(
    selection: Selection, episodes: int, batch: int, seed: int, device: str | None, policy: PolicyChoice
) -> Evaluation:
    """One episode in each environment, since how a second one starts depends on when the first ones ended."""
    counts = [min(batch, episodes - done) for done in range(0, episodes, batch)]
    parts = [evaluate(selection, count, count, seed + index, device, policy) for index, count in enumerate(counts)]
    every = (episode for part in parts for episode in part.episodes)
    return replace(parts[0], episodes=[replace(episode, index=index) for index, episode in enumerate(every)])


def _start_alike(*both: Evaluation) -> bool:
    """In x and y, since a larger object starts higher."""
    names = [name for name in both[0].episodes[0].start if name in both[1].episodes[0].start]
    first, second = ([episode.start[name][:2] for episode in each.episodes for name in names] for each in both)
    return np.allclose(first, second, rtol=0, atol=SAME_PLACE)
