"""The terms of each manager, and the ``rl_task`` block."""

from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, ValidationError, ValidationInfo, WrapValidator, field_validator, model_validator

from rltask.declaration.fields import (
    Count,
    EmptyMappingIfNull,
    Flag,
    Index,
    Model,
    Name,
    NonNegative,
    Number,
    Range,
    either,
    explain,
    fail_at,
)
from rltask.declaration.references import ConditionName

CONDITION_GROUPS = ("success", "failure", "truncation", "signals")
TERM_SECTIONS = ("actions", "observations", "rewards", "events", "commands", "curriculum")
DEFAULT_INTERVAL = 10


class Term(Model):
    """A named function or class with its parameters, checked against its signature."""

    kind: ClassVar[str]

    func: str
    params: Any = Field(default=None, validate_default=True)

    @classmethod
    def kind_of(cls, fields: dict[str, Any]) -> str | None:
        return cls.kind

    @field_validator("func")
    @classmethod
    def _check_func(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name is not None and (kind := cls.kind_of(info.data)) and info.context is not None:
            info.context.terms.find(kind, name)
        return name

    @field_validator("params")
    @classmethod
    def _check_params(cls, params: Any, info: ValidationInfo) -> Any:
        name, kind = info.data.get("func"), cls.kind_of(info.data)
        if name is None or kind is None or info.context is None:
            return {} if params is None else params
        return info.context.terms.find(kind, name).check_params(params, info.context)


class ActionTerm(Term):
    kind = "action"


class CommandTerm(Term):
    kind = "command"


class CurriculumTerm(Term):
    kind = "curriculum"


class ConditionTerm(Term):
    kind = "condition"

    def unwrapped(self) -> list["ConditionTerm"]:
        """This condition, then each that it wraps, as ``held_for`` and ``not`` do."""
        inner = self.params.get("condition")
        return [self, *(inner.unwrapped() if isinstance(inner, ConditionTerm) else ())]

    @property
    def parts(self) -> dict[str, "ConditionTerm"]:
        """The named conditions that it combines."""
        named = self.unwrapped()[-1].params.get("conditions")
        items = named.items() if isinstance(named, dict) else ()
        return {name: part for name, part in items if isinstance(part, ConditionTerm)}


class FilterTerm(Term):
    """One of Isaac Lab's observation modifiers."""

    kind = "filter"


def name_conditions(conditions: Any) -> Any:
    """A list of conditions as a mapping: each is named after its function, and numbered if that repeats."""
    if not isinstance(conditions, list):
        return conditions
    named: dict[str, Any] = {}
    for position, condition in enumerate(conditions, start=1):
        name = str(condition.get("func") if isinstance(condition, dict) else position).replace(".", "_")
        named[f"{name}_{position}" if name in named else name] = condition
    return named


def _listed_or_named(conditions: Any, handler: Any) -> Any:
    named = name_conditions(conditions)
    try:
        return handler(named)
    except ValidationError as error:
        if named is conditions:
            raise
        positions = {name: position for position, name in enumerate(named)}
        fail_at(((*[positions[key] for key in e["loc"][:1]], *e["loc"][1:]), explain(e, ())) for e in error.errors())


ChildConditions = Annotated[
    dict[Name, ConditionTerm],
    Field(min_length=1),
    WrapValidator(_listed_or_named, json_schema_input_type=dict[str, ConditionTerm] | list[ConditionTerm]),
]


class Combination(Model):
    """Holds where ``all`` of some conditions do, or ``any`` of them."""

    all: Annotated[list[ConditionName], Field(min_length=1)] | None = None
    any: Annotated[list[ConditionName], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if (self.all is None) == (self.any is None):
            raise ValueError("give either `all: [NAME, ...]` or `any: [NAME, ...]`.")
        return self


if TYPE_CHECKING:
    Gate = str | Combination | list[str | Combination]
else:
    _Clause = either(ConditionName, Combination, dict | Combination)
    Gate = either(_Clause, Annotated[list[_Clause], Field(min_length=1)], list)


class RewardTerm(Term):
    kind = "reward"

    weight: Number = 1.0
    mode: Literal["add"] = "add"
    when: Gate | None = None
    unless: Gate | None = None
    once: Flag = False

    @model_validator(mode="after")
    def _check_once(self) -> Self:
        if self.once and not (self.when or self.unless):
            fail_at([(("once",), "`once` pays on the first step that passes the gate. Add `when` or `unless`.")])
        return self


class EventTerm(Term):
    kind = "event"

    mode: Literal["startup", "reset", "interval"] = "reset"
    interval_step: Count = DEFAULT_INTERVAL

    @field_validator("mode")
    @classmethod
    def _check_mode(cls, mode: str, info: ValidationInfo) -> str:
        if info.context is not None and "func" in info.data:
            info.context.terms.find("event", info.data["func"]).check_mode(mode)
        return mode

    @model_validator(mode="after")
    def _check_interval(self) -> Self:
        if self.mode != "interval" and self.interval_step != DEFAULT_INTERVAL:
            fail_at([(("interval_step",), "this has no effect without `mode: interval`.")])
        return self


class Noise(Model):
    """Added to an observation in training: ``uniform`` over a range, or ``gaussian`` with a standard deviation."""

    uniform: Range | None = None
    gaussian: NonNegative | None = None

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if (self.uniform is None) == (self.gaussian is None):
            raise ValueError("give either `uniform: [low, high]` or `gaussian: STD`.")
        return self


class _ObservationMode(Model):
    mode: Literal["add", "modify"] = "add"


if TYPE_CHECKING:
    Scale = float | list[float]
else:
    Scale = either(Number, list[Number], list)


class ObservationTerm(Term, _ObservationMode):
    """Adds an entry, or with ``mode: modify`` transforms or post-processes the entry called ``name``."""

    func: str | None = None  # pyright: ignore[reportIncompatibleVariableOverride, reportGeneralTypeIssues]
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    group: Literal["policy", "critic"] = "policy"
    modifiers: list[FilterTerm] = []
    noise: Noise | None = None
    clip: Range | None = None
    scale: Scale | None = None
    history_length: Annotated[Index, Field(le=1000)] = 0

    @classmethod
    def kind_of(cls, fields: dict[str, Any]) -> str | None:
        return {"add": "observation", "modify": "modifier"}.get(fields.get("mode", ""))

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.func is None and (self.mode == "add" or self.params != {}):
            fail_at([(("func",), "this key is required. Add it.")])
        if self.mode == "modify" and self.group != "policy":
            fail_at([(("group",), "an entry stays in the group that it was added to. Remove this key.")])
        return self


Conditions = Annotated[dict[Name, ConditionTerm], EmptyMappingIfNull]


class RLTask(Model):
    """Measured conditions. ``signals`` end nothing; they are there for rewards, observations and logs."""

    success: Conditions = {}
    failure: Conditions = {}
    truncation: Conditions = {}
    signals: Conditions = {}
    end_on_success: Flag = True

    def condition(self, dotted: str) -> ConditionTerm:
        """By a name such as ``success.task.lifted``."""
        group, name, *parts = dotted.split(".")
        return reduce(lambda term, part: term.parts[part], parts, getattr(self, group)[name])


def nested(value: Any) -> Iterator[Any]:
    """A model or container, and everything inside it."""
    yield value
    if isinstance(value, Model):
        value = dict(value)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from nested(item)
