"""Sorts a demonstration's steps by arm, and adds what each arm does while it waits for another."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rltask.declaration.fields import Location
from rltask.declaration.references import is_tcp
from rltask.declaration.scene import Scene
from rltask.declaration.steps import Pick, Step

Arm = str | None
"""A part's name. None is the only robot's default part."""


@dataclass
class Cue:
    """One thing that an arm does.

    Its kind is that of its step, or ``take`` from another arm, ``rest`` at the start pose, or ``idle``.
    """

    kind: str
    index: int
    """Of the step that it comes from."""
    step: Step
    carrier: int | None = None
    """The cue of this arm which grasped what the hand holds as this one begins."""
    pick: Pick | None = None
    """The object that it grasps or holds."""
    partner: Arm = None
    """The other arm that holds this object in a handover."""
    is_shared: bool = False
    awaited: dict[Arm, int] = field(default_factory=dict)
    """How many cues of each other arm must be done before it ends."""


class _Lane:
    def __init__(self) -> None:
        self.cues: list[Cue] = []
        self.carrier: int | None = None
        self.known_done: dict[Arm, int] = {}

    def add(self, kind: str, index: int, step: Step) -> Cue:
        held = None if self.carrier is None else self.cues[self.carrier].pick
        self.cues.append(cue := Cue(kind, index, step, self.carrier, held))
        return cue

    def grasp(self, cue: Cue, pick: Pick | None) -> None:
        cue.pick, self.carrier = pick, len(self.cues) - 1


def arm_of(name: str | None, scene: Scene) -> Arm:
    return None if len(scene.all_robots) == 1 and name == scene.robot.default_part else name


def cues_by_arm(steps: list[Step], scene: Scene) -> dict[Arm, list[Cue]]:
    """A step waits for all steps above it. With ``together`` it waits only for what the step before it does."""
    lanes: dict[Arm, _Lane] = {}
    awaited: dict[Arm, int] = {}
    for index, step in enumerate(steps):
        lane = lanes.setdefault(arm := arm_of(step.robot, scene), _Lane())
        if not step.together:
            for other in lanes.values():
                # An empty hand gets out of the way.
                if other is not lane and other.cues and other.carrier is None and other.cues[-1].kind != "rest":
                    other.add("rest", other.cues[-1].index, other.cues[-1].step)
            awaited = {name: len(other.cues) for name, other in lanes.items()}
        if new := {
            name: count for name, count in awaited.items() if count > lane.known_done.get(name, 0) and name != arm
        }:
            lane.add("idle", index, step).awaited = new
            lane.known_done |= new
        cue = lane.add(step.kind, index, step)
        if step.pick:
            lane.grasp(cue, step.pick)
        elif step.hand_over and lane.carrier is not None:
            taker = lanes.setdefault(name := arm_of(step.hand_over.to, scene), _Lane())
            taker.grasp(take := taker.add("take", index, step), cue.pick)
            for each, partner in ((lane.cues[lane.carrier], name), (cue, name), (take, arm)):
                each.partner, each.is_shared = partner, True
            lane.carrier = None
            lane.add("rest", index, step)
            taker.known_done[arm] = len(lane.cues)
        elif step.place or step.insert or step.gripper == "open":
            lane.carrier = None
    for name, lane in lanes.items():
        if any(other.known_done.get(name) == len(lane.cues) for other in lanes.values()):
            lane.add("idle", lane.cues[-1].index, lane.cues[-1].step)
    return {name: lane.cues for name, lane in lanes.items()}


def order_problems(steps: list[Step], scene: Scene) -> Iterator[tuple[Location, str]]:
    for index, step in enumerate(steps):
        if step.together and (not index or arm_of(steps[index - 1].robot, scene) == arm_of(step.robot, scene)):
            yield ("demonstration", index, "together"), "a step runs together with the one above it, of another robot."
    for arm, cues in cues_by_arm(steps, scene).items():
        for cue in cues:
            step, where = cue.step, ("demonstration", cue.index)
            held, goal = None if cue.carrier is None else cues[cue.carrier].pick, step.place or step.insert
            if cue.kind in ("place", "insert", "hand_over") and held is None:
                yield where, "the hand holds nothing here. Put a `pick` before this step."
            elif cue.kind == "hand_over" and cue.partner == arm:
                yield (*where, "hand_over", "to"), "this arm holds the object already. Name another one."
            elif held and cue.kind in ("place", "insert") and goal and goal.entity:
                if goal.entity.uid == held.entity.uid or is_tcp(goal.entity.uid):
                    yield (*where, cue.kind, "entity"), "this is where to put the held object. Name another one."
            elif held and cue.kind in ("pick", "take", "push", "move_joint"):
                yield where, f"the hand still holds '{held.entity.uid}' here. `place` it first."
