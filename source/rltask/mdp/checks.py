"""Checks of parameters that several terms share."""

from typing import Any

from rltask.errors import suggest


def two_entities(params: dict[str, Any], _scope: Any) -> None:
    if params["entity_cfg"].uid == params["other_cfg"].uid:
        raise ValueError("contact is measured between two different entities.")


def one_reference(params: dict[str, Any], _scope: Any) -> None:
    if (params["target_entity_cfg"] is None) == (params["target_pose_key"] is None):
        raise ValueError("give either `target_entity_cfg` or `target_pose_key`.")


def names_a_measurement(params: dict[str, Any], scope: Any) -> None:
    name = params["name"]
    if name not in scope.conditions and name.rpartition(".")[0] not in scope.conditions:
        raise ValueError(f"'{name}' is neither a condition nor CONDITION.METRIC. {suggest(name, scope.conditions)}")


def can_grasp(params: dict[str, Any], scope: Any) -> None:
    if params["entity_cfg"].uid == scope.robot_uid(params):
        raise ValueError("the robot cannot grasp itself. Name an object.")
    if (robot := scope.robot_of(params)) and len(_fingers(robot, params)) < 2:
        raise ValueError(
            f"a grasp needs two fingers, but there is only {_fingers(robot, params)[0]}. Give `finger_links`."
        )


def _fingers(robot: Any, params: dict[str, Any]) -> list[str]:
    if params["finger_links"]:
        return list(dict.fromkeys(robot.description.links[robot.own(link)].body for link in params["finger_links"]))
    if (part := robot.own(params["part_name"])) not in robot.parts:
        raise ValueError(f"there is no part '{part}'. {suggest(part, robot.parts)} Or give `finger_links`.")
    return robot.finger_bodies(part)
