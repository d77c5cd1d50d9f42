"""The ``demonstration`` block."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import ValidationInfo, field_validator, model_validator

from rltask.assets.description import Description, Joint
from rltask.declaration.fields import Direction, Flag, Location, Model, NonNegative, Number, Positive, Vector3
from rltask.declaration.program import Segment
from rltask.declaration.references import TCP, DynamicRef, FrameRef, LooseRef, Target
from rltask.declaration.scene import Scene
from rltask.declaration.sights import Sight, frame_of, sight, vector
from rltask.errors import suggest

SKILLS = ("pick", "place", "push", "move_joint")


def check_graspable(entity: FrameRef, scope: Any) -> None:
    if entity.uid in (TCP, scope.robot):
        raise ValueError("the robot cannot grasp itself. Name an object, or a link of an articulation.")
    if "hand" not in (scope.parts or ["hand"]):
        raise ValueError("the robot has no part 'hand'. Mount a gripper, or declare one under `control_parts`.")
    if scope.kinds and scope.kinds[entity.uid] == "articulation" and not entity.link_names:
        raise ValueError(f"say which link to hold, as in `{{uid: {entity.uid}, link_names: handle}}`.")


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
        if self.to and self.to.uid in (self.entity.uid, TCP):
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


class Step(Segment):
    """One skill, or one segment of a task program."""

    pick: Pick | None = None
    place: Place | None = None
    push: Push | None = None
    move_joint: MoveJoint | None = None

    @property
    def kind(self) -> str:
        return next(key for key in (*SKILLS, "move", "gripper", "wait") if getattr(self, key))

    @field_validator(*SKILLS, mode="before")
    @classmethod
    def _expand_name(cls, value: Any, info: ValidationInfo) -> Any:
        return {"entity": value} if info.field_name == "pick" and isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        given = [key for key in (*SKILLS, "move", "gripper", "wait") if getattr(self, key)]
        if not given:
            raise ValueError(f"a step needs one of {', '.join(SKILLS)}, move, gripper or wait.")
        if len(given) > 1 and given not in (["move", "wait"], ["gripper", "wait"]):
            raise ValueError(f"this step has {' and '.join(given)}. Give each a step of its own, after a `-`.")
        return self


def carriers(steps: list[Step]) -> list[int | None]:
    """For each step and for the end, the index of the ``pick`` whose object the hand then holds."""
    held: list[int | None] = [None]
    for index, step in enumerate(steps):
        held.append(index if step.pick else None if step.place or step.gripper == "open" else held[-1])
    return held


def order_problems(steps: list[Step]) -> Iterator[tuple[Location, str]]:
    for index, (step, carrier) in enumerate(zip(steps, carriers(steps), strict=False)):
        pick = None if carrier is None else steps[carrier].pick
        if step.place and pick is None:
            yield ("demonstration", index), "the hand holds nothing here. Put a `pick` before this step."
        elif pick and step.place and step.place.entity and step.place.entity.uid in (pick.entity.uid, TCP):
            yield ("demonstration", index, "place", "entity"), "this is where to put the held object. Name another one."
        elif pick and (step.pick or step.push or step.move_joint):
            yield ("demonstration", index), f"the hand still holds '{pick.entity.uid}' here. `place` it first."


def step_sights(steps: list[Step], scene: Scene) -> Iterator[Sight]:
    """What the steps go by."""
    tcp = FrameRef(uid=TCP)
    for step, carrier in zip(steps, carriers(steps), strict=False):
        if pick := step.pick:
            yield sight("to_grasp", "vector_to_grasp", entity_cfg=frame_of(pick.entity), approach=pick.approach)
            yield sight("grasped", "is_grasped", entity_cfg=pick.entity, part_name="hand")
        if (place := step.place) and place.goal and carrier is not None and (pick := steps[carrier].pick):
            yield vector(pick.entity, place.goal)
            if place.align:
                goal = {"target_entity_cfg": place.entity, "target_pose_key": place.target}
                symmetry = scene.objects[pick.entity.uid].shape.symmetry
                yield sight(
                    "turn", "relative_orientation", source_entity_cfg=frame_of(pick.entity), **goal, symmetry=symmetry
                )
        if push := step.push:
            yield from (vector(tcp, push.entity), *([vector(push.entity, push.goal)] if push.goal else []))
            yield sight("pose", "get_rigid_object_pose", entity_cfg=frame_of(push.entity))
        if turn := step.move_joint:
            yield sight("to_grasp", "vector_to_grasp", entity_cfg=turn.handle, approach=turn.approach)
            yield sight("joints", "get_joint_positions", entity_cfg=FrameRef(uid=turn.handle.uid))
            yield sight("pose", "get_rigid_object_pose", entity_cfg=turn.handle)
        if step.move and (goal := step.move.entity or step.move.target) and getattr(goal, "uid", None) != TCP:
            yield vector(tcp, goal)
