"""``env.cameras``: Isaac Lab's cameras, which are posed and rendered only when something asks for an image."""

from collections.abc import Mapping
from typing import Any

import torch
from isaaclab.utils.math import make_pose, matrix_from_quat, quat_from_matrix
from torch import Tensor

from rltask.declaration.scene import BACKGROUND, GROUND, SCENERY_COLORS
from rltask.errors import UserError, suggest
from rltask.simulation.protocol import Env

SEGMENTS = "semantic_segmentation"


def sensor_name(uid: str) -> str:
    return f"camera:{uid}"


class Cameras:
    """``mounts`` holds the entity that each camera is fixed to, if any."""

    def __init__(self, env: Env, mounts: Mapping[str, Any]) -> None:
        self._env, self._mounts, self._names = env, mounts, env.layout.mask_names
        self._declared = {uid: env.state.tensor(each.extrinsics.matrix()) for uid, each in env.layout.cameras.items()}
        self._mask_values: dict[tuple[str, int], Tensor] = {}

    def declared_color(self, uid: str) -> tuple[float, ...]:
        return SCENERY_COLORS[uid] if uid in (GROUND, BACKGROUND) else self._env.layout.objects[uid].rgb

    def pose(self, uid: str) -> Tensor:
        """``(num_envs, 4, 4)``, in the environment's frame. Its x points to the right, y down and z forward."""
        if uid not in self._declared:
            raise UserError(f"There is no camera '{uid}'. {suggest(uid, self._declared)}")
        env, pose = self._env, self._declared[uid].expand(self._env.num_envs, 4, 4)
        if (offset := env.settings.get(f"camera_pose.{uid}")) is not None:
            pose = pose @ make_pose(offset[:, :3], matrix_from_quat(offset[:, 3:]))
        return pose if self._mounts[uid] is None else env.state.transform(self._mounts[uid]) @ pose

    def capture(self, uid: str) -> dict[str, Tensor]:
        """The present images of all environments, by kind, each ``(num_envs, height, width)``.

        ``color`` has three bytes for each pixel, ``depth`` is in metres along z or 0, and ``mask`` is one byte.
        """
        return self._env.store.remember(("camera", uid), lambda: self._render(uid))

    def _render(self, uid: str) -> dict[str, Tensor]:
        env, pose = self._env, self.pose(uid).nan_to_num()
        sensor, kinds = env.scene.sensors[sensor_name(uid)], env.layout.cameras[uid].kinds
        env.store.flush()
        sensor.set_world_poses(
            pose[:, :3, 3] + env.scene.env_origins, quat_from_matrix(pose[:, :3, :3]), convention="ros"
        )
        # The scene may have been reset since the sensor last drew in this step.
        sensor.update(0.0)
        data, images = sensor.data, {}
        if SEGMENTS in data.output:
            images["mask"] = self._mask(uid, data)
        if "depth" in kinds:
            images["depth"] = data.output["distance_to_image_plane"].torch[..., 0].nan_to_num(0.0, 0.0, 0.0)
        if "color" in kinds:
            images["color"] = self._with_look(data.output["rgb"].torch, images.get("mask"))
        return images

    def _mask(self, uid: str, data: Any) -> Tensor:
        """The renderer numbers the labels in its own way."""
        labels = {int(key): label.get("class", "") for key, label in data.info[SEGMENTS]["idToLabels"].items()}
        if (key := (uid, len(labels))) not in self._mask_values:
            values = [labels.get(index, "").removeprefix("entity_") for index in range(max(labels) + 1)]
            self._mask_values[key] = self._env.state.tensor(
                [int(each) if each.isdigit() else 0 for each in values]
            ).byte()
        return self._mask_values[key][data.output[SEGMENTS].torch[..., 0]]

    def _with_look(self, image: Tensor, mask: Tensor | None) -> Tensor:
        """A renderer has one light and one ground for all environments, so each one's own look is put on afterwards."""
        settings = self._env.settings
        painted = {
            name.removeprefix("color."): colors for name, colors in settings.items() if name.startswith("color.")
        }
        if not (painted or "light" in settings):
            return image.clone()
        pixels = image.float()
        if painted and mask is not None:
            # How brightly a surface is lit shows in its declared colour. Negative paint marks what keeps that.
            paints = pixels.new_full((len(image), len(self._names), 3), -1.0)
            for uid, colors in painted.items():
                paints[:, self._names.index(uid)] = colors / max(sum(self.declared_color(uid)), 1e-3)
            paint = paints[torch.arange(len(image), device=image.device).view(-1, 1, 1), mask.long()]
            pixels = torch.where(paint < 0, pixels, paint * pixels.sum(3, keepdim=True))
        return (
            (pixels * settings["light"][:, None, None] if "light" in settings else pixels).round().clamp_max(255).byte()
        )
