"""The ``task_program`` block."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from rltask.declaration.documents import Table, from_python
from rltask.declaration.fields import Index, Model, Name, Positive, Vector3, either
from rltask.declaration.references import FrameRef, Part, Target
from rltask.declaration.robot import GRIPPER_PART
from rltask.declaration.survey import entity_blocks
from rltask.declaration.terms import ConditionTerm

NEAR_TARGET_DEFAULTS = {"tolerance": 0.03, "inclusive": True}
GRIPPER_STEPS = 10
NO_HAND = "the robot has no part 'hand'. Mount a gripper, or declare one under `control_parts`."


def require_hand(scope: Any) -> None:
    if not any(GRIPPER_PART.search(part.rpartition("/")[2]) for part in scope.parts or ["hand"]):
        raise ValueError(NO_HAND)


class Heading(Model):
    """Axes whose x points horizontally from an entity to a target, and whose z points up."""

    entity: FrameRef
    target: Target


if TYPE_CHECKING:
    MoveAxes = Literal["row", "reference"] | Heading
else:
    MoveAxes = either(Literal["row", "reference"], Heading, dict | Heading)


class Move(Model):
    """Takes the TCP in a straight line to ``offset`` from an entity, a target or the environment's origin."""

    entity: FrameRef | None = None
    target: Target | None = None
    offset: Vector3 = [0.0, 0.0, 0.0]
    rotation: Vector3 | None = None
    axes: MoveAxes = "row"
    speed: Positive = 0.25
    turn_speed: Positive = 1.5
    tolerance: Positive = 0.01
    angle_tolerance: Positive = 0.05

    @model_validator(mode="after")
    def _check_reference(self) -> Self:
        if self.entity and self.target:
            raise ValueError("give `entity` or `target`, not both.")
        if not (self.entity or self.target or any(self.offset)):
            raise ValueError(
                "say where to move: give `entity`, `target`, or an `offset` from the environment's origin."
            )
        return self


class Segment(Model):
    """A move or a gripper command, and the control steps to wait after it."""

    move: Move | None = None
    gripper: Literal["open", "close"] | None = None
    wait: Index = 0

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"wait": GRIPPER_STEPS} | value if isinstance(value, dict) and value.get("gripper") else value

    @field_validator("gripper")
    @classmethod
    def _check_hand(cls, command: str | None, info: ValidationInfo) -> str | None:
        if command and info.context is not None:
            require_hand(info.context)
        return command

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if self.move and self.gripper:
            raise ValueError("a segment moves or works the gripper, not both. Split it in two.")
        if not (self.move or self.gripper or self.wait):
            raise ValueError("a segment needs `move`, `gripper` or a `wait` of at least 1 step.")
        return self


class Validator(ConditionTerm):
    """A condition that must hold when the last segment ends."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        is_near_target = isinstance(value, dict) and value.get("func") == "object_near_target"
        if is_near_target and isinstance(value.get("params"), dict):
            return value | {"params": NEAR_TARGET_DEFAULTS | value["params"]}
        return super().expand(value)


class TaskProgram(Model):
    """A scripted route through the scene."""

    part_name: Part | None = None
    damping: Positive = 0.05
    segments: Annotated[list[Segment], Field(min_length=1)]
    validators: Annotated[dict[Name, Validator], Field(min_length=1)]


def add_program_action(root: Table) -> None:
    """Give a program that declares no action one for all joints, so that its episodes record and replay as any do."""
    if root.get("task_program") is None:
        return
    if root.get("env") is None:
        root.put("env", Table(root.place), root.place)
    if isinstance(env := root["env"], Table) and not env.get("actions"):
        uids = [uid for location, uid, _ in entity_blocks(root) if location[0] == "robots"]
        patterns = {f"{uid}_joints": f"{uid}/.*" for uid in uids} or {"joints": ".*"}
        actions = {
            key: {"func": "JointPositionAction", "params": {"joint_names": each}} for key, each in patterns.items()
        }
        env.put("actions", from_python(actions, env.place), env.place)
