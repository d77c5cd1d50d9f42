"""What terms and tools may rely on in an environment."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from torch import Tensor

    from rltask.declaration.scene import Scene
    from rltask.env.endings import Endings
    from rltask.env.listener import Listener
    from rltask.env.managers.targets import Targets
    from rltask.env.outcome import Outcome
    from rltask.simulation.cameras import Cameras
    from rltask.simulation.settings import Settings
    from rltask.simulation.state import SceneState
    from rltask.simulation.store import StateStore


class EpisodicEnv(Protocol):
    """The environment of any task, declared or written in Python."""

    cfg: Any
    extras: dict[str, Any]
    listeners: list[Listener]
    endings: Endings | None
    """The episodes that the last step ended."""

    @property
    def num_envs(self) -> int: ...
    @property
    def device(self) -> str: ...
    @property
    def has_success(self) -> bool: ...
    def positions(self) -> dict[str, Tensor]:
        """Where each moving object and each target is, by name."""
        ...

    def shape_names(self, env_id: int) -> dict[str, str]: ...
    def __getattr__(self, name: str, /) -> Any:
        """All else is as in Isaac Lab's environments."""


class Env(EpisodicEnv, Protocol):
    """The environment of a declared task."""

    layout: Scene
    shape_ids: dict[str, Any]
    cameras: Cameras
    settings: Settings
    state: SceneState
    store: StateStore
    targets: Targets
    episode_step: Tensor
    obs_buf: dict[str, Tensor]
    validators: Any

    @property
    def outcome(self) -> Outcome: ...
    def measurement(self, name: str) -> Tensor: ...
    def select_envs(self, env_ids: Any) -> Tensor: ...
