"""Measurements that several terms share."""

from __future__ import annotations

from collections.abc import Sequence

from rltask.errors import UserError
from rltask.mdp.params import Env, Frame, Symmetry, symmetries, torch
from rltask.mdp.result import ConditionResult, is_finite


def length(env: Env, offset: torch.Tensor, axes: Sequence[int] = (0, 1, 2)) -> torch.Tensor:
    """The length of each environment's vector over some axes."""
    if len(axes) < 3:
        offset = offset * env.state.constant([float(axis in axes) for axis in range(3)])
    return torch.linalg.vector_norm(offset, dim=1)


def within(env: Env, offset: torch.Tensor, tolerance: float, axes: Sequence[int], inclusive: bool) -> ConditionResult:
    distance = length(env, offset, axes)
    satisfied = distance <= tolerance if inclusive else distance < tolerance
    return ConditionResult(satisfied, is_finite(offset), {"distance": distance})


def offset_to_target(env: Env, entity: Frame, key: str) -> torch.Tensor:
    return env.targets[key][:, :3] - env.state.position(entity)


def angle_to_target(env: Env, entity: Frame, key: str, symmetry: Symmetry | None = None) -> torch.Tensor:
    """The angle of the rotation between an entity and a target, from 0 to pi."""
    own, wanted = env.state.pose(entity)[:, 3:], env.targets[key][:, 3:]
    if symmetry is not None:
        return length(env, symmetries.turn_between(env, own, wanted, symmetry))
    # From the chords between the quaternions, which keeps its precision near zero as acos does not.
    near, far = torch.linalg.vector_norm(own - wanted, dim=1), torch.linalg.vector_norm(own + wanted, dim=1)
    return 4 * torch.atan2(torch.minimum(near, far), torch.maximum(near, far))


def offset_to_region(env: Env, entity: Frame, region: Sequence[Sequence[float]], frame: Frame | None) -> torch.Tensor:
    """From an entity to the nearest point of a box, in the axes in which the box is given."""
    position = env.state.position(entity)
    if frame is not None:
        position = along(env, position - env.state.position(frame), frame)
    return position.clamp(env.state.constant(region[0]), env.state.constant(region[1])) - position


def along(env: Env, vector: torch.Tensor, axes: Frame | None) -> torch.Tensor:
    """A vector in an entity's axes, or else in the environment's."""
    return vector if axes is None else (vector.unsqueeze(2) * env.state.transform(axes)[:, :3, :3]).sum(1)


def measured_number(env: Env, name: str) -> torch.Tensor:
    if (value := env.measurement(name)).dim() != 1:
        raise UserError(f"A term reads one number per environment, but '{name}' has shape {tuple(value.shape)}.")
    return value.float()


def reference_pose(env: Env, entity: Frame | None, key: str | None) -> torch.Tensor:
    return env.targets[key or ""] if entity is None else env.state.pose(entity)


def offset_to_pushing_point(
    env: Env, entity: Frame, key: str, behind: float, height: float, part_name: str | None
) -> torch.Tensor:
    """From the TCP to a point beside the object, on the side away from the target."""
    position = env.state.position(entity)
    toward = env.targets[key][:, :3] - position
    toward = toward / torch.linalg.vector_norm(toward, dim=1, keepdim=True).clamp_min(1e-9)
    point = torch.add(position, toward, alpha=-behind) + env.state.constant([0.0, 0.0, height])
    return point - env.state.position(env.state.tcp(part_name))


def uniform(env: Env, count: int, bounds: Sequence[Sequence[float]]) -> torch.Tensor:
    low, high = env.state.constant(bounds[0]), env.state.constant(bounds[1])
    return torch.lerp(low, high, torch.rand(count, len(low), device=env.device))
