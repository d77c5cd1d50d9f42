"""The built-in observation that is a camera's image."""

from __future__ import annotations

from typing import Any

from rltask.declaration.cameras import CameraName, ImageKind
from rltask.declaration.fields import Positive
from rltask.mdp.functor import known_for
from rltask.mdp.params import Env, torch


def _is_enabled(params: dict[str, Any], deployment: Any, _terms: Any) -> None:
    if (kind := params["kind"]) not in deployment.cameras[params["camera"]].kinds:
        raise ValueError(f"the camera '{params['camera']}' gives no {kind}. Set its `enable_{kind}: true`.")


@known_for(check_in_task=_is_enabled)
def camera_image(env: Env, camera: CameraName, kind: ImageKind = "color", max_depth: Positive = 2.0) -> torch.Tensor:
    """A camera's image as bytes, in the shape (channels, height, width). It is an observation group of its own.

    Depth goes from 0 to 255 at `max_depth` metres, and is 255 where nothing is seen. A mask holds each entity's number.
    """
    image = env.cameras.capture(camera)[kind]
    if kind == "depth":
        image = (image.masked_fill(image == 0, max_depth) * (255 / max_depth)).round().clamp_max(255).byte()
    return image.permute(0, 3, 1, 2).contiguous() if kind == "color" else image.unsqueeze(1)
