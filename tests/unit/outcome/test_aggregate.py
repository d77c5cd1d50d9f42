"""The outcome rules on tensors."""

import ast
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from unit.outcome.table import COLUMNS, TABLE

from rltask import ConditionResult
from rltask.env import endings, faults, outcome
from rltask.env.outcome import MASKS, OutcomeRules
from rltask.mdp.result import is_finite
from rltask.mdp.result_checker import ResultChecker

YES, NO = torch.tensor([True]), torch.tensor([False])


def decide(rules, conditions, last=False, sound=True):
    """``conditions`` maps each name to (satisfied, valid) for one environment."""
    results = {
        name: ResultChecker(name, 1, YES.device)(ConditionResult(*(torch.tensor([flag]) for flag in flags)))
        for name, flags in conditions.items()
    }
    return rules.decide(results, torch.tensor([last]), torch.tensor([1]), torch.tensor([sound]))


def cause(rules, decided):
    if not decided.terminated | decided.truncated:
        return None
    return next(name for name, mask in zip(rules.causes, rules.cause_masks(decided), strict=True) if mask)


@pytest.mark.parametrize(
    ("setting", "case"), [(setting, case) for setting in TABLE for case in TABLE[setting]], ids=str
)
def test_outcome_table(setting, case):
    holds = case.holds.split()
    conditions = {
        name: (name.split(".")[1] in holds, True) for name in ("success.goal", "failure.fallen", "truncation.high")
    }
    conditions["failure.other"] = (False, "invalid" not in holds)
    rules = OutcomeRules(conditions, setting != "no_end_on_success", setting == "ignore_terminations")
    decided = decide(rules, conditions, last="last" in holds)
    assert {name: bool(getattr(decided, name)) for name in COLUMNS} == case.expected
    assert cause(rules, decided) == case.cause


group = st.lists(st.tuples(st.booleans(), st.sampled_from([True] * 5 + [False])), max_size=3)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(group, group, group, group, st.tuples(*[st.booleans()] * 4))
def test_any_conditions_agree_with_a_plain_reading_of_the_rules(success, failure, truncation, signals, flags):
    last, finite, end_on_success, ignore = flags
    groups = {"signals": signals, "truncation": truncation, "success": success, "failure": failure}
    conditions = {f"{name}.c{9 - index}": item for name, items in groups.items() for index, item in enumerate(items)}
    rules = OutcomeRules(conditions, end_on_success, ignore)
    decided = rules.invalidate(decide(rules, conditions, last), torch.tensor([finite]), YES)

    valid = finite and all(ok for _, ok in success + failure + truncation)
    physical = bool(success) and all(map(all, success))
    failed, cut = any(map(all, failure)) or not valid, any(map(all, truncation)) or last
    accepted = physical and not failed and not cut
    terminated = (failed or (accepted and end_on_success)) and not ignore
    expected = (valid, physical, accepted, failed, last, cut, terminated, cut and not terminated)
    assert tuple(bool(getattr(decided, name)) for name in MASKS) == expected

    held = [
        name
        for kind in ("failure", "truncation")
        for name in conditions
        if name.startswith(kind) and all(conditions[name])
    ]
    causes = ["invalid"] * (not valid) + held + ["time_limit"] * last + ["success"]
    assert cause(rules, decided) == (causes[0] if terminated or cut else None)


@pytest.mark.parametrize("end_on_success", [True, False])
@pytest.mark.parametrize("ignore_terminations", [True, False])
def test_physics_that_is_not_finite_ends_the_env_under_any_settings(end_on_success, ignore_terminations):
    rules = OutcomeRules(["success.goal"], end_on_success, ignore_terminations)
    decided = decide(rules, {"success.goal": (True, True)}, last=True, sound=False)
    assert decided.terminated and not decided.truncated and not decided.accepted
    assert cause(rules, decided) == "invalid"


def test_clearing_some_envs_keeps_the_others():
    both = torch.tensor([True, True])
    results = {"success.goal": ConditionResult(both, both, {"offset": torch.ones(2, 3)})}
    decided = OutcomeRules(results).decide(results, ~both, torch.tensor([4, 4]), both)
    cleared = decided.cleared(torch.tensor([True, False]))
    assert cleared.accepted.tolist() == cleared.measurement("success.goal").tolist() == [False, True]
    assert cleared.measurement("success.goal.offset").tolist() == [[0, 0, 0], [1, 1, 1]]
    assert cleared.steps.tolist() == [0, 4] and cleared.valid.all() and decided.accepted.all()


def test_finite_envs():
    values = torch.tensor([[3e38, 3e38], [torch.nan, 0], [torch.inf, -torch.inf], [0, -torch.inf]])
    assert is_finite(values).tolist() == [True, False, False, False]
    assert is_finite(values[:, 0]).tolist() == [True, False, False, True]


def test_the_code_that_aggregates_imports_no_condition_and_no_simulator():
    files = [Path(module.__file__) for module in (endings, faults, outcome)]
    nodes = [
        node for file in files for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)
    ]
    foreign = {node.module for node in nodes if node.module.startswith(("rltask", "isaaclab"))}
    assert foreign == {"rltask.mdp.result"}
