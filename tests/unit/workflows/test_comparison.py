"""Intervals over seeds, tests between settings, and how --vary is read."""

import pytest

from rltask import UserError
from rltask.rollout.comparison import OverSeeds, differences, holm, paired_p_value
from rltask.runs.variations import settings_of


def test_the_interval_over_seeds_is_students():
    # The standard deviation is 0.1, and t is 4.303 for two degrees of freedom.
    assert OverSeeds([0.4, 0.5, 0.6], 500).interval == pytest.approx((0.2516, 0.7484), abs=1e-4)


def test_seeds_that_happen_to_agree_do_not_make_a_rate_certain():
    low, high = OverSeeds([1.0, 1.0, 1.0], 500).interval
    assert 0.98 < low < 0.999 and high == 1
    (difference,) = differences({"a": OverSeeds([1.0, 1.0], 500), "b": OverSeeds([0.998, 0.998], 500)})
    assert difference.verdict == "no clear difference"


def test_only_a_gap_beyond_the_spread_of_the_seeds_is_a_difference():
    rates = {"a": [0.50, 0.55, 0.60], "b": [0.54, 0.59, 0.64], "c": [0.90, 0.95, 1.0], "lone": [0.1]}
    found = differences({name: OverSeeds(own, 500) for name, own in rates.items()})
    assert {(each.first, each.second): each.verdict for each in found} == {
        ("a", "b"): "no clear difference",
        ("a", "c"): "the second is better",
        ("b", "c"): "the second is better",
    }


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([]) == []


def test_paired_verdicts_count_only_where_they_change():
    assert paired_p_value([True] * 100, [True] * 94 + [False] * 6) == pytest.approx(2 / 2**6)
    assert paired_p_value([True, False], [True, False]) == 1


def test_values_part_at_commas_outside_brackets_and_keep_their_text():
    assert settings_of(["a=1e-3, 0.10", "b.c=[1,2],{x: 1, y: 2}"]) == [
        ("a=1e-3", "b.c=[1,2]"),
        ("a=1e-3", "b.c={x: 1, y: 2}"),
        ("a=0.10", "b.c=[1,2]"),
        ("a=0.10", "b.c={x: 1, y: 2}"),
    ]
    assert settings_of([]) == [()]


@pytest.mark.parametrize("wrong", [["a=1"], ["a"], ["=1,2"], ["a=1,1"], ["a=[1,2"], ["a=1,2", "a=3,4"], ["b=1,2"]])
def test_what_varies_nothing_is_refused(wrong):
    with pytest.raises(UserError, match="vary"):
        settings_of(wrong, ["b=0"])


def test_too_many_combinations_are_refused_before_they_are_listed():
    with pytest.raises(UserError, match="limit is 256"):
        settings_of([f"key{index}=1,2" for index in range(60)])
