"""Poses of frames that are fixed to bodies, in few operations.

A rotation matrix is linear in the pairwise products of its quaternion's components. So the matrix of a body, times a
frame's fixed offset, is one outer product and one matrix product, where the usual formula takes some thirty operations.
"""

import numpy as np
import torch
from isaaclab.utils.math import matrix_from_quat, quat_conjugate, quat_from_matrix, quat_mul
from torch import Tensor


def _rotation_coefficients() -> Tensor:
    """The (16, 4, 4) coefficients of q_i q_j in a rotation matrix, recovered from Isaac Lab's formula."""
    basis = torch.eye(4, dtype=torch.float64)
    sums = (basis[:, None] + basis[None, :]).reshape(16, 4)
    quadratic = (matrix_from_quat(sums) * sums.square().sum(1)[:, None, None]).reshape(4, 4, 3, 3)
    squares = matrix_from_quat(basis)
    return torch.nn.functional.pad(
        (quadratic - squares[:, None] - squares[None, :]).reshape(16, 3, 3) / 2, (0, 1, 0, 1)
    )


class Turns:
    """The rotation vectors between quaternions. Isaac Lab's formula takes over a hundred operations."""

    def __init__(self, device: str) -> None:
        basis = torch.eye(4)
        products = quat_mul(basis.repeat_interleave(4, dim=0), quat_conjugate(basis.repeat(4, 1)))
        self._coefficients = products.to(device)

    def between(self, own: Tensor, wanted: Tensor) -> Tensor:
        """The shorter way round, in the environment's axes."""
        turn = (wanted.unsqueeze(2) * own.unsqueeze(1)).view(-1, 16) @ self._coefficients
        axis, cosine = turn.split(3, dim=1)
        sine = torch.linalg.vector_norm(axis, dim=1, keepdim=True).clamp_min_(1e-12)
        return axis * torch.atan2(sine, cosine.abs()).div_(sine).mul_(2).copysign_(cosine)


class FixedFrame:
    """A frame at a constant 4x4 offset from a body."""

    def __init__(self, offset: list[list[float]], device: str) -> None:
        matrix = torch.tensor(offset, dtype=torch.float64)
        self.is_at_origin = bool(np.allclose(matrix[:3, 3], 0))
        self.is_aligned = bool(np.allclose(matrix[:3, :3], np.eye(3)))
        self._coefficients = (_rotation_coefficients() @ matrix).reshape(16, 16).float().to(device)
        self._corner = torch.eye(16, device=device)[15]
        turn = quat_from_matrix(matrix[:3, :3]).expand(4, 4)
        self._turn = quat_mul(torch.eye(4, dtype=torch.float64), turn).float().to(device)

    def transform(self, body_pose: Tensor) -> Tensor:
        quaternion = body_pose[:, 3:]
        products = (quaternion.unsqueeze(2) * quaternion.unsqueeze(1)).view(-1, 16)
        flat = torch.addmm(self._corner, products, self._coefficients)
        flat[:, 3:12:4].add_(body_pose[:, :3])
        return flat.view(-1, 4, 4)

    def quaternion(self, body_pose: Tensor) -> Tensor:
        return body_pose[:, 3:] if self.is_aligned else body_pose[:, 3:] @ self._turn
