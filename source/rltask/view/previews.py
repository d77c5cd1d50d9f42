"""Small pictures of what the cameras see, for people."""

import torch
from torch import Tensor

from rltask.simulation.protocol import Env

LONGEST_SIDE = 128


def pictures(env: Env, uid: str, longest_side: int = LONGEST_SIDE) -> Tensor:
    """``(num_envs, height, width, 3)`` bytes: the colour, or else the depth or the mask in grey."""
    camera = env.layout.cameras[uid]
    step = -(-max(camera.width, camera.height) // longest_side)
    images = env.cameras.capture(uid)[camera.kinds[0]][:, ::step, ::step]
    if images.dim() == 4:
        return images
    grey = torch.where(images > 0, 255 - 220 * images.float() / images.amax((1, 2), keepdim=True).clamp_min(1e-6), 0)
    return grey.byte().unsqueeze(3).expand(-1, -1, -1, 3)
