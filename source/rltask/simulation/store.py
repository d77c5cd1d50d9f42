"""Reads each quantity of the scene once per step, and writes each once per reset."""

import contextlib
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import torch
from torch import Tensor

from rltask.simulation.stock_io import StockIO


class StateStore:
    """Raw state in each environment's own frame. No tensor that it hands out is ever changed afterwards."""

    def __init__(self, io: StockIO, origins: Tensor) -> None:
        self.io = io
        self._is_caching = False
        self._raw: dict[tuple[str, str], Tensor] = {}
        self._derived: dict[Hashable, Any] = {}
        self._pending: set[tuple[str, str]] = set()
        self._pending_envs: Tensor | None = None
        self.move_origins(origins)

    def move_origins(self, origins: Tensor) -> None:
        """Where each environment's frame stands in the world. Nothing in the scene moves with it."""
        self.forget()
        self._origins = torch.nn.functional.pad(origins.float(), (0, 4))

    @contextlib.contextmanager
    def caching(self) -> Iterator[None]:
        """Within a step or reset only. Between them, anyone may move things through Isaac Lab."""
        self._is_caching = True
        try:
            yield
        finally:
            self._is_caching = False
            self.forget()

    def forget(self) -> None:
        """Send pending writes, and drop what was read, before or after someone else touches the simulator."""
        self.flush()
        self._raw.clear()
        self._derived.clear()

    def forget_derived(self) -> None:
        self._derived.clear()

    def remember[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """A value that holds until the state changes."""
        if key in self._derived:
            return self._derived[key]
        value = compute()
        if self._is_caching:
            self._derived[key] = value
        return value

    def read(self, uid: str, quantity: str) -> Tensor:
        if quantity.startswith("link"):
            # Links follow from the joints, so they are read after any pending write.
            return self.remember((uid, quantity), lambda: self._read_links(uid, quantity))
        if (values := self._raw.get((uid, quantity))) is None:
            values = self.io.read(uid, quantity)
            values = values - self._origins if quantity == "pose" else values.clone()
            if self._is_caching:
                self._raw[uid, quantity] = values
        return values

    def body_pose(self, uid: str, body: int) -> Tensor:
        return self.remember((uid, body), lambda: self.read(uid, "link_pose")[:, body] - self._origins)

    def write(self, uid: str, quantity: str, env_ids: Tensor, values: Tensor) -> None:
        if not len(env_ids):
            return
        if env_ids is not self._pending_envs:
            self.flush()
        self._raw[uid, quantity] = self.read(uid, quantity).index_copy(0, env_ids, values)
        self._pending.add((uid, quantity))
        self._pending_envs = env_ids
        self._derived.clear()
        if not self._is_caching:
            self.forget()

    def flush(self) -> None:
        if self._pending and self._pending_envs is not None:
            changes = {
                key: self._raw[key] + self._origins if key[1] == "pose" else self._raw[key]
                for key in sorted(self._pending)
            }
            self._pending.clear()
            self.io.write(changes, self._pending_envs)

    def _read_links(self, uid: str, quantity: str) -> Tensor:
        """In the world frame, and valid only until the state changes."""
        self.flush()
        return self.io.read(uid, quantity)
