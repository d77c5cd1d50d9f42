"""The ``sensor`` list. A camera's axes are OpenCV's: x to the right, y down and z forward."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator, model_validator

from rltask.assets.transforms import from_quaternion, transform
from rltask.declaration.attributes import Uid
from rltask.declaration.fields import Count, Direction, Flag, Model, Number, Positive, Vector3, fail_at, sized
from rltask.declaration.references import FrameRef, is_tcp
from rltask.declaration.scope import declared

MAX_CAMERAS, MAX_SIDE, DEFAULT_FOV = 16, 4096, 60.0
Pixels = Annotated[Count, Field(le=MAX_SIDE)]
ImageKind = Literal["color", "depth", "mask"]
CameraName = Annotated[str, declared("camera", lambda scope: scope.cameras, "Cameras are declared under `sensor`.")]


def look_at(eye: Any, target: Any, up: Any) -> np.ndarray:
    """The 4x4 pose of a camera."""
    forward, pose = np.subtract(target, eye), transform(eye)
    right = np.cross(forward, up)
    if np.linalg.norm(right) <= 1e-6 * np.linalg.norm(forward):
        raise ValueError(
            "`target` must differ from `eye`, and not along `up`. To look straight down, give another `up`."
        )
    pose[:3, :3] = np.column_stack([each / np.linalg.norm(each) for each in (right, np.cross(forward, right), forward)])
    return pose


class Extrinsics(Model):
    """In the frame of ``parent``, or of the environment: ``pos`` and ``quat`` (xyzw), or ``eye`` and ``target``."""

    parent: FrameRef | None = None
    pos: Vector3 | None = None
    quat: Annotated[list[Number], *sized(4)] | None = None
    eye: Vector3 | None = None
    target: Vector3 | None = None
    up: Direction | None = None

    @field_validator("parent", mode="before")
    @classmethod
    def _find_link(cls, name: Any, info: ValidationInfo) -> Any:
        """A link may be named alone, or as ``UID/LINK``."""
        if not isinstance(name, str) or (scope := info.context) is None or is_tcp(name) or name in (scope.kinds or ()):
            return name
        uid, _, link = name.rpartition("/")
        owners = [uid] if uid else [each for each, model in scope.descriptions.items() if link in model.links]
        if len(owners) > 1:
            raise ValueError(
                f"several models have this link. Write {' or '.join(f'`{each}/{link}`' for each in owners)}."
            )
        return {"uid": owners[0] if owners else scope.robot_uid(), "link_names": link}

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        is_aimed = bool(self.eye or self.target or self.up)
        if is_aimed == bool(self.pos or self.quat) or (is_aimed and not (self.eye and self.target)):
            raise ValueError("give either `eye` and `target`, or `pos` and `quat`.")
        if self.quat and abs(math.hypot(*self.quat) - 1) > 0.02:
            raise ValueError("`quat` is a quaternion of length 1, as x, y, z, w.")
        self.matrix()
        return self

    def matrix(self) -> np.ndarray:
        if self.eye is not None:
            return look_at(self.eye, self.target, self.up or (0, 0, 1))
        return from_quaternion(self.pos or (0, 0, 0), self.quat or (0, 0, 0, 1))


class Camera(Model):
    """``fov`` is in degrees across the width. ``intrinsics`` are fx, fy, cx and cy in pixels, as OpenCV has them."""

    uid: Uid
    sensor_type: Literal["Camera"] = "Camera"
    width: Pixels = 64
    height: Pixels = 64
    fov: Annotated[Number, Field(ge=1, le=170)] | None = None
    intrinsics: Annotated[list[Positive], *sized(4)] | None = None
    extrinsics: Extrinsics
    near: Positive = 0.005
    far: Positive = 100.0
    enable_color: Flag = True
    enable_depth: Flag = False
    enable_mask: Flag = False

    @model_validator(mode="after")
    def _check_lens(self) -> Self:
        if self.fov and self.intrinsics:
            raise ValueError("give `fov` or `intrinsics`, not both.")
        if self.intrinsics and not (self.intrinsics[2] < self.width and self.intrinsics[3] < self.height):
            fail_at([(("intrinsics",), f"cx and cy lie outside of {self.width} x {self.height} pixels. Scale them.")])
        if self.near >= self.far:
            fail_at([(("far",), "this must be further than `near`.")])
        if not self.kinds:
            raise ValueError("this camera gives nothing. Set `enable_color`, `enable_depth` or `enable_mask`.")
        return self

    @property
    def kinds(self) -> list[ImageKind]:
        every: list[ImageKind] = ["color", "depth", "mask"]
        return [kind for kind in every if getattr(self, f"enable_{kind}")]

    @property
    def lens(self) -> list[float]:
        """fx, fy, cx and cy. The middle of the top left pixel is at (0, 0)."""
        focal = self.width / 2 / math.tan(math.radians(self.fov or DEFAULT_FOV) / 2)
        return self.intrinsics or [focal, focal, (self.width - 1) / 2, (self.height - 1) / 2]
