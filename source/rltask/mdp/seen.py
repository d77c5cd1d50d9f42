"""What a policy has to observe to meet each built-in condition. Each gets the condition's parameters."""

from typing import Any

from rltask.declaration.references import EntityRef, tcp_of
from rltask.declaration.sights import Sight, frame_of, sight, vector

Params = dict[str, Any]


def to_target(params: Params) -> list[Sight]:
    return [
        vector(params.get("entity_cfg") or EntityRef(uid=tcp_of(params.get("part_name"))), params["target_pose_key"])
    ]


def to_other(params: Params) -> list[Sight]:
    return [vector(params["entity_cfg"], params["other_cfg"])]


def in_region(params: Params) -> list[Sight]:
    if (frame := params["frame_cfg"]) is None:
        return [sight("position", "get_rigid_object_position", entity_cfg=params["entity_cfg"])]
    return [vector(params["entity_cfg"], frame), *pose({"entity_cfg": frame})]


def velocity(params: Params) -> list[Sight]:
    return [sight("velocity", "get_rigid_object_velocity", entity_cfg=params["entity_cfg"])]


def pose(params: Params) -> list[Sight]:
    return [sight("pose", "get_rigid_object_pose", entity_cfg=frame_of(params["entity_cfg"]))]


def turn(params: Params) -> list[Sight]:
    goal = {"target_entity_cfg": params.get("other_cfg"), "target_pose_key": params.get("target_pose_key")}
    return [
        sight(
            "turn", "relative_orientation", source_entity_cfg=params["entity_cfg"], **goal, symmetry=params["symmetry"]
        )
    ]


def joints(params: Params) -> list[Sight]:
    return [sight("joints", "get_joint_positions", entity_cfg=params["entity_cfg"])]


def grasp(params: Params) -> list[Sight]:
    hand = {"part_name": params["part_name"], "finger_links": params["finger_links"]}
    return [sight("grasped", "is_grasped", entity_cfg=params["entity_cfg"], **hand)]
