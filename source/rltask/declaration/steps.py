"""The ``demonstration`` block."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from rltask.assets.description import Description, Joint
from rltask.declaration.fields import Direction, Flag, Model, NonNegative, Number, Positive, Vector3
from rltask.declaration.program import Segment, require_hand
from rltask.declaration.references import DynamicRef, FrameRef, LooseRef, Part, Target, is_tcp
from rltask.declaration.robot import GRIPPER_PART
from rltask.declaration.sights import frame_of
from rltask.errors import suggest

SKILLS = ("pick", "place", "insert", "hand_over", "push", "move_joint")


def check_graspable(entity: FrameRef, scope: Any) -> None:
    if is_tcp(entity.uid) or entity.uid in scope.robots:
        raise ValueError("the robot cannot grasp itself. Name an object, or a link of an articulation.")
    require_hand(scope)
    if scope.kinds and scope.kinds[entity.uid] == "articulation" and not entity.link_names:
        raise ValueError(f"say which link to hold, as in `{{uid: {entity.uid}, link_names: handle}}`.")


def _default_arm(name: Any, info: ValidationInfo) -> Any:
    if info.context is None or not isinstance(name, str) or name not in info.context.robots:
        return name
    robot = info.context.robots[name]
    return f"{name}/{robot.default_part if robot else 'arm'}"


def _no_gripper(part: str) -> str:
    if GRIPPER_PART.search(part.rpartition("/")[2]):
        raise ValueError(f"'{part}' is a gripper. Name its robot, or the arm that carries it.")
    return part


Arm = Annotated[Part, BeforeValidator(_default_arm), AfterValidator(_no_gripper)]
"""A robot's uid, or a part that is an arm."""


class Pick(Model):
    """Grasps an object, from above unless ``approach`` gives the direction in which the hand moves onto it."""

    entity: LooseRef
    approach: Direction | None = None
    lift: NonNegative | None = None

    @model_validator(mode="after")
    def _check_hand(self, info: ValidationInfo) -> Self:
        if info.context is not None:
            check_graspable(frame_of(self.entity), info.context)
        return self


class Place(Model):
    """Sets the held object down at ``offset`` from a target, an entity or the environment's origin."""

    target: Target | None = None
    entity: FrameRef | None = None
    offset: Vector3 | None = None
    align: Flag = False
    tolerance: Positive = 0.01

    @property
    def goal(self) -> FrameRef | str | None:
        return self.entity or self.target

    @model_validator(mode="after")
    def _check_goal(self) -> Self:
        if self.entity and self.target:
            raise ValueError("give `entity` or `target`, not both.")
        if not (self.goal or self.offset):
            raise ValueError("say where: give `target`, `entity`, or an `offset` from the environment's origin.")
        if self.align and not self.goal:
            raise ValueError("`align` turns the object like its `target` or `entity`. Give one.")
        return self


class Insert(Model):
    """Brings the held object to the pose of ``entity``, along ``direction`` in that frame's axes."""

    entity: FrameRef
    direction: Direction
    tolerance: Positive = 0.001


class HandOver(Model):
    """Passes the held object to another arm, at ``offset`` from the origin or midway between the hands."""

    to: Arm
    offset: Vector3 | None = None


class Push(Model):
    """Pushes an object over its support, to ``offset`` from a target, another entity or the environment's origin."""

    entity: DynamicRef
    target: Target | None = None
    to: FrameRef | None = None
    offset: Vector3 | None = None
    tolerance: Positive = 0.015

    @property
    def goal(self) -> FrameRef | str | None:
        return self.to or self.target

    @model_validator(mode="after")
    def _check_goal(self) -> Self:
        if self.to and self.target:
            raise ValueError("give `to` or `target`, not both.")
        if self.to and (self.to.uid == self.entity.uid or is_tcp(self.to.uid)):
            raise ValueError("`to` is where to push the object. Name something that stays where it is.")
        if not (self.goal or self.offset):
            raise ValueError("say where: give `target`, `to`, or an `offset` from the environment's origin.")
        return self


class MoveJoint(Model):
    """Grasps a handle and moves a joint that carries it, by default the nearest, to ``position``."""

    handle: FrameRef
    position: Number
    joint: str | None = None
    approach: Direction | None = None

    def moved_joint(self, description: Description) -> Joint:
        link = (self.handle.link_names or [""])[0]
        carrying = [
            each for each in description.joints if description.links[link].body in description.bodies_below(each)
        ]
        if not carrying:
            raise ValueError(f"no joint moves the link '{link}'. Name a link of the part that moves.")
        if self.joint not in (None, *(names := [each.name for each in carrying])):
            raise ValueError(f"the joint '{self.joint}' does not move '{link}'. {suggest(self.joint, names)}")
        return description.joint(self.joint or names[-1])

    @model_validator(mode="after")
    def _check_joint(self, info: ValidationInfo) -> Self:
        if (scope := info.context) is not None:
            check_graspable(self.handle, scope)
            if scope.kinds and scope.kinds[self.handle.uid] != "articulation":
                raise ValueError(f"'{self.handle.uid}' has no joint. Use `pick` or `push` for a rigid object.")
            if description := scope.descriptions.get(self.handle.uid):
                joint = self.moved_joint(description)
                if not joint.lower - 1e-6 <= self.position <= joint.upper + 1e-6:
                    limits = (
                        f"[{joint.lower:g}, {joint.upper:g}] {'metres' if joint.kind == 'prismatic' else 'radians'}"
                    )
                    raise ValueError(f"`position` is outside the limits of {joint.name}, {limits}.")
        return self


def _name_stands_for(key: str, skill: Any) -> BeforeValidator:
    """Reads ``pick: cube`` as ``pick: {entity: cube}``."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value, json_schema_input_type=skill | str | None
    )


class Step(Segment):
    """One skill, or one segment of a task program. With ``together`` it starts when the step before it does."""

    robot: Arm | None = Field(default=None, validate_default=True)
    together: Flag = False
    pick: Annotated[Pick | None, _name_stands_for("entity", Pick)] = None
    place: Place | None = None
    insert: Insert | None = None
    hand_over: Annotated[HandOver | None, _name_stands_for("to", HandOver)] = None
    push: Push | None = None
    move_joint: MoveJoint | None = None

    @property
    def kind(self) -> str:
        return next(key for key in (*SKILLS, "move", "gripper", "wait") if getattr(self, key))

    @field_validator("robot")
    @classmethod
    def _check_robot(cls, arm: str | None, info: ValidationInfo) -> str | None:
        if arm is None and info.context is not None and info.context.has_several_robots:
            raise ValueError(f"the task has several robots, so say which one acts: {' or '.join(info.context.robots)}.")
        return arm

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        given = [key for key in (*SKILLS, "move", "gripper", "wait") if getattr(self, key)]
        if not given:
            raise ValueError(f"a step needs one of {', '.join(SKILLS)}, move, gripper or wait.")
        if len(given) > 1 and given not in (["move", "wait"], ["gripper", "wait"]):
            raise ValueError(f"this step has {' and '.join(given)}. Give each a step of its own, after a `-`.")
        return self
