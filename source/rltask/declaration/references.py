"""Parameter types that name something else in the task file."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    GetJsonSchemaHandler,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import CoreSchema

from rltask.assets.description import Description
from rltask.declaration.fields import Model, Name, Patterns, Vector3
from rltask.declaration.patterns import match_names
from rltask.declaration.scope import Scope, declared
from rltask.errors import suggest

TCP = "tcp"


def is_tcp(uid: str) -> bool:
    """``tcp`` may follow a robot or a part, as in ``left/tcp``."""
    return uid.rpartition("/")[2] == TCP


def tcp_of(part: str | None) -> str:
    return f"{part}/{TCP}" if part else TCP


class EntityRef(Model):
    """A scene entity, optionally narrowed to joints or links. ``tcp`` is the robot's tool centre point."""

    kinds: ClassVar[tuple[str, ...]] = ("articulation", "dynamic", "kinematic", "static", TCP)
    is_single_frame: ClassVar[bool] = False

    uid: str
    joint_names: Patterns | None = None
    link_names: Patterns | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"uid": value} if isinstance(value, str) else value

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        full = handler.resolve_ref_schema(reference := handler(schema))
        full["type"] = ["object", "string"]
        return reference

    @field_validator("uid")
    @classmethod
    def _check_uid(cls, uid: str, info: ValidationInfo) -> str:
        scope: Scope | None = info.context
        if scope is not None and scope.kinds is not None:
            if uid == TCP and TCP in cls.kinds and scope.has_several_robots:
                raise scope.which_robot(TCP)
            tcps = [tcp_of(each) for each in scope.robots] if scope.has_several_robots else [TCP]
            tcps += [uid] * (uid in map(tcp_of, [*scope.robots, *(scope.parts or ())]))
            kinds = scope.kinds | dict.fromkeys(tcps, TCP)
            valid = [name for name, kind in kinds.items() if kind in cls.kinds]
            if uid not in valid:
                found = (
                    f"this term cannot use '{uid}' ({kinds[uid]})" if uid in kinds else f"there is no entity '{uid}'"
                )
                raise ValueError(f"{found}. {suggest(uid, valid)}")
        return uid

    @field_validator("joint_names", "link_names")
    @classmethod
    def _check_names(cls, patterns: list[str] | None, info: ValidationInfo) -> list[str] | None:
        scope: Scope | None = info.context
        uid = info.data.get("uid")
        if patterns is None or scope is None or scope.kinds is None or uid is None:
            return patterns
        if scope.kinds.get(uid) != "articulation":
            raise ValueError(f"'{uid}' has no joints or links to choose from. Remove this key.")
        if description := scope.descriptions.get(uid):
            if info.field_name == "joint_names":
                return match_names(patterns, description.joint_names, "joint")
            patterns = match_names(patterns, list(description.links), "link")
            if cls.is_single_frame and len(patterns) > 1:
                raise ValueError(f"this term needs one link, but these match: {', '.join(patterns)}.")
        return patterns


class FrameRef(EntityRef):
    """An object, an articulation's base, one link, or ``tcp``, optionally moved and turned in its own axes."""

    is_single_frame = True

    offset: Vector3 | None = None
    rotation: Vector3 | None = None
    """Degrees about the fixed X, Y and Z axes, as ``init_rot``."""

    @model_validator(mode="after")
    def _check_no_joints(self) -> Self:
        if self.joint_names:
            raise ValueError("this term reads a pose, so `joint_names` has no effect. Use `link_names`.")
        return self


class MovableRef(EntityRef):
    """A whole object or articulation whose pose can be set."""

    kinds = ("articulation", "dynamic", "kinematic")

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if self.joint_names or self.link_names:
            raise ValueError("this term acts on the whole entity. Remove `joint_names` and `link_names`.")
        return self


class DynamicRef(MovableRef):
    """A rigid object that forces move."""

    kinds = ("dynamic",)


class JointsRef(EntityRef):
    """The robot or an articulated object, optionally with ``joint_names``."""

    kinds = ("articulation",)

    @model_validator(mode="after")
    def _check_no_links(self) -> Self:
        if self.link_names:
            raise ValueError("this term reads joints, so `link_names` has no effect. Use `joint_names`.")
        return self


class BodiesRef(EntityRef):
    """A rigid object, or an articulation optionally with ``link_names``."""

    kinds = ("articulation", "dynamic", "kinematic", "static")

    @model_validator(mode="after")
    def _check_no_joints(self) -> Self:
        if self.joint_names:
            raise ValueError("this term acts on bodies, so `joint_names` has no effect. Use `link_names`.")
        return self


class SensedRef(BodiesRef):
    """Bodies whose contacts are measured."""

    kinds = ("articulation", "dynamic")


class LooseRef(SensedRef):
    """A rigid object that forces move, and whose contacts are measured."""

    kinds = ("dynamic",)


class TargetKey(str):
    """Marks a parameter's value as a target that the term reads."""


_TARGET_HINT = "A `randomize_target_pose` event in reset mode stores a target under its `store_key`."

Target = Annotated[Name, declared("target", lambda scope: scope.targets, _TARGET_HINT), AfterValidator(TargetKey)]


def _of_own_robot(part: Any, info: ValidationInfo) -> Any:
    if (scope := info.context) is None or not isinstance(part, str):
        return part
    if scope.has_several_robots and "/" not in part:
        raise scope.which_robot(part)
    return part if scope.has_several_robots else part.removeprefix(f"{scope.robot_uid()}/")


Part = Annotated[str, BeforeValidator(_of_own_robot), declared("part", lambda scope: scope.parts)]
"""A part of the robot, as ``arm`` or with the robot's uid as ``robot/arm``."""
ConditionName = Annotated[str, declared("condition", lambda scope: scope.conditions)]


def _of_robot(noun: str, names: Callable[[Description], list[str]]) -> AfterValidator:
    def match(patterns: list[str], info: ValidationInfo) -> list[str]:
        scope: Scope | None = info.context
        if scope is None or not (description := scope.descriptions.get(uid := scope.robot_uid(patterns[0]))):
            return patterns
        own = [pattern.removeprefix(f"{uid}/") for pattern in patterns]
        if not scope.has_several_robots:
            return match_names(own, names(description), noun)
        if stray := [pattern for pattern in patterns if not pattern.startswith(f"{uid}/")]:
            raise scope.which_robot(stray[0]) if "/" not in stray[0] else ValueError("name those of one robot.")
        return [f"{uid}/{name}" for name in match_names(own, names(description), noun)]

    return AfterValidator(match)


RobotJoints = Annotated[Patterns, _of_robot("joint", lambda description: description.joint_names)]
RobotLinks = Annotated[Patterns, _of_robot("link", lambda description: list(description.links))]
