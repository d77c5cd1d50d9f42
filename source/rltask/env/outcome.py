"""Combines the conditions of one step into its outcome."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import torch
from torch import Tensor

from rltask.mdp.result import ConditionResult

MASKS = ("valid", "physical_success", "accepted", "failure", "time_limit", "truncation", "terminated", "truncated")


@dataclass(frozen=True, slots=True)
class Outcome:
    """One step's masks, each of shape ``(num_envs,)``. ``conditions`` is keyed ``group.name``."""

    valid: Tensor
    physical_success: Tensor
    accepted: Tensor
    failure: Tensor
    time_limit: Tensor
    truncation: Tensor
    terminated: Tensor
    truncated: Tensor
    steps: Tensor
    conditions: dict[str, ConditionResult]

    def measurement(self, name: str) -> Tensor | None:
        """A condition's ``satisfied`` mask or one of its metrics, by dotted name."""
        group, _, rest = name.partition(".")
        condition, _, metric = rest.partition(".")
        result = self.conditions.get(f"{group}.{condition}")
        return result and (result.metrics.get(metric) if metric else result.satisfied)

    def cleared(self, envs: Tensor) -> Self:
        """This outcome with the masked environments as a new episode sees them: valid, and nothing holds."""

        def zeroed(values: Tensor) -> Tensor:
            return values.masked_fill(envs.view(-1, *[1] * (values.dim() - 1)), 0)

        conditions = {
            name: ConditionResult(
                zeroed(result.satisfied),
                result.valid | envs,
                {key: zeroed(value) for key, value in result.metrics.items()},
            )
            for name, result in self.conditions.items()
        }
        masks = {name: zeroed(getattr(self, name)) for name in (*MASKS, "steps")} | {"valid": self.valid | envs}
        return replace(self, conditions=conditions, **masks)

    def report(self) -> dict[str, Any]:
        """A copy that belongs to the caller, in the form of ``info["task_outcome"]``."""
        masks = [getattr(self, name) for name in MASKS]
        for result in self.conditions.values():
            masks += (result.satisfied, result.valid)
        copies = iter(torch.stack(masks).unbind())
        report: dict[str, Any] = {name: next(copies) for name in MASKS}
        report["steps"] = self.steps.clone()
        report["conditions"] = {
            name: {
                "satisfied": next(copies),
                "valid": next(copies),
                "metrics": {key: value.clone() for key, value in result.metrics.items()},
            }
            for name, result in self.conditions.items()
        }
        return report


class OutcomeRules:
    """Decides outcomes for conditions named ``group.name``. A group of another name takes no part."""

    def __init__(self, names: Iterable[str], end_on_success: bool = True, ignore_terminations: bool = False) -> None:
        self._names = list(names)
        self._success, self._failure, self._truncation = (
            [name for name in self._names if name.startswith(f"{group}.")]
            for group in ("success", "failure", "truncation")
        )
        self._end_on_success, self._ignore_terminations = end_on_success, ignore_terminations
        self.causes = ["invalid", *self._failure, *self._truncation, "time_limit", "success"]
        """Why an episode can end, in order of precedence."""

    def decide(
        self, conditions: dict[str, ConditionResult], time_limit: Tensor, steps: Tensor, is_stable: Tensor
    ) -> Outcome:
        """``is_stable`` marks the environments whose physics is finite.

        Conditions are unsatisfied where they are invalid.
        """
        deciding = (*self._success, *self._failure, *self._truncation)
        valid = reduce(Tensor.__and__, (conditions[name].valid for name in deciding), is_stable)
        goals = [conditions[name].satisfied for name in self._success]
        physical_success = reduce(Tensor.__and__, goals) if goals else torch.zeros_like(valid)
        failure = reduce(Tensor.__or__, (conditions[name].satisfied for name in self._failure), ~valid)
        truncation = reduce(Tensor.__or__, (conditions[name].satisfied for name in self._truncation), time_limit)
        return self._conclude(valid, physical_success, failure, time_limit, truncation, steps, conditions, is_stable)

    def invalidate(self, outcome: Outcome, finite: Tensor, is_stable: Tensor) -> Outcome:
        """Fail the environments whose observations or reward are not ``finite``, which is known only after they read
        it.
        """
        valid, failure = outcome.valid & finite, outcome.failure | ~finite
        limits = (outcome.time_limit, outcome.truncation, outcome.steps)
        return self._conclude(valid, outcome.physical_success, failure, *limits, outcome.conditions, is_stable)

    def cause_masks(self, outcome: Outcome) -> list[Tensor]:
        """One mask for each of ``causes``."""
        named = [outcome.conditions[name].satisfied for name in (*self._failure, *self._truncation)]
        return [~outcome.valid, *named, outcome.time_limit, outcome.accepted]

    def blank(self, num_envs: int, device: str) -> Outcome:
        """The outcome before any step."""
        never = torch.zeros(num_envs, dtype=torch.bool, device=device)
        conditions = dict.fromkeys(self._names, ConditionResult(never, ~never))
        return self.decide(conditions, never, never.long(), ~never)

    def _conclude(
        self,
        valid: Tensor,
        physical_success: Tensor,
        failure: Tensor,
        time_limit: Tensor,
        truncation: Tensor,
        steps: Tensor,
        conditions: dict[str, ConditionResult],
        is_stable: Tensor,
    ) -> Outcome:
        # On masks, a > b is "a and not b" in one operation.
        accepted = physical_success > (failure | truncation)
        terminated = ~is_stable if self._ignore_terminations else failure
        if self._end_on_success and not self._ignore_terminations:
            terminated = terminated | accepted
        truncated = truncation > terminated
        return Outcome(
            valid, physical_success, accepted, failure, time_limit, truncation, terminated, truncated, steps, conditions
        )
