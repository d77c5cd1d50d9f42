"""The physical properties that events randomise: masses, materials, gains and applied forces."""

from collections.abc import Collection
from typing import Any

import numpy as np
import torch
import warp as wp
from torch import Tensor

from rltask.env.managers.cfgs import is_builtin
from rltask.errors import UserError
from rltask.recording.format import Arrays
from rltask.recording.quantities import movable_entities
from rltask.simulation.backend import is_on_ovphysx
from rltask.simulation.protocol import Env

# Each property's name in an asset's data, its writer, and that writer's keyword.
OF_BODIES = {
    "mass": ("body_mass", "set_masses_index", "masses"),
    "inertia": ("body_inertia", "set_inertias_index", "inertias"),
    "centre_of_mass": ("body_com_pose_b", "set_coms_index", "coms"),
}
OF_JOINTS = {
    "joint_stiffness": ("joint_stiffness", "write_joint_stiffness_to_sim_index", "stiffness"),
    "joint_damping": ("joint_damping", "write_joint_damping_to_sim_index", "damping"),
    "joint_armature": ("joint_armature", "write_joint_armature_to_sim_index", "armature"),
    "joint_friction": ("joint_friction_coeff", "write_joint_friction_coefficient_to_sim_index", "joint_friction_coeff"),
    "joint_dynamic_friction": (
        "joint_dynamic_friction_coeff",
        "write_joint_dynamic_friction_coefficient_to_sim_index",
        "joint_dynamic_friction_coeff",
    ),
    "joint_viscous_friction": (
        "joint_viscous_friction_coeff",
        "write_joint_viscous_friction_coefficient_to_sim_index",
        "joint_viscous_friction_coeff",
    ),
    "joint_velocity_limits": ("joint_vel_limits", "write_joint_velocity_limit_to_sim_index", "limits"),
    "joint_effort_limits": ("joint_effort_limits", "write_joint_effort_limit_to_sim_index", "limits"),
    "joint_limits": ("joint_pos_limits", "write_joint_position_limit_to_sim_index", "limits"),
}
# Isaac Lab has no call for these that all backends share, so they go by ovphysx's tensor types.
OF_SHAPES = {
    "material": "SHAPE_FRICTION_AND_RESTITUTION",
    "contact_offset": "CONTACT_OFFSET",
    "rest_offset": "REST_OFFSET",
}
WRENCH, SETTINGS = "wrench", "settings"


class Properties:
    """Reads and writes them by the path ``KIND/UID/NAME``, and ``env.settings`` as ``settings/NAME``."""

    def __init__(self, env: Env) -> None:
        self._env = env
        self._is_ovphysx = is_on_ovphysx(env)
        self.known = {
            f"{prefix}/{name}": (uid, name)
            for uid, prefix in movable_entities(env).items()
            for name in (*OF_BODIES, *(OF_JOINTS if uid in env.layout.jointed else ()), *OF_SHAPES, WRENCH)
            if self._is_ovphysx or name not in (*OF_SHAPES, "joint_dynamic_friction")
        }
        self.known |= {f"{SETTINGS}/{name}": (name, SETTINGS) for name in env.settings}

    def changed_by_events(self, modes: Collection[str]) -> list[str]:
        """An event that is not built in may change anything."""
        paths = []
        for term in (term for term in self._env.cfg.events.values() if term.mode in modes):
            if hasattr(term.func, "changes_settings"):
                paths += [path for path, (_, name) in self.known.items() if name == SETTINGS]
            if is_builtin(term.func) and not hasattr(term.func, "changes_properties"):
                continue
            if names := is_builtin(term.func) and term.func.changes_properties:
                wanted = [(term.params["entity_cfg"].name, name) for name in names]
                paths += [path for path, owner in self.known.items() if owner in wanted]
                if "material" in names and not self._is_ovphysx:
                    raise UserError("Randomised friction can be recorded only on ovphysx. Record without that event.")
            else:
                paths += self.known
        return list(dict.fromkeys(paths))

    def read(self, paths: Collection[str]) -> Arrays:
        """Copies, with one line for each environment."""
        return {path: self._read(*self.known[path]).cpu().numpy().copy() for path in paths}

    def restore(self, env_ids: Tensor, values: Arrays) -> None:
        """Give some environments the same values.

        Those that they already have are left alone, since a write may round.
        """
        envs, present = env_ids.cpu().numpy(), self.read(values)
        for path in (path for path in self.known if path in values):
            if (present[path][envs] != values[path]).any():
                present[path][envs] = values[path]
                self._env.store.forget()
                self._write(*self.known[path], env_ids, present[path])
                self._env.store.forget()

    def _read(self, uid: str, name: str) -> Tensor:
        if name == SETTINGS:
            return self._env.settings[uid]
        asset = self._env.scene[uid]
        if name in OF_SHAPES:
            return wp.to_torch(asset.root_view.get_attribute(self._tensor_type(uid, name)))
        if name == WRENCH:
            composer = asset.permanent_wrench_composer
            return torch.cat([wp.to_torch(composer.local_force_b), wp.to_torch(composer.local_torque_b)], dim=2)
        return getattr(asset.data, (OF_BODIES | OF_JOINTS)[name][0]).torch

    def _write(self, uid: str, name: str, env_ids: Tensor, whole: np.ndarray) -> None:
        values = torch.from_numpy(whole).to(env_ids.device)[env_ids]
        if name == SETTINGS:
            self._env.settings[uid][env_ids] = values
            return
        asset = self._env.scene[uid]
        if name in OF_SHAPES:
            array, envs = wp.from_torch(torch.from_numpy(whole)), wp.from_torch(env_ids.int().cpu())
            asset.root_view.set_attribute(self._tensor_type(uid, name), array, indices=envs)
        elif name == WRENCH:
            forces, torques = (part.contiguous() for part in values.split(3, dim=2))
            asset.permanent_wrench_composer.set_forces_and_torques_index(
                forces=forces, torques=torques, env_ids=env_ids
            )
        else:
            _, writer, keyword = (OF_BODIES | OF_JOINTS)[name]
            getattr(asset, writer)(**{keyword: values}, env_ids=env_ids)

    def _tensor_type(self, uid: str, name: str) -> Any:
        from isaaclab_ov import tensor_types

        return getattr(tensor_types, ("" if uid in self._env.layout.jointed else "RIGID_BODY_") + OF_SHAPES[name])
