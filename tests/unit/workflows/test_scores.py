import pytest
from scipy.stats import binomtest

from rltask import UserError
from rltask.workflows.scores import Evaluation, wilson_interval


@pytest.mark.parametrize(("successes", "trials"), [(0, 500), (1, 7), (460, 500), (500, 500)])
def test_the_interval_is_wilsons(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson_interval(successes, trials) == pytest.approx(tuple(expected))


def test_no_finished_episode_is_an_error_and_not_a_rate_of_zero():
    with pytest.raises(UserError, match="No episode finished"):
        Evaluation("Task-v0", "zero", 0, 1, 0, True, [])
