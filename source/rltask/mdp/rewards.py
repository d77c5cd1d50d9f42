"""Built-in rewards. A step's reward is the sum of weight times value, so a penalty's value is negative."""

from __future__ import annotations

from typing import Any

from rltask.declaration.fields import Axes, Box, Direction, NonNegative, Number, Positive
from rltask.mdp import geometry
from rltask.mdp.checks import names_a_measurement, one_reference
from rltask.mdp.functor import Functor, known_for
from rltask.mdp.params import ActionName, ConditionName, Env, Frame, Joints, Part, Symmetry, Target, symmetries, torch


def _shaped(env: Env, offset: torch.Tensor, exponential: bool, sigma: float, use_xy_only: bool) -> torch.Tensor:
    distance = geometry.length(env, offset, (0, 1) if use_xy_only else (0, 1, 2))
    return torch.exp(distance.square() * (-0.5 / sigma**2)) if exponential else -distance


def distance_to_target(
    env: Env,
    source_entity_cfg: Frame,
    target_pose_key: Target = "goal_pose",
    exponential: bool = False,
    sigma: Positive = 1.0,
    use_xy_only: bool = False,
) -> torch.Tensor:
    """Minus the distance d to a target, or exp(-d^2 / (2 sigma^2))."""
    offset = geometry.offset_to_target(env, source_entity_cfg, target_pose_key)
    return _shaped(env, offset, exponential, sigma, use_xy_only)


def distance_between_objects(
    env: Env,
    source_entity_cfg: Frame,
    target_entity_cfg: Frame,
    exponential: bool = False,
    sigma: Positive = 1.0,
    use_xy_only: bool = False,
) -> torch.Tensor:
    """Minus the distance d between two entities, or exp(-d^2 / (2 sigma^2))."""
    offset = env.state.position(target_entity_cfg) - env.state.position(source_entity_cfg)
    return _shaped(env, offset, exponential, sigma, use_xy_only)


def reaching_behind_object(
    env: Env,
    object_cfg: Frame,
    target_pose_key: Target = "goal_pose",
    behind_offset: Number = 0.015,
    height_offset: Number = 0.015,
    distance_scale: Positive = 5.0,
    part_name: Part | None = None,
) -> torch.Tensor:
    """1 - tanh(distance_scale d), d being from the TCP to a point behind the object as seen from the target."""
    offset = geometry.offset_to_pushing_point(env, object_cfg, target_pose_key, behind_offset, height_offset, part_name)
    return 1 - torch.tanh(distance_scale * geometry.length(env, offset))


class incremental_distance_to_target(Functor):
    """How many metres nearer to the target the entity came in this step."""

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._previous = env.state.position(cfg.params["source_entity_cfg"])

    def reset(self, env_ids: torch.Tensor | None = None) -> None:
        position = self._env.state.position(self.cfg.params["source_entity_cfg"])
        self._previous = position if env_ids is None else self._previous.index_copy(0, env_ids, position[env_ids])

    def __call__(
        self, env: Env, source_entity_cfg: Frame, target_pose_key: Target = "goal_pose", use_xy_only: bool = False
    ) -> torch.Tensor:
        # Both distances are to the present target, so a target that moves pays nothing.
        target, axes = env.targets[target_pose_key][:, :3], (0, 1) if use_xy_only else (0, 1, 2)
        previous, self._previous = self._previous, env.state.position(source_entity_cfg)
        return geometry.length(env, target - previous, axes) - geometry.length(env, target - self._previous, axes)


@known_for(check=one_reference)
def tanh_distance(
    env: Env,
    source_entity_cfg: Frame,
    target_entity_cfg: Frame | None = None,
    target_pose_key: Target | None = None,
    sigma: Positive = 0.1,
    axes: Axes = [0, 1, 2],
) -> torch.Tensor:
    """1 - tanh(d / sigma), d being the distance over `axes` to another entity or to a target."""
    goal = geometry.reference_pose(env, target_entity_cfg, target_pose_key)[:, :3]
    return 1 - torch.tanh(geometry.length(env, goal - env.state.position(source_entity_cfg), axes) / sigma)


def distance_to_region(
    env: Env,
    entity_cfg: Frame,
    region: Box,
    frame_cfg: Frame | None = None,
    exponential: bool = False,
    sigma: Positive = 1.0,
) -> torch.Tensor:
    """Minus the distance d to a box as in `object_in_region`, or exp(-d^2 / (2 sigma^2))."""
    return _shaped(env, geometry.offset_to_region(env, entity_cfg, region, frame_cfg), exponential, sigma, False)


def orientation_alignment(
    env: Env, source_entity_cfg: Frame, target_pose_key: Target = "goal_pose", symmetry: Symmetry | None = None
) -> torch.Tensor:
    """The cosine of the rotation between an entity and a target: 1 when aligned, -1 when half a turn apart.

    `symmetry` is as in `orientation_near_target`.
    """
    return torch.cos(geometry.angle_to_target(env, source_entity_cfg, target_pose_key, symmetry))


def alignment_between_objects(
    env: Env, source_entity_cfg: Frame, target_entity_cfg: Frame, symmetry: Symmetry | None = None
) -> torch.Tensor:
    """The cosine of the rotation between two entities, up to `symmetry`. With `cone` it compares their z axes."""
    own, other = (env.state.pose(entity)[:, 3:] for entity in (source_entity_cfg, target_entity_cfg))
    return torch.cos(geometry.length(env, symmetries.turn_between(env, own, other, symmetry)))


def axis_alignment(
    env: Env, entity_cfg: Frame, axis: Direction, direction: Direction, either_way: bool = False
) -> torch.Tensor:
    """The cosine between the entity's own `axis` and a fixed `direction`, minus 1. `either_way` ignores the sign."""
    pointing = env.state.transform(entity_cfg)[:, :3, :3] @ env.state.constant(axis)
    cosine = torch.cosine_similarity(pointing, env.state.constant(direction).unsqueeze(0))
    return (cosine.abs() if either_way else cosine) - 1


def _rises(params: dict[str, Any], _scope: Any) -> None:
    if params["high"] <= params["low"]:
        raise ValueError("`high` must be above `low`.")


@known_for(check=_rises)
def object_height(env: Env, entity_cfg: Frame, low: Number, high: Number) -> torch.Tensor:
    """Rises from 0 to 1 as the entity's z goes from `low` to `high`."""
    return ((env.state.position(entity_cfg)[:, 2] - low) / (high - low)).clamp(0, 1)


def joint_distance(env: Env, entity_cfg: Joints, position: Number) -> torch.Tensor:
    """Minus the mean distance of the selected joints from `position`."""
    return -(env.state.joint_pos(entity_cfg) - position).abs().mean(1)


class joint_progress(Functor):
    """How much nearer to `position` the selected joints came in this step, on average, in radians or metres."""

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        self._previous = env.state.joint_pos(cfg.params["entity_cfg"])

    def reset(self, env_ids: torch.Tensor | None = None) -> None:
        present = self._env.state.joint_pos(self.cfg.params["entity_cfg"])
        self._previous = present if env_ids is None else self._previous.index_copy(0, env_ids, present[env_ids])

    def __call__(self, env: Env, entity_cfg: Joints, position: Number) -> torch.Tensor:
        previous, self._previous = self._previous, env.state.joint_pos(entity_cfg)
        return ((previous - position).abs() - (self._previous - position).abs()).mean(1)


@known_for(check=names_a_measurement)
def metric_reward(env: Env, name: str, sigma: Positive | None = None) -> torch.Tensor:
    """A condition as 0 or 1, or a metric m such as `success.goal.distance`. With `sigma`, 1 - tanh(abs(m) / sigma)."""
    value = geometry.measured_number(env, name)
    return value if sigma is None else 1 - torch.tanh(value.abs() / sigma)


def action_penalty(env: Env, action_name: ActionName | None = None, centre: Number = 0.0) -> torch.Tensor:
    """Minus the sum of (a - centre)^2 over the raw action, or over one term of `env.actions`."""
    actions = env.action_manager
    raw = actions.get_term(action_name).raw_actions if action_name else actions.action
    return -(raw - centre).square().sum(1)


def action_smoothness_penalty(env: Env) -> torch.Tensor:
    """Minus the norm of the change in raw action; 0 on an episode's first step."""
    change = env.action_manager.action - env.action_manager.prev_action
    return -torch.linalg.vector_norm(change, dim=1) * (env.episode_step > 1)


def joint_velocity_penalty(env: Env, entity_cfg: Joints | None = None) -> torch.Tensor:
    """Minus the norm of the joint velocities."""
    return -torch.linalg.vector_norm(env.state.joint_vel(entity_cfg), dim=1)


def joint_limit_penalty(env: Env, entity_cfg: Joints | None = None, margin: NonNegative = 0.1) -> torch.Tensor:
    """Minus the sum of how far each joint has come within `margin` of a limit."""
    position, (lower, upper) = env.state.joint_pos(entity_cfg), env.state.joint_limits(entity_cfg)
    return -(margin - torch.minimum(position - lower, upper - position)).clamp_min(0).sum(1)


def constant_reward(env: Env) -> torch.Tensor:
    """1 on every step. With `when`, it pays for a condition; with a negative weight, it is a cost of time."""
    return env.state.constant([1.0]).expand(env.num_envs)


def _has_rl_task(_params: dict[str, Any], scope: Any) -> None:
    if not any(name.startswith("success.") for name in scope.conditions):
        raise ValueError("this reward is never paid, since there is no condition under `rl_task.success`.")


@known_for(check=_has_rl_task)
def success_reward(env: Env) -> torch.Tensor:
    """1 where the step is accepted."""
    return env.outcome.accepted.float()


def failure_penalty(env: Env) -> torch.Tensor:
    """-1 where the step is a failure."""
    return -env.outcome.failure.float()


def _names_a_sequence(params: dict[str, Any], deployment: Any, _terms: Any) -> None:
    if deployment.rl_task.condition(params["condition_name"]).unwrapped()[-1].func != "sequence":
        raise ValueError(f"'{params['condition_name']}' is no `sequence`. To pay it once, use `when` and `once: true`.")


@known_for(check_in_task=_names_a_sequence)
def stage_reward(env: Env, condition_name: ConditionName) -> torch.Tensor:
    """1 on each step in which the named `sequence` passes a stage: once per stage and episode."""
    return env.measurement(f"{condition_name}.advanced").float()
