"""Rigid transforms for files, which are read before torch or scipy may be imported."""

from collections.abc import Sequence

import numpy as np


def transform(xyz: Sequence[float] = (0, 0, 0), rpy: Sequence[float] = (0, 0, 0)) -> np.ndarray:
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


def roll_pitch_yaw(matrix: np.ndarray) -> tuple[float, float, float]:
    """The inverse of :func:`transform` for the rotation, exact at a pitch of 90 degrees too."""
    yaw = np.arctan2(matrix[1, 0], matrix[0, 0])
    without_yaw = transform(rpy=(0, 0, -yaw)) @ matrix
    pitch = np.arctan2(-without_yaw[2, 0], without_yaw[0, 0])
    return float(np.arctan2(-without_yaw[1, 2], without_yaw[1, 1])), float(pitch), float(yaw)
