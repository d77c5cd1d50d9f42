"""rsl_rl's convolutional model, for images that come as bytes."""

from typing import Any

from rsl_rl.models import CNNModel
from torch import Tensor, nn

MEAN, SCALE = 128.0, 64.0


def image_groups(model: Any) -> list[str]:
    """The observation groups that one of rsl_rl's models takes as images."""
    return list(getattr(model, "obs_groups_2d", ()))


class _FromBytes(nn.Module):
    __constants__ = ["mean", "scale"]
    mean, scale = MEAN, SCALE

    def forward(self, image: Tensor) -> Tensor:
        return (image.float() - self.mean) / self.scale


class PixelModel(CNNModel):
    """The scaling is the first layer of each encoder, so checkpoints and exported files both hold it."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        for group, encoder in list(self.cnns.items()):
            self.cnns[group] = nn.Sequential(_FromBytes(), *encoder)  # pyright: ignore
