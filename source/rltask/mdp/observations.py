"""Built-in observations. Poses are in the environment's frame, and quaternions are xyzw."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rltask.declaration.fields import Box, Direction, Number
from rltask.declaration.steps import check_graspable
from rltask.mdp import geometry
from rltask.mdp.checks import can_grasp, names_a_measurement, one_reference, two_entities
from rltask.mdp.conditions import object_grasped
from rltask.mdp.functor import Functor, known_for
from rltask.mdp.params import (
    Bodies,
    Dynamic,
    Env,
    Frame,
    Joints,
    Part,
    RobotLinks,
    Sensed,
    Symmetry,
    Target,
    symmetries,
    torch,
)


def _joint_count(params: dict[str, Any], deployment: Any) -> int:
    entity = params["entity_cfg"]
    if entity is None:
        return len(deployment.robot_joint_names)
    return len(entity.joint_names or deployment.jointed[entity.uid].description.joints)


def _of_joints(env: Env, read: Callable[[Any], torch.Tensor], entity: Any) -> torch.Tensor:
    """Without an entity, those of all robots in order."""
    return torch.cat([*map(read, env.layout.all_robots)], 1) if entity is None and env.layout.robots else read(entity)


@known_for(width=_joint_count, hides_position=True)
def get_joint_positions(env: Env, entity_cfg: Joints | None = None) -> torch.Tensor:
    """Joint positions of all robots, or of one articulation."""
    return _of_joints(env, env.state.joint_pos, entity_cfg)


@known_for(width=_joint_count, hides_position=True)
def get_joint_velocities(env: Env, entity_cfg: Joints | None = None) -> torch.Tensor:
    """Joint velocities of all robots, or of one articulation."""
    return _of_joints(env, env.state.joint_vel, entity_cfg)


@known_for(width=_joint_count, hides_position=True)
def get_joint_efforts(env: Env, entity_cfg: Joints | None = None) -> torch.Tensor:
    """The force or torque that each joint transmits, as a sensor in it would read. It includes the arm's weight."""
    return _of_joints(env, env.state.joint_effort, entity_cfg)


@known_for(width=lambda params, _: 3 if params["position_only"] else 16)
def get_robot_eef_pose(env: Env, part_name: Part | None = None, position_only: bool = False) -> torch.Tensor:
    """The TCP as a 4x4 matrix, or as xyz."""
    tcp = env.state.tcp(part_name)
    return env.state.position(tcp) if position_only else env.state.transform(tcp)


@known_for(width=lambda params, _: 16 if params["to_matrix"] else 7, tells_orientation=True)
def get_rigid_object_pose(env: Env, entity_cfg: Frame, to_matrix: bool = True) -> torch.Tensor:
    """A pose as a 4x4 matrix, or as xyz and a quaternion."""
    return env.state.transform(entity_cfg) if to_matrix else env.state.pose(entity_cfg)


@known_for(width=3)
def get_rigid_object_position(env: Env, entity_cfg: Frame) -> torch.Tensor:
    """An entity's xyz."""
    return env.state.position(entity_cfg)


@known_for(width=6, hides_position=True)
def get_rigid_object_velocity(env: Env, entity_cfg: Frame) -> torch.Tensor:
    """Linear, then angular velocity: of an object's centre of mass, or of a link's origin."""
    return env.state.velocity(entity_cfg)


@known_for(width=1, hides_position=True)
def get_rigid_object_mass(env: Env, entity_cfg: Dynamic) -> torch.Tensor:
    """An object's mass, for a privileged critic."""
    return env.state.mass(entity_cfg)


def _is_rigid(params: dict[str, Any], scope: Any) -> None:
    if scope.kinds and scope.kinds.get(params["entity_cfg"].uid, "articulation") == "articulation":
        raise ValueError("this term reads a shape, so name a rigid object.")


@known_for(check=_is_rigid, width=3, hides_position=True)
def get_object_size(env: Env, entity_cfg: Frame) -> torch.Tensor:
    """The extents of an object's bounding box, along its own axes."""
    return env.state.shapes.size(entity_cfg.name)


@known_for(
    check=_is_rigid, width=lambda params, task: len(task.objects[params["entity_cfg"].uid].shapes), hides_position=True
)
def get_object_identity(env: Env, entity_cfg: Frame) -> torch.Tensor:
    """One value for each of an object's shapes, held-out ones too: 1 for the environment's, and otherwise 0."""
    return env.state.shapes.identity(entity_cfg.name)


@known_for(check=two_entities, width=3, hides_position=True)
def get_contact_force(env: Env, entity_cfg: Sensed, other_cfg: Bodies) -> torch.Tensor:
    """The normal force that another entity puts on this one, as xyz in newtons."""
    return env.state.contact_forces(entity_cfg, other_cfg).sum((1, 2))


@known_for(width=3)
def target_position(env: Env, target_pose_key: Target = "goal_pose") -> torch.Tensor:
    """A target's xyz."""
    return env.targets[target_pose_key][:, :3]


@known_for(width=7, tells_orientation=True)
def target_pose(env: Env, target_pose_key: Target = "goal_pose") -> torch.Tensor:
    """A target's xyz and quaternion."""
    return env.targets[target_pose_key]


@known_for(width=3)
def vector_to_target(
    env: Env, source_entity_cfg: Frame, target_pose_key: Target = "goal_pose", axes_cfg: Frame | None = None
) -> torch.Tensor:
    """The vector from an entity to a target, in the environment's axes or in those of `axes_cfg`."""
    return geometry.along(env, geometry.offset_to_target(env, source_entity_cfg, target_pose_key), axes_cfg)


@known_for(width=3)
def vector_between_objects(
    env: Env, source_entity_cfg: Frame, target_entity_cfg: Frame, axes_cfg: Frame | None = None
) -> torch.Tensor:
    """The vector from one entity to another, in the environment's axes or in those of `axes_cfg`."""
    return geometry.along(env, env.state.position(target_entity_cfg) - env.state.position(source_entity_cfg), axes_cfg)


@known_for(width=3)
def vector_behind_object(
    env: Env,
    object_cfg: Frame,
    target_pose_key: Target = "goal_pose",
    behind_offset: Number = 0.015,
    height_offset: Number = 0.015,
    part_name: Part | None = None,
    axes_cfg: Frame | None = None,
) -> torch.Tensor:
    """The vector from the TCP to the point of `reaching_behind_object`, in the environment's axes or in those of
    `axes_cfg`.
    """
    offset = geometry.offset_to_pushing_point(env, object_cfg, target_pose_key, behind_offset, height_offset, part_name)
    return geometry.along(env, offset, axes_cfg)


@known_for(width=3)
def vector_to_region(env: Env, entity_cfg: Frame, region: Box, frame_cfg: Frame | None = None) -> torch.Tensor:
    """The vector to the nearest point of a box as in `object_in_region`, in the box's axes. It is zero inside."""
    return geometry.offset_to_region(env, entity_cfg, region, frame_cfg)


@known_for(check=one_reference, width=3, tells_orientation=True, hides_position=True)
def relative_orientation(
    env: Env,
    source_entity_cfg: Frame,
    target_entity_cfg: Frame | None = None,
    target_pose_key: Target | None = None,
    symmetry: Symmetry | None = None,
    axes_cfg: Frame | None = None,
) -> torch.Tensor:
    """The shortest rotation vector that turns an entity like another or like a target, up to `symmetry` as in
    `orientation_near_target`. It is in the environment's axes or in those of `axes_cfg`.
    """
    wanted = geometry.reference_pose(env, target_entity_cfg, target_pose_key)[:, 3:]
    return geometry.along(
        env, symmetries.turn_between(env, env.state.pose(source_entity_cfg)[:, 3:], wanted, symmetry), axes_cfg
    )


def _is_graspable(params: dict[str, Any], scope: Any) -> None:
    check_graspable(params["entity_cfg"], scope)
    if (robot := scope.robot_of(params)) and robot.hand_of(params["part_name"]) is None:
        raise ValueError("this arm carries no gripper. Give the `part_name` of one that does.")


@known_for(check=_is_graspable, width=6, tells_orientation=True)
class vector_to_grasp(Functor):
    """The vector, then the rotation vector, from between the fingertips to the best grasp of an object or of an
    articulation's link. It is the grasp that a demonstration takes, and turns only as the arm's action can.

    `part_name` is the arm. With `shared_with`, the grasp is at one end, and leaves the other to that arm's hand.
    """

    def __init__(self, cfg: Any, env: Env) -> None:
        from rltask.simulation.grasp import Grasp
        from rltask.simulation.hand import Hand

        super().__init__(cfg, env)
        params = cfg.params
        partner = Hand(env, params["shared_with"]) if params.get("shared_with") else None
        self._grasp = Grasp(
            env, Hand(env, params.get("part_name")), params["entity_cfg"], params.get("approach"), partner
        )

    def __call__(
        self,
        env: Env,
        entity_cfg: Frame,
        approach: Direction | None = None,
        part_name: Part | None = None,
        shared_with: Part | None = None,
    ) -> torch.Tensor:
        aim = self._grasp.aim()
        return torch.cat([aim.offset, aim.turn], dim=1)


@known_for(check=_is_rigid, width=16, tells_orientation=True)
class vector_to_fit(Functor):
    """What an `insert` step goes by, in the environment's axes: the vector and the rotation vector that take an object
    to the pose of `frame_cfg`, the way in, and the distance along it. Then come the vector across the way in and the
    rotation vector again, both magnified: as the tanh of multiples of 5 mm and of 0.05 radians.
    """

    def __init__(self, cfg: Any, env: Env) -> None:
        from rltask.simulation.fit import Fit
        from rltask.simulation.hand import Hand

        super().__init__(cfg, env)
        params = cfg.params
        hand = Hand(env, params.get("part_name"))
        self._fit = Fit(env, hand, params["entity_cfg"].name, params["frame_cfg"], params["direction"])

    def __call__(
        self, env: Env, entity_cfg: Frame, frame_cfg: Frame, direction: Direction, part_name: Part | None = None
    ) -> torch.Tensor:
        way = self._fit.way()
        fine = torch.cat([way.across / 0.005, way.turn / 0.05], dim=1).tanh()
        return torch.cat([way.offset, way.turn, way.direction, way.ahead.unsqueeze(1), fine], dim=1)


@known_for(check=can_grasp, width=1, hides_position=True)
def is_grasped(
    env: Env, entity_cfg: Sensed, part_name: str = "hand", finger_links: RobotLinks | None = None
) -> torch.Tensor:
    """1 where `object_grasped` holds, and otherwise 0."""
    return object_grasped(env, entity_cfg, part_name, finger_links=finger_links).satisfied.float()


def last_action(env: Env) -> torch.Tensor:
    """The previous raw action; zeros after a reset."""
    return env.action_manager.action


@known_for(width=1)
def episode_progress(env: Env) -> torch.Tensor:
    """The share of the time limit that has passed."""
    return torch.div(env.episode_length_buf, env.max_episode_length)


@known_for(check=names_a_measurement, width=1)
def outcome_value(env: Env, name: str) -> torch.Tensor:
    """A condition as 0 or 1, or one of its metrics, such as `success.task.stage`. It is 0 after a reset."""
    return geometry.measured_number(env, name)
