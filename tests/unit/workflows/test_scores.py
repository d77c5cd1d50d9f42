from types import SimpleNamespace

import pytest
from scipy.stats import binomtest

from rltask import UserError
from rltask.rollout.scores import Evaluation, wilson_interval


@pytest.mark.parametrize(("successes", "trials"), [(0, 500), (1, 7), (460, 500), (500, 500)])
def test_the_interval_is_wilsons(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson_interval(successes, trials) == pytest.approx(tuple(expected))


def test_the_three_kinds_of_success_are_counted_apart():
    rest = {"cause": "time_limit", "steps": 1, "total_reward": 0, "metrics": {}, "shapes": {}}
    episodes = [SimpleNamespace(accepted=i < 2, physical_success=i < 3, success_at_end=i < 1, **rest) for i in range(4)]
    summary = Evaluation("Task-v0", "zero", 0, 1, 0, True, episodes).summary()
    assert [summary[key] for key in ("accepted", "physical_success", "success_at_end")] == [2, 3, 1]
    assert [summary[f"{key}_rate"] for key in ("success", "physical_success", "success_at_end")] == [0.5, 0.75, 0.25]


def test_no_finished_episode_is_an_error_and_not_a_rate_of_zero():
    with pytest.raises(UserError, match="No episode finished"):
        Evaluation("Task-v0", "zero", 0, 1, 0, True, [])
