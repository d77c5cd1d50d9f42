"""The deployment: everything that defines one task."""

import hashlib
import json
import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, ValidationInfo, model_validator

from rltask.assets.model_files import LATEST_PHYSICS
from rltask.declaration.fields import (
    Count,
    Device,
    Distinct,
    EmptyIfNull,
    EmptyMappingIfNull,
    Flag,
    Identifier,
    Index,
    Model,
    Name,
    Positive,
    fail_at,
)
from rltask.declaration.physics import PhysicsConfig
from rltask.declaration.program import TaskProgram
from rltask.declaration.references import TargetKey
from rltask.declaration.scene import Scene
from rltask.declaration.terms import (
    CONDITION_GROUPS,
    ActionTerm,
    CommandTerm,
    CurriculumTerm,
    EventTerm,
    ObservationTerm,
    RewardTerm,
    RLTask,
    nested,
)

MAX_ROWS = 65_536
RUN_TIME_KEYS = ("num_envs", "seed", "device", "arena_space", "max_episodes")
TERM_SECTIONS = ("actions", "observations", "rewards", "events", "commands", "curriculum")
DEFAULT_OBSERVATIONS = ("robot/qpos", "robot/qvel", "robot/qf")
LATER_PARAMETERS = ("axes_cfg", "finger_links", "away_from_cfg", "min_distance")
"""Added to terms after a release. Left unset, they do not change the fingerprint that earlier runs have stored."""

Rows = Annotated[Count, Field(le=MAX_ROWS)]
DefaultObservation = Literal["robot/qpos", "robot/qvel", "robot/qf"]


def _finite(value: JsonValue) -> JsonValue:
    if any(isinstance(item, float) and not math.isfinite(item) for item in nested(value)):
        raise ValueError("expected finite numbers.")
    return value


class Env(Model):
    sim_steps_per_control: Annotated[Count, Field(le=1000)] = 4
    ignore_terminations: Flag = False
    default_observations: Annotated[list[DefaultObservation], EmptyIfNull, Distinct] = list(DEFAULT_OBSERVATIONS)
    actions: Annotated[dict[Name, ActionTerm], EmptyMappingIfNull] = {}
    observations: Annotated[dict[Name, ObservationTerm], EmptyMappingIfNull] = {}
    rewards: Annotated[dict[Name, RewardTerm], EmptyMappingIfNull] = {}
    events: Annotated[dict[Name, EventTerm], EmptyMappingIfNull] = {}
    commands: Annotated[dict[Name, CommandTerm], EmptyMappingIfNull] = {}
    curriculum: Annotated[dict[Name, CurriculumTerm], EmptyMappingIfNull] = {}
    extensions: Annotated[dict[str, Annotated[JsonValue, AfterValidator(_finite)]], EmptyMappingIfNull] = {}

    @property
    def entries(self) -> dict[str, list[ObservationTerm]]:
        """Each entry of the observation with the file's terms for it. A default entry may have none."""
        entries: dict[str, list[ObservationTerm]] = {name: [] for name in self.default_observations}
        for key, term in self.observations.items():
            entries.setdefault(term.name or key, []).append(term)
        return entries

    @property
    def observation_groups(self) -> list[str]:
        return list(dict.fromkeys(["policy", *(term.group for term in self.observations.values())]))

    @model_validator(mode="after")
    def _check_scales(self, info: ValidationInfo) -> Self:
        if info.context is None:
            return self
        entries, problems = self.entries, []
        for key, term in self.observations.items():
            if not isinstance(term.scale, list):
                continue
            entry = term.name or key
            if (width := self._width(entry, entries[entry], info.context)) not in (None, len(term.scale)):
                message = f"expected one number, or {width} for this entry's values, not {len(term.scale)}."
                problems.append((("observations", key, "scale"), message))
        return fail_at(problems) if problems else self

    def _width(self, entry: str, declared: list[ObservationTerm], scope: Any) -> int | None:
        terms = [term for term in declared if term.func]
        if not all(scope.terms.is_builtin(term.func) for term in terms):
            return None
        if terms and terms[0].mode == "add":
            return scope.terms.find("observation", terms[0].func).width(terms[0].params, scope)
        robot = scope.descriptions.get(scope.robot) if entry in self.default_observations else None
        return robot and len(robot.joints)


class Deployment(Scene):
    """A checked deployment, with its components merged and its defaults filled in."""

    id: Identifier
    physics: Annotated[
        Literal["default", "physx", "newton"], AfterValidator(lambda name: "physx" if name == "default" else name)
    ]
    physics_version: Annotated[Count, Field(le=LATEST_PHYSICS)] = LATEST_PHYSICS
    physics_config: PhysicsConfig = Field(default={}, validate_default=True)  # pyright: ignore[reportAssignmentType]
    max_episode_steps: Count = 300
    num_envs: Rows | None = None
    seed: Index | None = None
    device: Device = "auto"
    arena_space: Positive = 3.0
    max_episodes: Count | None = None
    env: Env = Field(default_factory=Env)
    rl_task: RLTask | None = None
    task_program: TaskProgram | None = None

    @property
    def step_dt(self) -> float:
        return self.physics_config.physics_dt * self.env.sim_steps_per_control

    @property
    def targets_read(self) -> list[str]:
        blocks = [self.env, self.rl_task, self.task_program]
        return list(dict.fromkeys(str(value) for value in nested(blocks) if isinstance(value, TargetKey)))

    def resolved(self) -> dict[str, Any]:
        """Plain data that loads as this deployment again, with no component and no reliance on defaults."""
        data = self.model_dump(mode="json")
        return data | {"ground": data["ground"] or False}

    def declaration(self) -> dict[str, Any]:
        """What makes two deployments the same task: all but the run-time choices, with the order of terms."""
        data = without_run_time_keys(self.resolved())
        if self.physics_version == 1:
            # The releases that had only this version had no key for it.
            del data["physics_version"]
        _list_terms(data["env"], TERM_SECTIONS)
        _list_terms(data["rl_task"] or {}, CONDITION_GROUPS)
        # The order of solver_cfg decides this.
        data["robot"]["default part"] = self.robot.default_part
        return _canonical(data)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.declaration()).encode()).hexdigest()[:16]


def without_run_time_keys(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in RUN_TIME_KEYS}


def _list_terms(block: dict[str, Any], sections: tuple[str, ...]) -> None:
    for section in block.keys() & set(sections):
        block[f"order of {section}"] = list(block[section])


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if item is not None or key not in LATER_PARAMETERS}
        if isinstance(value.get("conditions"), dict):
            _list_terms(value, ("conditions",))
        return {key: _canonical(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def first_difference(old: Any, new: Any, path: str = "") -> str | None:
    """Where two declarations first differ, with both values."""
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = [(f"{path}.{key}", old.get(key, "absent"), new.get(key, "absent")) for key in old | new]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and dict in map(type, old):
        pairs = [(f"{path}[{index}]", *pair) for index, pair in enumerate(zip(old, new, strict=True))]
    else:
        return None if old == new else f"{path.removeprefix('.')}: {json.dumps(old)} became {json.dumps(new)}"
    return next(filter(None, (first_difference(a, b, key) for key, a, b in pairs)), None)
