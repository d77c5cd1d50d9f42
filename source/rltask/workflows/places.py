"""Where the moving objects and the targets of each row's episode began and ended."""

from typing import Any

import numpy as np
from torch import Tensor

from rltask.outcome.episodes import Endings
from rltask.tasks.listener import Listener


class Places(Listener):
    """``starts`` and ``ends`` hold ``(num_envs, 3)`` positions by name. A task written in Python shows no ends."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self._listeners = getattr(env, "listeners", [])
        self.starts, self.ends = self._read(), {}
        self._listeners.append(self)

    def close(self) -> None:
        self._listeners.remove(self)

    def restart(self, rows: np.ndarray) -> None:
        for name, values in self._read().items():
            self.starts[name][rows] = values[rows]

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        if len(endings.rows):
            self.ends = self._read()

    def _read(self) -> dict[str, np.ndarray]:
        env = self._env
        if hasattr(env, "layout"):
            moving = [entity.uid for entity in (*env.layout.rigid_object, *env.layout.articulation)]
            positions = {uid: env.state.position(uid) for uid in moving}
            # A target may share its name with an object, whose own name has no dot.
            positions |= {f"targets.{key}": env.targets[key][:, :3] for key in env.targets.read}
        else:
            objects, origins = env.scene.rigid_objects, env.scene.env_origins
            positions = {name: asset.data.root_link_pos_w.torch - origins for name, asset in objects.items()}
        return {name: values.cpu().numpy().copy() for name, values in positions.items()}
