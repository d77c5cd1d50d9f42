"""Episodes are counted once each, whatever the number of environments."""

import numpy as np
import pytest

from rltask.env.endings import EpisodeCounter
from rltask.env.info import LatestEndings
from rltask.rollout.loop import Quota


def play(queues):
    """Yields each step's endings. An environment's queue holds its episodes as (steps, whether it succeeds)."""
    counter = EpisodeCounter(len(queues), ["failure.fallen", "success"])
    while any(queues):
        counter.advance()
        done = np.array(
            [bool(queue) and queue[0][0] == steps for queue, steps in zip(queues, counter.steps, strict=True)]
        )
        won = np.array([bool(ended and queue.pop(0)[1]) for queue, ended in zip(queues, done, strict=True)])
        endings = counter.collect(np.stack([won, won, done & ~won, done, np.ones_like(done), done & ~won, won]))
        counter.restart(endings.envs)
        yield endings


def test_the_logged_rate_waits_for_slow_episodes_and_counts_quick_ones_no_more():
    queues, latest = [[(1, True)] * 30] + [[(10, False)] * 3 for _ in range(3)], LatestEndings(4, has_success=True)
    logs = [latest.log(endings) for endings in play(queues)]
    assert not any(logs[:9])
    assert {(log["Metrics/success_rate"].item(), log["Endings/failure.fallen"].item()) for log in logs[9:]} == {
        (0.25, 0.75)
    }


@pytest.mark.parametrize("envs", [1, 2, 10, 100])
def test_half_succeed_at_step_5_and_half_time_out_at_100(envs):
    quick, slow = (5, True), (100, False)
    queues = [[quick, slow] * 60] if envs == 1 else [[slow if env_id % 2 else quick] * 60 for env_id in range(envs)]
    quota, results = Quota(100, envs), []
    for endings in play(queues):
        results += endings.accepted[quota.admit(endings.envs)].tolist()
        if quota.is_met:
            break
    assert (len(results), sum(results)) == (100, 50)


def test_any_accepted_step_makes_a_success_but_success_at_end_needs_the_last_without_failure():
    """The environments: the goal only earlier; the goal at the end; the goal at the end with a failure."""
    counter, no, yes = EpisodeCounter(3, ["time_limit"]), [False] * 3, [True] * 3
    counter.collect(np.array([[True, False, False], [True, False, False], no, no, yes, no]))
    endings = counter.collect(np.array([no, [False, True, True], [False, False, True], yes, yes, yes]))
    assert endings.accepted.tolist() == [True, False, False] and endings.physical_success.all()
    assert endings.success_at_end.tolist() == [False, True, False]
