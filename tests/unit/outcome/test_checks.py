"""What a condition must return."""

import pytest
import torch

from rltask import ConditionResult, UserError
from rltask.mdp.result_checker import ResultChecker

MASK, METRIC = torch.ones(3, dtype=torch.bool), torch.zeros(3)


@pytest.fixture
def check():
    return ResultChecker("success.goal", 3, torch.device("cpu"))


@pytest.mark.parametrize(
    ("result", "fault"),
    [
        (MASK, "not a ConditionResult"),
        ((MASK, MASK, {}), "not a ConditionResult"),
        (ConditionResult(MASK.numpy(), MASK), "not a tensor"),
        (ConditionResult(MASK, True), "`valid` as bool"),
        (ConditionResult(MASK.float(), MASK), "not torch.bool"),
        (ConditionResult(MASK[:, None], MASK), r"shape \(3, 1\)"),
        (ConditionResult(MASK, MASK[:2]), r"shape \(2,\)"),
        (ConditionResult(MASK.to("meta"), MASK), "device meta"),
        (ConditionResult(MASK, MASK, [METRIC]), "not a dict"),
        (ConditionResult(MASK, MASK, {"distance": 0.5}), "`distance` as float"),
        (ConditionResult(MASK, MASK, {"distance": METRIC.mean()}), r"shape \(\)"),
        (ConditionResult(MASK, MASK, {"distance": METRIC.to("meta")}), "device meta"),
    ],
)
def test_a_wrong_type_shape_or_device_names_the_condition(check, result, fault):
    with pytest.raises(UserError, match=rf"'success\.goal'.*{fault}"):
        check(result)


@pytest.mark.parametrize("metrics", [{}, {"gap": METRIC}, {"distance": METRIC[:, None]}, {"distance": METRIC.double()}])
def test_a_metric_keeps_its_name_shape_and_dtype(check, metrics):
    check(ConditionResult(MASK, MASK, {"distance": METRIC}))
    with pytest.raises(UserError, match=r"'success\.goal' changed"):
        check(ConditionResult(MASK, MASK, metrics))


def test_an_invalid_condition_is_never_satisfied(check):
    assert check(ConditionResult(MASK, torch.tensor([True, False, True]))).satisfied.tolist() == [True, False, True]


def test_a_condition_may_reuse_its_buffers(check):
    mask, metric = MASK.clone(), torch.ones(3, 2)
    checked = check(ConditionResult(mask, mask, {"offset": metric}))
    mask.zero_(), metric.zero_()
    assert checked.satisfied.all() and checked.valid.all() and checked.metrics["offset"].all()
