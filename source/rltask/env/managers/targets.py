"""``env.targets``: the virtual poses that goals are measured against."""

from collections.abc import Iterable

import torch
from torch import Tensor

from rltask.errors import UserError
from rltask.mdp.result import is_finite


class Targets(dict[str, Tensor]):
    """Live ``(num_envs, 7)`` tensors by key: xyz from the environment's origin, then a quaternion xyzw."""

    def __init__(self, read: Iterable[str], num_envs: int, device: torch.device) -> None:
        super().__init__()
        self.read = list(read)
        """The keys that some term reads."""
        self._shape, self._device = (num_envs, 7), device
        for key in self.read:
            self.allocate(key)

    def allocate(self, key: str) -> Tensor:
        """The target under a key. A new one is NaN until an event sets it."""
        return self.setdefault(key, torch.full(self._shape, torch.nan, device=self._device))

    def check(self, env_ids: Tensor) -> None:
        """Refuse to start episodes whose goal cannot be measured."""
        for key in self.read:
            target = self.get(key)
            if target is None:
                raise UserError(f"The target '{key}' is missing after the reset events.")
            if not isinstance(target, Tensor) or target.shape != self._shape or target.device != self._device:
                found = (
                    f"{tuple(target.shape)} on {target.device}" if isinstance(target, Tensor) else type(target).__name__
                )
                raise UserError(f"The target '{key}' must be a {self._shape} tensor on {self._device}, not {found}.")
            if not is_finite(target[env_ids]).all():
                raise UserError(
                    f"The target '{key}' is missing or not finite after the reset events. A reset event must write "
                    f"xyz and a quaternion to env.targets['{key}'][env_ids]."
                )
