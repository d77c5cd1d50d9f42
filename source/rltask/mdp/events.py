"""Built-in events. Each samples uniformly, for the environments `env_ids` only."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from rltask.declaration.fields import Box, Count, Name, NonNegativeRange, Positive, PositiveRange, Range
from rltask.mdp.functor import Functor, known_for
from rltask.mdp.geometry import uniform
from rltask.mdp.params import Bodies, Dynamic, Env, Frame, Joints, Movable, lab_math, torch

STILL = [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]
TARGET_DRAWS, OBJECT_DRAWS = 32, 64
"""How many poses are drawn at once where some may be too near to something."""


def _sample_pose(
    env: Env,
    base: torch.Tensor,
    position_range: Sequence[Sequence[float]] | None,
    rotation_range: Sequence[Sequence[float]] | None,
    relative_position: bool,
    relative_rotation: bool,
) -> torch.Tensor:
    """What has no range stays as in ``base``."""
    position, rotation = base[:, :3], base[:, 3:]
    if position_range is not None:
        sampled = uniform(env, len(base), position_range)
        position = position + sampled if relative_position else sampled
    if rotation_range is not None:
        sampled = lab_math.quat_from_euler_xyz(*uniform(env, len(base), rotation_range).deg2rad().unbind(1))
        rotation = lab_math.quat_mul(sampled, rotation) if relative_rotation else sampled
    return torch.cat([position, rotation], dim=1)


@known_for(is_undone_by_reset=True)
def randomize_rigid_object_pose(
    env: Env,
    env_ids: torch.Tensor,
    entity_cfg: Movable,
    position_range: Box | None = None,
    rotation_range: Box | None = None,
    relative_position: bool = True,
    relative_rotation: bool = False,
    min_distance: Positive | None = None,
) -> None:
    """Places an entity and stops it. Ranges are `[[low xyz], [high xyz]]`; relative means from the declared pose.

    It takes the first of 64 draws at which it overlaps nothing, and its origin is `min_distance` in x and y from those
    of the robot and the other movable entities. If the ranges leave no such room, it takes the draw with fewest faults.
    An object with several shapes is set down on what is below it.
    """
    uid, ranges = entity_cfg.name, (position_range, rotation_range, relative_position, relative_rotation)
    declared, clearance, set_down = (
        env.state.declared_pose(uid)[env_ids],
        env.state.clearance,
        env.state.shapes.set_down,
    )
    if clearance.is_needed(uid, (*ranges, min_distance)):
        draws = _sample_pose(env, declared.repeat_interleave(OBJECT_DRAWS, dim=0), *ranges).view(-1, OBJECT_DRAWS, 7)
        pose = clearance.choose(uid, env_ids, set_down(uid, env_ids, draws), (*ranges, min_distance))
    else:
        pose = set_down(uid, env_ids, _sample_pose(env, declared, *ranges).unsqueeze(1))[:, 0]
    env.state.place(uid, env_ids, pose)


def _reference_is_used(params: dict[str, Any], _scope: Any) -> None:
    if (params["relative_position"] or params["relative_rotation"]) != (params["reference_entity_cfg"] is not None):
        raise ValueError("`reference_entity_cfg` and `relative_position: true` (or `relative_rotation`) go together.")
    if (params["away_from_cfg"] is None) != (params["min_distance"] is None):
        raise ValueError("`away_from_cfg` and `min_distance` go together.")


@known_for(check=_reference_is_used, sets_target=True)
class randomize_target_pose(Functor):
    """Stores a virtual pose under `store_key`. Relative means from the reference entity, after the events above.

    With `away_from_cfg`, it is the first of 32 draws that lies `min_distance` from that entity in x and y, or else the
    farthest.
    """

    def __init__(self, cfg: Any, env: Env) -> None:
        super().__init__(cfg, env)
        env.targets.allocate(cfg.params["store_key"])

    def __call__(
        self,
        env: Env,
        env_ids: torch.Tensor,
        position_range: Box,
        rotation_range: Box | None = None,
        relative_position: bool = False,
        relative_rotation: bool = False,
        reference_entity_cfg: Frame | None = None,
        store_key: Name = "target_pose",
        away_from_cfg: Frame | None = None,
        min_distance: Positive | None = None,
    ) -> None:
        base = env.state.constant([0.0] * 6 + [1.0]).expand(len(env_ids), 7)
        if reference_entity_cfg is not None:
            reference = env.state.pose(reference_entity_cfg)[env_ids]
            base = reference if relative_rotation else torch.cat([reference[:, :3], base[:, 3:]], dim=1)
        draws = base if away_from_cfg is None else base.repeat_interleave(TARGET_DRAWS, dim=0)
        pose = _sample_pose(env, draws, position_range, rotation_range, relative_position, relative_rotation)
        if away_from_cfg is not None and min_distance is not None:
            pose = pose.view(-1, TARGET_DRAWS, 7)
            distances = (pose[:, :, :2] - env.state.position(away_from_cfg)[env_ids, None, :2]).norm(dim=2)
            pose = pose.take_along_dim(distances.clamp_max(min_distance).argmax(1).view(-1, 1, 1), dim=1)[:, 0]
        env.targets[store_key].index_copy_(0, env_ids, pose)


@known_for(is_undone_by_reset=True)
def randomize_robot_qpos(
    env: Env, env_ids: torch.Tensor, qpos_range: Range, entity_cfg: Joints | None = None, relative_qpos: bool = True
) -> None:
    """Sets the selected joints, or all robots', within their limits and stops them. Relative means from `init_qpos`."""
    for joints in [entity_cfg] if entity_cfg else env.layout.all_robots:
        declared = env.state.declared_joint_pos(joints)[env_ids]
        sampled = torch.empty_like(declared).uniform_(*qpos_range)
        lower, upper = env.state.joint_limits(joints)
        position = (declared + sampled if relative_qpos else sampled).clamp(lower[env_ids], upper[env_ids])
        env.state.place_joints(joints, env_ids, position)


@known_for(is_undone_by_reset=True)
def push_rigid_object(
    env: Env,
    env_ids: torch.Tensor,
    entity_cfg: Dynamic,
    velocity_range: Box = STILL,
    angular_velocity_range: Box = STILL,
) -> None:
    """Adds to an object's velocity, in m/s and rad/s."""
    bounds = [linear + angular for linear, angular in zip(velocity_range, angular_velocity_range, strict=True)]
    velocity = env.state.velocity(entity_cfg)[env_ids] + uniform(env, len(env_ids), bounds)
    env.state.set_velocity(entity_cfg.name, env_ids, velocity)


class _IsaacLabEvent(Functor):
    """Runs the Isaac Lab event that ``translate`` names, which changes a property that PhysX keeps on the host."""

    def __init__(self, cfg: Any, env: Env) -> None:
        from isaaclab.envs import mdp
        from isaaclab.managers import EventTermCfg

        super().__init__(cfg, env)
        name, params = self.translate(**cfg.params)
        event = getattr(mdp, name)
        event_cfg = EventTermCfg(func=event, mode=cfg.mode)
        # Assigned afterwards, since the constructor would copy the entity, whose indices the manager finishes later.
        event_cfg.params = params
        self._event = event(event_cfg, env)

    def translate(self, *args: Any, **params: Any) -> tuple[str, dict[str, Any]]:
        raise NotImplementedError

    def _run(self, env: Env, env_ids: torch.Tensor, *params: Any) -> None:
        self._event(env, env_ids, **self.translate(*params)[1])


@known_for(changes_properties=("mass", "inertia"))
class randomize_rigid_object_mass(_IsaacLabEvent):
    """Sets an object's mass in kilograms, or with `scale` multiplies the declared mass. Inertia follows."""

    def translate(self, entity_cfg: Any, mass_range: list[float], scale: bool) -> tuple[str, dict[str, Any]]:
        params = {"mass_distribution_params": tuple(mass_range), "operation": "scale" if scale else "abs"}
        return "randomize_rigid_body_mass", {"asset_cfg": entity_cfg, "min_mass": 1e-6, **params}

    def __call__(
        self, env: Env, env_ids: torch.Tensor, entity_cfg: Dynamic, mass_range: PositiveRange, scale: bool = False
    ) -> None:
        self._run(env, env_ids, entity_cfg, mass_range, scale)


def _can_change(params: dict[str, Any], scope: Any) -> None:
    if scope.kinds and scope.kinds[params["entity_cfg"].uid] == "static":
        raise ValueError("a static body's friction cannot change. Make it a rigid object with `body_type: kinematic`.")


@known_for(check=_can_change, changes_properties=("material",), reads_params_once=True)
class randomize_friction(_IsaacLabEvent):
    """Gives each shape one of `num_buckets` materials, sampled at start-up. Dynamic friction is at most static."""

    def translate(
        self,
        entity_cfg: Any,
        static_friction_range: list[float],
        dynamic_friction_range: list[float] | None,
        num_buckets: int,
    ) -> tuple[str, dict[str, Any]]:
        declared = self._env.state.declared_material(entity_cfg.name)
        return "randomize_rigid_body_material", {
            "asset_cfg": entity_cfg,
            "static_friction_range": tuple(static_friction_range),
            "dynamic_friction_range": tuple(dynamic_friction_range or static_friction_range),
            "restitution_range": (declared.restitution, declared.restitution),
            "num_buckets": num_buckets,
            "make_consistent": True,
        }

    def __call__(
        self,
        env: Env,
        env_ids: torch.Tensor,
        entity_cfg: Bodies,
        static_friction_range: NonNegativeRange,
        dynamic_friction_range: NonNegativeRange | None = None,
        num_buckets: Annotated[Count, Field(le=10_000)] = 64,
    ) -> None:
        self._run(env, env_ids, entity_cfg, static_friction_range, dynamic_friction_range, num_buckets)


@known_for(changes_properties=("joint_stiffness", "joint_damping"))
class randomize_joint_gains(_IsaacLabEvent):
    """Multiplies the declared stiffness and damping of the selected joints."""

    def translate(
        self, entity_cfg: Any, stiffness_scale_range: list[float], damping_scale_range: list[float]
    ) -> tuple[str, dict[str, Any]]:
        return "randomize_actuator_gains", {
            "asset_cfg": entity_cfg,
            "stiffness_distribution_params": tuple(stiffness_scale_range),
            "damping_distribution_params": tuple(damping_scale_range),
            "operation": "scale",
        }

    def __call__(
        self,
        env: Env,
        env_ids: torch.Tensor,
        entity_cfg: Joints,
        stiffness_scale_range: PositiveRange = [1.0, 1.0],
        damping_scale_range: PositiveRange = [1.0, 1.0],
    ) -> None:
        self._run(env, env_ids, entity_cfg, stiffness_scale_range, damping_scale_range)
