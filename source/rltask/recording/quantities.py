"""The scene's state as one line of numbers per environment, under the names of Isaac Lab's ``scene.get_state``."""

from dataclasses import dataclass

import torch
from torch import Tensor

from rltask.simulation.protocol import Env

_IN_STORE = {
    "root_pose": "pose",
    "root_velocity": "velocity",
    "joint_position": "joint_pos",
    "joint_velocity": "joint_vel",
}
DRIVE_TARGETS = {f"joint_{kind}_target": kind for kind in ("position", "velocity", "effort")}


@dataclass(frozen=True)
class Quantity:
    path: str
    uid: str
    name: str
    columns: slice
    is_simulated: bool
    """False for the velocity of something that forces cannot move, which is always zero."""

    @property
    def width(self) -> int:
        return self.columns.stop - self.columns.start


def movable_entities(env: Env) -> dict[str, str]:
    """The path of each entity that has a state, by uid."""
    layout = env.layout
    return {uid: f"{'articulation' if uid in layout.jointed else 'rigid_object'}/{uid}" for uid in layout.movable}


class SceneQuantities:
    def __init__(self, env: Env) -> None:
        self._env = env
        self.all: list[Quantity] = []
        self.width = 0
        for uid, prefix in movable_entities(env).items():
            widths = {"root_pose": 7, "root_velocity": 6}
            if jointed := env.layout.jointed.get(uid):
                of_joints = ("joint_position", "joint_velocity", *DRIVE_TARGETS)
                widths |= dict.fromkeys(of_joints, len(jointed.description.joints))
            is_free = uid in env.layout.free
            for name, width in widths.items():
                columns = slice(self.width, self.width + width)
                self.all.append(Quantity(f"{prefix}/{name}", uid, name, columns, is_free or name != "root_velocity"))
                self.width += width
        self._still = torch.zeros(env.num_envs, 6, device=env.device)

    def read(self) -> Tensor:
        return torch.cat([self._read(quantity) for quantity in self.all], dim=1)

    def write(self, quantity: Quantity, env_ids: Tensor, lines: Tensor) -> None:
        """Set one quantity of some environments, from one whole line for each."""
        values = lines[:, quantity.columns]
        if kind := DRIVE_TARGETS.get(quantity.name):
            self._env.state.set_joint_targets(kind, quantity.uid, self._read(quantity).index_copy(0, env_ids, values))
        elif quantity.is_simulated:
            self._env.store.write(quantity.uid, _IN_STORE[quantity.name], env_ids, values)

    def _read(self, quantity: Quantity) -> Tensor:
        if kind := DRIVE_TARGETS.get(quantity.name):
            return self._env.state.joint_targets(kind, quantity.uid)
        return self._env.store.read(quantity.uid, _IN_STORE[quantity.name]) if quantity.is_simulated else self._still
