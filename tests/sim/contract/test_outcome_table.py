"""The outcome rules through real physics, with built-in terms only."""

import pytest
from sim.contract import scenarios
from unit.outcome.table import TABLE


@pytest.mark.parametrize("setting", TABLE)
def test_outcome_table(setting):
    scenarios.check_outcome_table(setting, len(TABLE[setting]) + 1, "cpu")


def test_a_short_training_sees_no_invalid_env(tmp_path):
    scenarios.check_short_training(tmp_path / "run", 8, "cpu")
