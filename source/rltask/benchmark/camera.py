"""The camera with which rltask and stock Isaac Lab are compared."""

# Isaac Lab takes a class as a term too, though its annotations do not say so.
# pyright: reportArgumentType=false

import json
from typing import Any

from rltask.declaration.cameras import Camera

KEYS = {
    "uid": "front",
    "width": 64,
    "height": 64,
    "extrinsics": {"eye": [-1.5, -1.2, 0.9], "target": [-0.4, -0.2, 0.2]},
}
OVERRIDES = (f"sensor=[{json.dumps(KEYS)}]", "env.observations.front={func: camera_image, params: {camera: front}}")


def add_to_stock(cfg: Any) -> None:
    """As Isaac Lab's own camera tasks have it: posed once, and read by ``mdp.image_rgb``."""
    import torch
    from isaaclab.envs import mdp
    from isaaclab.managers import ObservationGroupCfg, ObservationTermCfg, SceneEntityCfg
    from isaaclab.utils.math import quat_from_matrix

    from rltask.env.camera_cfg import camera_cfg

    camera = Camera.model_validate(KEYS)
    cfg.scene.front = sensor = camera_cfg(camera, "{ENV_REGEX_NS}/front")
    pose: Any = torch.from_numpy(camera.extrinsics.matrix())
    sensor.offset.pos, sensor.offset.rot = (
        tuple(each.tolist()) for each in (pose[:3, 3], quat_from_matrix(pose[:3, :3]))
    )  # pyright: ignore[reportAttributeAccessIssue]
    for asset in vars(cfg.scene).values():
        if hasattr(getattr(asset, "spawn", None), "visuals"):
            asset.spawn.visuals = True
    group: Any = ObservationGroupCfg()
    group.front = ObservationTermCfg(
        func=mdp.image_rgb, params={"sensor_cfg": SceneEntityCfg("front"), "normalize": False}
    )
    groups = cfg.observations if isinstance(cfg.observations, dict) else vars(cfg.observations)
    groups["front"] = group
