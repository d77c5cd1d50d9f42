"""The deployment: everything that defines one task."""

import math
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, ValidationInfo, field_validator, model_validator

from rltask.assets.model_files import LATEST_PHYSICS
from rltask.declaration.cues import cues_by_arm, order_problems
from rltask.declaration.fields import (
    CONFIG_METHODS,
    Count,
    Device,
    Distinct,
    EmptyIfNull,
    EmptyMappingIfNull,
    Flag,
    Identifier,
    Index,
    Location,
    Model,
    Name,
    Positive,
    fail_at,
    not_reserved,
)
from rltask.declaration.fingerprint import fingerprint
from rltask.declaration.physics import PhysicsConfig
from rltask.declaration.program import NO_HAND, TaskProgram
from rltask.declaration.references import TargetKey
from rltask.declaration.scene import Scene
from rltask.declaration.scope import TermLookup
from rltask.declaration.shape_sets import ShapeGroup
from rltask.declaration.steps import Step
from rltask.declaration.terms import (
    ActionTerm,
    CommandTerm,
    CurriculumTerm,
    EventTerm,
    ObservationTerm,
    RewardTerm,
    RLTask,
    nested,
)
from rltask.errors import suggest

MAX_ENVS, MAX_STEPS = 65_536, 100
IMAGE, TAKEN = "camera_image", ("policy", "critic", "obs", "actions")
PLACES = "randomize_rigid_object_pose"
DEFAULT_OBSERVATIONS = ("robot/qpos", "robot/qvel", "robot/qf")
RESERVED_TERMS = frozenset(f"{CONFIG_METHODS} debug_vis".split())
RESERVED_ENTRIES = frozenset(
    f"{CONFIG_METHODS} concatenate_dim concatenate_terms enable_corruption flatten_history_dim history_length "
    "history_order".split()
)
_RENAME = "Isaac Lab uses it for a setting, so give the term another name."

TermName = Annotated[Name, not_reserved(RESERVED_TERMS, _RENAME)]
EnvCount = Annotated[Count, Field(le=MAX_ENVS)]
DefaultObservation = Literal["robot/qpos", "robot/qvel", "robot/qf"]


def _finite(value: JsonValue) -> JsonValue:
    if any(isinstance(item, float) and not math.isfinite(item) for item in nested(value)):
        raise ValueError("expected finite numbers.")
    return value


class Env(Model):
    sim_steps_per_control: Annotated[Count, Field(le=1000)] = 4
    ignore_terminations: Flag = False
    default_observations: Annotated[list[DefaultObservation], EmptyIfNull, Distinct] = list(DEFAULT_OBSERVATIONS)
    actions: Annotated[dict[TermName, ActionTerm], EmptyMappingIfNull] = {}
    observations: Annotated[dict[Name, ObservationTerm], EmptyMappingIfNull] = {}
    rewards: Annotated[dict[Name, RewardTerm], EmptyMappingIfNull] = {}
    events: Annotated[dict[Name, EventTerm], EmptyMappingIfNull] = {}
    commands: Annotated[dict[TermName, CommandTerm], EmptyMappingIfNull] = {}
    curriculum: Annotated[dict[Name, CurriculumTerm], EmptyMappingIfNull] = {}
    extensions: Annotated[dict[str, Annotated[JsonValue, AfterValidator(_finite)]], EmptyMappingIfNull] = {}

    @property
    def entries(self) -> dict[str, list[ObservationTerm]]:
        """Each entry of the observation with the file's terms for it. A default entry may have none."""
        entries: dict[str, list[ObservationTerm]] = {name: [] for name in self.default_observations}
        for key, term in self.observations.items():
            if term.func != IMAGE:
                entries.setdefault(term.name or key, []).append(term)
        return entries

    @property
    def images(self) -> dict[str, ObservationTerm]:
        """Each is an observation group of its own."""
        return {term.name or key: term for key, term in self.observations.items() if term.func == IMAGE}

    @property
    def vector_groups(self) -> list[str]:
        return list(dict.fromkeys(["policy", *(term.group for term in self.observations.values())]))

    @property
    def observation_groups(self) -> list[str]:
        return [*self.vector_groups, *self.images]

    @model_validator(mode="after")
    def _check_entries(self) -> Self:
        names, settings, problems = list[str](self.default_observations), set(), list[tuple[Location, str]]()
        for key, term in self.observations.items():
            name, location = term.name or key, ("observations", key, "name")
            for setting in (each for each in ("noise", "clip", "scale", "history_length") if getattr(term, each)):
                if (name, setting) in settings:
                    problems.append(
                        ((*location[:2], setting), f"the entry '{name}' already has `{setting}`. Set it once.")
                    )
                settings.add((name, setting))
            if name in self.images and term.model_dump(exclude_defaults=True).keys() - {"func", "params", "name"}:
                problems.append((location[:2], "an image goes to the policy as it is, and takes only `params`."))
            elif name in self.images and not (re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and name not in TAKEN):
                problems.append((location[:2], f"an image's name is of letters, digits and _, and none of {TAKEN}."))
            elif term.mode == "modify" and name not in names:
                problems.append(
                    (location, f"there is no entry '{name}' above this one to modify. {suggest(name, names)}")
                )
            elif term.mode == "add" and name in names:
                problems.append((location, f"the entry '{name}' exists. Choose another name, or use `mode: modify`."))
            elif name in RESERVED_ENTRIES or name.startswith("__"):
                problems.append((location, f"'{name}' is reserved. {_RENAME}"))
            names += [name] * (term.mode == "add")
        if all(terms and terms[0].group == "critic" for terms in self.entries.values()):
            problems.append(
                (("observations",), "the policy observes nothing. Add a term, or keep the default observations.")
            )
        return fail_at(problems) if problems else self


class Deployment(Scene):
    """A checked task, with its components merged and its defaults filled in."""

    id: Identifier
    description: Annotated[str, Field(max_length=2000)] | None = None
    physics: Annotated[
        Literal["default", "physx", "newton"], AfterValidator(lambda name: "physx" if name == "default" else name)
    ]
    physics_version: Annotated[Count, Field(le=LATEST_PHYSICS)] = LATEST_PHYSICS
    physics_config: PhysicsConfig = Field(default={}, validate_default=True)  # pyright: ignore[reportAssignmentType]
    max_episode_steps: Count = 300
    num_envs: EnvCount | None = None
    seed: Index | None = None
    device: Device = "auto"
    arena_space: Positive = 3.0
    max_episodes: Count | None = None
    shapes: ShapeGroup | None = None
    env: Env = Field(default_factory=Env)
    rl_task: RLTask | None = None
    task_program: TaskProgram | None = None
    demonstration: Annotated[list[Step], Field(min_length=1, max_length=MAX_STEPS)] | None = None

    @field_validator("task_program", mode="before")
    @classmethod
    def _check_one_judge(cls, program: Any, info: ValidationInfo) -> Any:
        if program is not None and info.data.get("rl_task") is not None:
            raise ValueError("a task file has `rl_task` or `task_program`, not both. Split it into two files.")
        return program

    @model_validator(mode="after")
    def _check_together(self, info: ValidationInfo) -> Self:
        problems = [*self._problems(info.context.terms)] if info.context else []
        return fail_at(problems) if problems else self

    def _problems(self, terms: TermLookup) -> Iterator[tuple[Location, str]]:
        """The mistakes that lie between terms, each of which is valid."""
        if not self.env.actions:
            yield ("env", "actions"), "a task needs an action, such as `arm: {func: RelativeJointPositionAction}`."
        if self.demonstration and not (self.rl_task and self.rl_task.success):
            yield ("demonstration",), "a demonstration is judged by `rl_task.success`. Add a condition there."
        yield from order_problems(self.demonstration or [], self)
        for index, entity in enumerate(self.rigid_object if self.physics == "newton" else ()):
            if entity.is_varied and (
                {shape.shape_type for shape in entity.shapes} not in ({"Cube"}, {"Sphere"}, {"Cylinder"})
            ):
                message = "on Newton, an object's shapes are sizes of one primitive. Use `physics: physx` for others."
                yield ("rigid_object", index, "shape"), message
        if self.shapes and not self.varied:
            yield ("shapes",), "this chooses among an object's shapes, and no object has several."
        if self.shapes == "held_out" and not any(entity.held_out for entity in self.varied.values()):
            yield ("shapes",), "no object has `held_out` shapes."
        for name, event in self.env.events.items():
            heights = [end[2] for end in event.params.get("position_range") or ()] if event.func == PLACES else []
            if len(set(heights)) > 1 and terms.is_builtin(PLACES) and event.params["entity_cfg"].uid in self.varied:
                message = "an object with several shapes starts at rest on what is below it. Give both ends one z."
                yield ("env", "events", name, "params", "position_range"), message
        for key in filter(dict(self).get, ("task_program", "demonstration")):
            yield from (((key,), problem) for problem in self._scripting_problems(terms))
        for section in ("actions", "observations", "rewards", "events", "curriculum"):
            for name, term in getattr(self.env, section).items():
                try:
                    kind = term.kind_of(dict(term))
                    if kind and term.func:
                        terms.find(kind, term.func).check_in_task(term, self, terms)
                except ValueError as error:
                    yield ("env", section, name, "params"), str(error)
        entries = self.env.entries
        for key, term in self.env.observations.items():
            width = self._width(entries[term.name or key], terms) if isinstance(term.scale, list) else None
            if isinstance(term.scale, list) and width not in (None, len(term.scale)):
                message = f"expected one number, or {width} for this entry's values, not {len(term.scale)}."
                yield ("env", "observations", key, "scale"), message

    def _scripting_problems(self, terms: TermLookup) -> Iterator[str]:
        driven, program = [], self.task_program
        for name, term in self.env.actions.items():
            spec, robot = terms.find("action", term.func), self.robot_of(term.params)
            if not hasattr(spec.target, "encode") or term.params.get("scale") == 0:
                yield f"a script cannot act through `env.actions.{name}`. Use a position or TCP action with a scale."
                return
            driven += [(robot.uid, joint) for joint in spec.target.joints(robot, term.params)]
        if program and program.part_name is None and len(self.all_robots) > 1:
            yield f"the task has several robots, so say which one acts, as in `part_name: {self.robot.uid}/arm`."
        grips = {program.part_name: any(segment.gripper for segment in program.segments)} if program else {}
        for arm, cues in cues_by_arm(self.demonstration or [], self).items():
            grips[arm] = any(cue.kind in ("pick", "take", "move_joint", "gripper") for cue in cues)
        for arm, is_gripping in grips.items():
            robot = self.robot_of(arm)
            if (hand := robot.hand_of(arm)) is None and is_gripping:
                yield NO_HAND.replace("the robot", f"'{arm}'" if arm else "the robot")
            parts = [arm or robot.default_part, *([hand] if hand and is_gripping else [])]
            joints = [joint for part in parts for joint in robot.driven_joints(part, None, part)]
            if missing := [joint for joint in joints if (robot.uid, joint) not in driven]:
                advice = ", or remove `env.actions` to get one for all joints" * bool(program)
                whose = f" of '{robot.uid}'" * (len(self.all_robots) > 1)
                yield f"this moves {', '.join(missing)}{whose}, which no action drives. Add an action for them{advice}."

    def _width(self, entry: list[ObservationTerm], terms: TermLookup) -> int | None:
        if not all(terms.is_builtin(term.func) for term in entry if term.func):
            return None
        if entry[0].func and entry[0].mode == "add":
            return terms.find("observation", entry[0].func).width(entry[0].params, self)
        return len(self.robot_joint_names)

    @property
    def step_dt(self) -> float:
        return self.physics_config.physics_dt * self.env.sim_steps_per_control

    @property
    def targets_read(self) -> list[str]:
        blocks = [self.env, self.rl_task, self.task_program, self.demonstration]
        return list(dict.fromkeys(str(value) for value in nested(blocks) if isinstance(value, TargetKey)))

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.resolved())

    def resolved(self) -> dict[str, Any]:
        """Plain data that loads as this task file again, with no component and no reliance on defaults."""
        data = self.model_dump(mode="json")
        return data | {"ground": data["ground"] or False, "robot": None if self.robots else data["robot"]}
