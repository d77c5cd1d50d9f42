"""Finds whether the cameras see the task's objects when an episode starts."""

from pathlib import Path
from typing import Any

import torch

from rltask.declaration.cameras import MAX_SIDE
from rltask.files import replacing
from rltask.simulation.cameras import SEGMENTS, sensor_name
from rltask.simulation.protocol import Env
from rltask.view.previews import pictures

SAVED_ENVS = 8
USUALLY = 0.95


def add_masks(cfg: Any) -> None:
    for uid in cfg.camera_mounts:
        sensor = getattr(cfg.scene, sensor_name(uid))
        sensor.data_types = list(dict.fromkeys([*sensor.data_types, SEGMENTS]))


def find_sightlines(env: Env) -> dict[str, Any] | None:
    """The share of environments in which each camera, and any camera, shows each object that can move."""
    layout = env.layout
    objects = [uid for uid in layout.movable if uid not in layout.all_robots]
    if not (layout.sensor and objects):
        return None
    numbers = torch.tensor([layout.mask_names.index(uid) for uid in objects], device=env.device)
    masks = {uid: env.cameras.capture(uid)["mask"].flatten(1) for uid in layout.cameras}
    seen = {uid: torch.stack([(mask == number).any(1) for number in numbers]) for uid, mask in masks.items()}

    def shares(flags: torch.Tensor) -> dict[str, float]:
        return dict(zip(objects, flags.float().mean(1).tolist(), strict=True))

    return {
        "by_camera": {uid: shares(each) for uid, each in seen.items()},
        "any": shares(torch.stack([*seen.values()]).any(0)),
    }


def sightline_warnings(found: dict[str, Any] | None) -> list[str]:
    if found is None:
        return []
    blind = [
        f"The camera '{uid}' sees none of the objects at the start."
        for uid, own in found["by_camera"].items()
        if not any(own.values())
    ]
    missed = {uid: 1 - share for uid, share in found["any"].items() if share < USUALLY}
    return blind + [f"No camera sees '{uid}' at the start of {share:.0%} of episodes." for uid, share in missed.items()]


def image_path(folder: Path, uid: str) -> Path:
    return folder / f"{uid}.png"


def save_images(env: Env, folder: Path) -> None:
    """One file for each camera, with the first environments side by side."""
    from PIL import Image

    for uid in env.layout.cameras:
        with replacing(image_path(folder, uid), force=False) as partial:
            strip = torch.cat(list(pictures(env, uid, MAX_SIDE)[:SAVED_ENVS]), dim=1)
            Image.fromarray(strip.cpu().numpy()).save(partial, "PNG")
