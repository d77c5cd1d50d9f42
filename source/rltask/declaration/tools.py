"""What is at the end of an arm: a mounted hand, and the tool centre point."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field

from rltask.assets import builtin
from rltask.assets.model_files import TREE_SUFFIXES
from rltask.assets.transforms import transform
from rltask.declaration.documents import is_file
from rltask.declaration.fields import Model, Number, either


def _hand_file(path: str) -> str:
    if path != builtin.GRIPPER and not (is_file(path) and path.lower().endswith(TREE_SUFFIXES)):
        raise ValueError(f"there is no URDF, xacro or MJCF file '{path}'. The built-in gripper is {builtin.GRIPPER}.")
    return path


class Hand(Model):
    component_type: Literal["hand"]
    urdf_path: Annotated[str, AfterValidator(_hand_file)]
    mount_link: str | None = None


class Assembly(Model):
    components: Annotated[list[Hand], Field(max_length=1)] = []


def _rigid_transform(value: list[Any]) -> list[list[float]]:
    shape = [len(row) if isinstance(row, list) else 0 for row in value]
    if shape not in ([0] * 3, [4] * 4):
        raise ValueError("expected an [x, y, z] offset or a 4x4 matrix.")
    matrix = transform(value) if len(value) == 3 else np.array(value)
    rotation = matrix[:3, :3]
    is_rotation = np.allclose(rotation @ rotation.T, np.eye(3), atol=2e-3) and np.linalg.det(rotation) > 0
    if not is_rotation or matrix[3].tolist() != [0, 0, 0, 1]:
        raise ValueError("the matrix is not a rotation and a translation, with [0, 0, 0, 1] as its last row.")
    return (matrix + 0.0).tolist()


if TYPE_CHECKING:
    Offset = list[list[float]]
else:
    Offset = Annotated[list[either(Number, list[Number], list)], AfterValidator(_rigid_transform)]


class Tool(Model):
    """Where a part's tool centre point is."""

    end_link_name: str | None = None
    tcp: Offset | None = None
