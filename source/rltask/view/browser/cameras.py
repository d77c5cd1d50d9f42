"""The task's cameras on the page: a frustum in the scene, and the picture in a panel."""

import math

import numpy as np
import viser
from viser.transforms import SO3

from rltask.declaration.scene import Scene
from rltask.view.history import Frame

FRUSTUM_METRES, PICTURE_WIDTH = 0.06, 256


class CameraViews:
    """Make it where the pictures should go."""

    def __init__(self, server: viser.ViserServer, layout: Scene) -> None:
        self._views = {}
        for index, (uid, camera) in enumerate(layout.cameras.items()):
            fx, fy, *_ = camera.lens
            fov, aspect = 2 * math.atan(camera.height / 2 / fy), camera.width / fx / (camera.height / fy)
            frustum = server.scene.add_camera_frustum(
                f"/camera{index}", fov, aspect, scale=FRUSTUM_METRES, thickness=0.002, color=(30, 90, 200)
            )
            self._views[uid] = frustum, server.gui.add_image(np.zeros((1, 1, 3), np.uint8), label=uid, format="png")

    def draw(self, frame: Frame, env_id: int) -> None:
        for uid, (frustum, picture) in self._views.items():
            if np.isfinite(pose := frame.camera_poses[uid][env_id]).all():
                frustum.position, frustum.wxyz = pose[:3, 3], SO3.from_matrix(pose[:3, :3]).wxyz
            # Each pixel stays a sharp square.
            image = frame.pictures[uid][env_id]
            picture.image = image.repeat(times := max(1, PICTURE_WIDTH // image.shape[1]), 0).repeat(times, 1)
