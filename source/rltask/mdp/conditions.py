"""Built-in conditions. Positions are in metres from the environment's origin."""

from __future__ import annotations

from rltask.declaration.fields import Axes, Box, Direction, Number, Positive, Range
from rltask.mdp import geometry, goals, seen
from rltask.mdp.checks import can_grasp, two_entities
from rltask.mdp.functor import known_for
from rltask.mdp.params import Bodies, Env, Frame, Joints, Part, RobotLinks, Sensed, Symmetry, Target, symmetries, torch
from rltask.mdp.result import ConditionResult, is_finite

XYZ = [0, 1, 2]


@known_for(drawn_as=goals.around("target_pose_key"), observed_as=seen.to_target)
def object_near_target(
    env: Env, entity_cfg: Frame, target_pose_key: Target, tolerance: Positive, axes: Axes = XYZ, inclusive: bool = False
) -> ConditionResult:
    """The distance to a target over `axes` is below `tolerance` (or equal, if `inclusive`). Metric: `distance`."""
    return geometry.within(env, geometry.offset_to_target(env, entity_cfg, target_pose_key), tolerance, axes, inclusive)


@known_for(drawn_as=goals.around("other_cfg"), observed_as=seen.to_other)
def object_near_object(
    env: Env, entity_cfg: Frame, other_cfg: Frame, tolerance: Positive, axes: Axes = XYZ, inclusive: bool = False
) -> ConditionResult:
    """The distance between two origins over `axes` is below `tolerance`. Metric: `distance`."""
    offset = env.state.position(other_cfg) - env.state.position(entity_cfg)
    return geometry.within(env, offset, tolerance, axes, inclusive)


@known_for(drawn_as=goals.around("target_pose_key"), observed_as=seen.to_target)
def tcp_near_target(
    env: Env, target_pose_key: Target, tolerance: Positive, axes: Axes = XYZ, part_name: Part | None = None
) -> ConditionResult:
    """The TCP is within `tolerance` of a target. Metric: `distance`."""
    return object_near_target(env, env.state.tcp(part_name), target_pose_key, tolerance, axes)


@known_for(drawn_as=goals.around("entity_cfg"))
def tcp_near_object(
    env: Env, entity_cfg: Frame, tolerance: Positive, axes: Axes = XYZ, part_name: Part | None = None
) -> ConditionResult:
    """The TCP is within `tolerance` of an entity's origin. Metric: `distance`."""
    return object_near_object(env, env.state.tcp(part_name), entity_cfg, tolerance, axes)


@known_for(drawn_as=goals.plate)
def object_below_height(env: Env, entity_cfg: Frame, height: Number) -> ConditionResult:
    """The origin's z is below `height`. Metric: `height`."""
    position = env.state.position(entity_cfg)
    return ConditionResult(position[:, 2] < height, is_finite(position), {"height": position[:, 2]})


@known_for(drawn_as=goals.plate)
def object_above_height(env: Env, entity_cfg: Frame, height: Number) -> ConditionResult:
    """The origin's z is above `height`. Metric: `height`."""
    position = env.state.position(entity_cfg)
    return ConditionResult(position[:, 2] > height, is_finite(position), {"height": position[:, 2]})


@known_for(drawn_as=goals.region, observed_as=seen.in_region)
def object_in_region(env: Env, entity_cfg: Frame, region: Box, frame_cfg: Frame | None = None) -> ConditionResult:
    """The origin is in the box `[[low xyz], [high xyz]]`, faces included. Metric: `distance` to the box.

    The box is in the environment's frame, or in that of `frame_cfg`, with which it moves and turns.
    """
    return geometry.within(env, geometry.offset_to_region(env, entity_cfg, region, frame_cfg), 0.0, XYZ, inclusive=True)


@known_for(observed_as=seen.in_region)
def object_out_of_bounds(env: Env, entity_cfg: Frame, bounds: Box, frame_cfg: Frame | None = None) -> ConditionResult:
    """The origin is outside the box `[[low xyz], [high xyz]]`, given as above. Metric: `distance` to the box."""
    inside = object_in_region(env, entity_cfg, bounds, frame_cfg)
    return ConditionResult(~inside.satisfied, inside.valid, inside.metrics)


@known_for(observed_as=seen.velocity)
def object_at_rest(
    env: Env, entity_cfg: Frame, max_linear_speed: Positive = 0.02, max_angular_speed: Positive = 0.2
) -> ConditionResult:
    """Both speeds are below their limits. Metrics: `linear_speed`, `angular_speed`."""
    speeds = torch.linalg.vector_norm(env.state.velocity(entity_cfg).view(-1, 2, 3), dim=2)
    linear, angular = speeds.unbind(1)
    satisfied = (linear < max_linear_speed) & (angular < max_angular_speed)
    return ConditionResult(satisfied, is_finite(speeds), {"linear_speed": linear, "angular_speed": angular})


@known_for(observed_as=seen.pose)
def object_upright(
    env: Env, entity_cfg: Frame, tolerance: Positive = 0.1, axis: Direction = [0.0, 0.0, 1.0]
) -> ConditionResult:
    """The entity's own `axis` is within `tolerance` radians of straight up. Metric: `tilt`."""
    direction = env.state.transform(entity_cfg)[:, :3, :3] @ env.state.constant(axis)
    tilt = torch.atan2(geometry.length(env, direction, (0, 1)), direction[:, 2])
    return ConditionResult(tilt < tolerance, is_finite(direction), {"tilt": tilt})


@known_for(observed_as=seen.turn)
def orientation_near_target(
    env: Env, entity_cfg: Frame, target_pose_key: Target, tolerance: Positive, symmetry: Symmetry | None = None
) -> ConditionResult:
    """The rotation to a target's orientation is below `tolerance` radians. Metric: `angle`.

    With `symmetry`, all orientations in which such a shape looks the same count as one: `cube`, `box` (half turns),
    `cylinder` (any turn about z, and upside down), `cone` (any turn about z), or a number of equal turns about z.
    """
    angle = geometry.angle_to_target(env, entity_cfg, target_pose_key, symmetry)
    valid = is_finite(env.state.pose(entity_cfg) - env.targets[target_pose_key])
    return ConditionResult(angle < tolerance, valid, {"angle": angle})


@known_for(observed_as=seen.turn)
def orientation_near_object(
    env: Env, entity_cfg: Frame, other_cfg: Frame, tolerance: Positive, symmetry: Symmetry | None = None
) -> ConditionResult:
    """The rotation to another entity's orientation is below `tolerance` radians, up to `symmetry`. Metric: `angle`."""
    turn = symmetries.turn_between(env, env.state.pose(entity_cfg)[:, 3:], env.state.pose(other_cfg)[:, 3:], symmetry)
    angle = geometry.length(env, turn)
    return ConditionResult(angle < tolerance, is_finite(turn), {"angle": angle})


@known_for(observed_as=seen.joints)
def joint_in_range(env: Env, entity_cfg: Joints, range: Range) -> ConditionResult:
    """Every selected joint is within `[low, high]`, ends included. Metric: `position`, one value per joint."""
    position = env.state.joint_pos(entity_cfg)
    satisfied = (position.clamp(*range) == position).all(1)
    return ConditionResult(satisfied, is_finite(position), {"position": position.squeeze(1)})


@known_for(check=two_entities)
def in_contact(env: Env, entity_cfg: Sensed, other_cfg: Bodies, min_force: Positive = 0.1) -> ConditionResult:
    """Two entities press on each other with more than `min_force` newtons, summed over their links. Metric: `force`."""
    force = torch.linalg.vector_norm(env.state.contact_forces(entity_cfg, other_cfg), dim=3).sum((1, 2))
    return ConditionResult(force > min_force, is_finite(force), {"force": force})


@known_for(check=two_entities, observed_as=seen.to_other)
def object_on_top_of(env: Env, entity_cfg: Sensed, other_cfg: Bodies, min_force: Positive = 0.05) -> ConditionResult:
    """The other entity pushes this one up by over `min_force` newtons, and more than sideways. Metric: `support`."""
    force = env.state.contact_forces(entity_cfg, other_cfg).sum((1, 2))
    support = force[:, 2]
    satisfied = support > geometry.length(env, force, (0, 1)).clamp_min(min_force)
    return ConditionResult(satisfied, is_finite(force), {"support": support})


@known_for(check=can_grasp, observed_as=seen.grasp)
def object_grasped(
    env: Env,
    entity_cfg: Sensed,
    part_name: str = "hand",
    min_force: Positive = 0.5,
    finger_links: RobotLinks | None = None,
) -> ConditionResult:
    """Two fingers press on the entity from opposing sides, each with over `min_force` newtons. Metric: `force`.

    The fingers are `finger_links`, or else the links that the part's joints move, and the palm that a single jaw
    closes against. Opposing means more than 120 degrees apart. The metric is the weaker force of the best such pair.
    """
    fingers = env.state.robot_links(tuple(finger_links)) if finger_links else env.state.links_of(part_name)
    forces = env.state.contact_forces(entity_cfg, fingers).sum(1)
    sizes = torch.linalg.vector_norm(forces, dim=2, keepdim=True)
    opposed = (forces.unsqueeze(1) * forces.unsqueeze(2)).sum(3) < -0.5 * sizes * sizes.mT
    force = (torch.minimum(sizes, sizes.mT) * opposed).amax((1, 2))
    return ConditionResult(force > min_force, is_finite(forces), {"force": force})
