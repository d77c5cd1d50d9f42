"""What a demonstration's steps go by, as observation terms."""

from collections.abc import Iterator

from rltask.declaration.cues import Arm, Cue, cues_by_arm
from rltask.declaration.references import FrameRef, is_tcp, tcp_of
from rltask.declaration.scene import Scene
from rltask.declaration.sights import Sight, frame_of, sight, vector
from rltask.declaration.steps import Step


def step_sights(steps: list[Step], scene: Scene) -> Iterator[Sight]:
    for arm, cues in cues_by_arm(steps, scene).items():
        for cue in cues:
            yield from (_held_sights if cue.kind in ("pick", "take") else _goal_sights)(arm, cue, scene)


def _held_sights(arm: Arm, cue: Cue, scene: Scene) -> Iterator[Sight]:
    assert cue.pick is not None
    entity, approach = frame_of(cue.pick.entity), cue.pick.approach
    partner = (cue.partner or scene.robot.default_part) if cue.is_shared else None
    yield sight("to_grasp", "vector_to_grasp", entity_cfg=entity, approach=approach, part_name=arm, shared_with=partner)
    yield sight("grasped", "is_grasped", entity_cfg=cue.pick.entity, part_name=scene.robot_of(arm).hand_of(arm))
    if cue.is_shared:
        yield sight("position", "get_rigid_object_position", entity_cfg=entity)
    if entity.uid in scene.varied:
        yield sight("size", "get_object_size", entity_cfg=entity)


def _goal_sights(arm: Arm, cue: Cue, scene: Scene) -> Iterator[Sight]:
    step, tcp, held = cue.step, FrameRef(uid=tcp_of(arm)), cue.pick and frame_of(cue.pick.entity)
    if cue.kind in ("rest", "idle"):
        return
    if held and (place := step.place) and place.goal:
        yield vector(held, place.goal)
        if place.align:
            goal = {"target_entity_cfg": place.entity, "target_pose_key": place.target}
            symmetry = scene.objects[held.uid].symmetry
            yield sight("turn", "relative_orientation", source_entity_cfg=held, **goal, symmetry=symmetry)
    if held and (insert := step.insert):
        fit = {"frame_cfg": insert.entity, "direction": insert.direction, "part_name": arm}
        yield sight("to_fit", "vector_to_fit", entity_cfg=held, **fit)
    if push := step.push:
        yield from (vector(tcp, push.entity), *([vector(push.entity, push.goal)] if push.goal else []))
        yield sight("pose", "get_rigid_object_pose", entity_cfg=frame_of(push.entity))
    if turn := step.move_joint:
        yield sight("to_grasp", "vector_to_grasp", entity_cfg=turn.handle, approach=turn.approach, part_name=arm)
        yield sight("joints", "get_joint_positions", entity_cfg=FrameRef(uid=turn.handle.uid))
        yield sight("pose", "get_rigid_object_pose", entity_cfg=turn.handle)
    if step.move and (goal := step.move.entity or step.move.target) and not is_tcp(getattr(goal, "uid", "")):
        yield vector(tcp, goal)
