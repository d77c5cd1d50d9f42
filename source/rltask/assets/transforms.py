"""Rigid transforms for files, which are read before torch or scipy may be imported."""

from collections.abc import Sequence

import numpy as np

Vector = Sequence[float] | np.ndarray


def transform(xyz: Vector = (0, 0, 0), rpy: Vector = (0, 0, 0)) -> np.ndarray:
    """A 4x4 matrix from a position and URDF's roll, pitch and yaw."""
    (cr, cp, cy), (sr, sp, sy) = np.cos(rpy), np.sin(rpy)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, xyz[0]],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, xyz[1]],
            [-sp, cp * sr, cp * cr, xyz[2]],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def from_quaternion(xyz: Vector, xyzw: Vector) -> np.ndarray:
    """A 4x4 matrix from a position and a quaternion of any length but zero."""
    x, y, z, w = np.divide(xyzw, np.linalg.norm(xyzw))
    cross, matrix = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]), transform(xyz)
    matrix[:3, :3] += 2 * (w * cross + cross @ cross)
    return matrix


def joint_motion(kind: str, axis: np.ndarray, anchor: np.ndarray, position: float) -> np.ndarray:
    """The 4x4 matrix by which a ``revolute`` or ``prismatic`` joint moves its child."""
    if kind == "prismatic":
        return transform(axis * position)
    matrix = from_quaternion(anchor, [*axis * np.sin(position / 2), np.cos(position / 2)])
    matrix[:3, 3] -= matrix[:3, :3] @ anchor
    return matrix


def moved(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """One point or many, taken through a 4x4 matrix."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def roll_pitch_yaw(matrix: np.ndarray) -> tuple[float, float, float]:
    """The inverse of :func:`transform` for the rotation, exact at a pitch of 90 degrees too."""
    yaw = np.arctan2(matrix[1, 0], matrix[0, 0])
    without_yaw = transform(rpy=(0, 0, -yaw)) @ matrix
    pitch = np.arctan2(-without_yaw[2, 0], without_yaw[0, 0])
    return float(np.arctan2(-without_yaw[1, 2], without_yaw[1, 1])), float(pitch), float(yaw)


def spread_evenly(count: int, dimensions: int) -> np.ndarray:
    """Points that fill the unit cube evenly. Unlike random ones, they are the same in every release of numpy."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    return (0.5 + np.arange(count)[:, None] / ratio ** np.arange(1, dimensions + 1)) % 1
