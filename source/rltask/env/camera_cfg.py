"""The cameras' configuration."""

from typing import Any

import isaaclab.sim as sim_utils
from isaaclab.sensors import CameraCfg
from isaaclab.sim.spawners.sensors.sensors_cfg import OpenCvPinholeDistortionCfg
from isaaclab.utils.version import has_kit

from rltask.declaration.cameras import Camera
from rltask.declaration.deployment import Deployment
from rltask.declaration.scene import BACKGROUND, SCENERY_COLORS
from rltask.simulation.cameras import SEGMENTS, sensor_name

APERTURE = 20.955
DATA_TYPES = {"color": "rgb", "depth": "distance_to_image_plane", "mask": SEGMENTS}


def add_cameras(entities: dict[str, Any], deployment: Deployment) -> None:
    """Also loads the models' visual meshes, and labels each entity with its number in a mask."""
    recolors = any(event.func == "randomize_color" for event in deployment.env.events.values())
    for index, camera in enumerate(deployment.sensor):
        entities[sensor_name(camera.uid)] = camera_cfg(camera, f"{{ENV_REGEX_NS}}/camera_{index}", recolors)
    for number, uid in enumerate(deployment.mask_names if deployment.sensor else ()):
        if number and uid in entities:
            for spawn in getattr(entities[uid].spawn, "assets_cfg", [entities[uid].spawn]):
                spawn.semantic_tags = [("class", f"entity_{number}")]
            if uid in deployment.jointed:
                entities[uid].spawn.visuals = True


def camera_cfg(camera: Camera, prim_path: str, needs_mask: bool = False) -> CameraCfg:
    from isaaclab_newton.renderers import NewtonWarpRendererCfg

    fx, fy, cx, cy = camera.lens
    spawn = sim_utils.PinholeCameraCfg(
        focal_length=fx * APERTURE / camera.width,
        horizontal_aperture=APERTURE,
        clipping_range=(camera.near, camera.far),
    )
    if camera.intrinsics:
        # Only this lens has an off-centre axis and oblong pixels. It counts from the corner of the first pixel.
        size = camera.width, camera.height
        spawn.distortion = OpenCvPinholeDistortionCfg(fx=fx, fy=fy, cx=cx + 0.5, cy=cy + 0.5, image_size=size)
    return CameraCfg(
        prim_path=prim_path,
        spawn=spawn,
        width=camera.width,
        height=camera.height,
        data_types=list(dict.fromkeys([*(DATA_TYPES[kind] for kind in camera.kinds), *[SEGMENTS] * needs_mask])),
        background_color=SCENERY_COLORS[BACKGROUND],
        renderer_cfg=NewtonWarpRendererCfg(colorize_semantic_segmentation=False),
    )


def use_rtx_in_kit(scene_cfg: Any, uids: list[str]) -> None:
    """A configuration is built before Kit starts, so only the environment can know."""
    if uids and has_kit():
        from isaaclab_physx.renderers import IsaacRtxRendererCfg

        for uid in uids:
            getattr(scene_cfg, sensor_name(uid)).renderer_cfg = IsaacRtxRendererCfg(
                colorize_semantic_segmentation=False
            )
