"""The turn between two orientations, of a shape that looks the same in several."""

import functools
import itertools
import math

import torch
from isaaclab.utils import math as lab_math

from rltask.simulation.protocol import Env


@functools.cache
def _equal_turns(symmetry: str | int) -> list[float]:
    """The quaternions, one after another, of the turns that leave the shape as it is."""
    if isinstance(symmetry, int):
        halves = [math.pi * index / symmetry for index in range(symmetry)]
        return [value for half in halves for value in (0.0, 0.0, math.sin(half), math.cos(half))]
    sizes = (1,) if symmetry == "box" else (1, 2, 4)
    signs = [each for each in itertools.product((-1, 0, 1), repeat=4) if 4 - each.count(0) in sizes]
    return [value / math.hypot(*each) for each in signs if each > (0, 0, 0, 0) for value in each]


def turn_between(env: Env, own: torch.Tensor, other: torch.Tensor, symmetry: str | int | None) -> torch.Tensor:
    """The shortest rotation vector, in the environment's axes, that makes one quaternion look like the other."""
    if symmetry in ("cylinder", "cone"):
        ours, theirs = (lab_math.matrix_from_quat(each)[:, :, 2] for each in (own, other))
        is_flipped = (ours * theirs).sum(1, keepdim=True) < (0 if symmetry == "cylinder" else -2)
        return tilt_between(ours, torch.where(is_flipped, -theirs, theirs), lab_math.matrix_from_quat(own)[:, :, 0])
    if symmetry is not None:
        turns = env.state.constant(_equal_turns(symmetry)).view(-1, 4)
        nearest = (lab_math.quat_mul(lab_math.quat_conjugate(other), own) @ turns.T).abs().argmax(1)
        other = lab_math.quat_mul(other, turns[nearest])
    return lab_math.quat_box_minus(other, own)


def tilt_between(own: torch.Tensor, other: torch.Tensor, across: torch.Tensor) -> torch.Tensor:
    """The rotation vector from one unit vector to another. Opposite ones turn about ``across``."""
    normal, cosine = torch.linalg.cross(own, other), (own * other).sum(1, keepdim=True)
    sine = normal.norm(dim=1, keepdim=True)
    return torch.where(sine > 1e-6, normal / sine.clamp_min(1e-6), across) * torch.atan2(sine, cosine)
