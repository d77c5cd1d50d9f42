"""The rates that a training logs, and when it gives up."""

import numpy as np
import pytest

from rltask.env.endings import EpisodeCounter
from rltask.training.ledger import EpisodeLedger, Tally
from rltask.training.stopping import InvalidStreak

CAUSES, UPDATE = ["time_limit", "success"], 24


def tallies(envs, limit, updates, stagger, share=0.5, slow=None):
    """A share of the episodes succeed at step 5, and the others end at step ``slow``. Each step pays 1."""
    chance, counter, ledger = np.random.default_rng(0), EpisodeCounter(envs, CAUSES), EpisodeLedger(envs, limit)
    wins, head_start = chance.random(envs) < share, chance.integers(limit, size=envs) * stagger
    for _ in range(updates):
        endings = []
        for _ in range(UPDATE):
            counter.advance()
            won, late = wins & (counter.steps == 5), counter.steps + head_start == (slow or limit)
            endings.append(counter.collect(np.stack([won, won, won & False, won | late, head_start == 0, ~won, won])))
            counter.restart(ended := endings[-1].envs)
            wins[ended], head_start[ended] = chance.random(len(ended)) < share, 0
        yield Tally.from_sums(ledger.settle(np.ones((UPDATE, envs)), endings).tolist(), CAUSES)


@pytest.mark.parametrize("stagger", [True, False])
def test_the_rate_is_true_from_the_first_update_that_has_one(stagger):
    logged = [tally for tally in tallies(20_000, 100, 12, stagger) if tally.episodes]
    assert len(logged) >= 7
    for tally in logged:
        assert tally.successes / tally.episodes == pytest.approx(0.5, abs=2 / tally.episodes**0.5)
        assert tally.causes == {"success": tally.successes, "time_limit": tally.episodes - tally.successes}
        assert tally.total_return == tally.total_steps == 5 * tally.successes + 100 * tally.causes["time_limit"]


def test_a_distant_time_limit_delays_nothing_and_each_episode_counts_once():
    assert [tally.episodes for tally in tallies(3, 10**6, 3, False, share=0, slow=8)] == [9, 9, 9]


def test_an_episode_that_outlives_its_limit_counts_when_it_ends():
    assert [tally.episodes for tally in tallies(3, 10, 4, False, share=0, slow=40)] == [0, 3, 0, 3]


@pytest.mark.parametrize(
    ("updates", "stops"),
    [
        ([(7, 20)] * 3, True),
        ([(5, 20)] * 9, False),
        ([(50, 50)] * 2, False),
        ([(1, 1)] * 19, False),
        ([(1, 1)] * 20, True),
        ([(9, 9), (0, 0), (9, 9), (9, 9)], True),
        ([(9, 9), (9, 9), (0, 9), (9, 9), (9, 9)], False),
    ],
)
def test_training_stops_only_when_many_episodes_keep_being_invalid(updates, stops):
    streak = InvalidStreak()
    for invalid, episodes in updates:
        streak.add(Tally(episodes, 0, 0.0, 0, {"invalid": invalid}))
    assert streak.is_too_long == stops
