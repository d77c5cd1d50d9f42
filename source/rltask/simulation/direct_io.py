"""The fast path on ovphysx: tensor bindings are read and written directly, and nothing is touched between substeps."""

from typing import Any

import torch
import warp as wp
from isaaclab_ov import tensor_types as types
from isaaclab_ov.physics.ovphysx_manager import OvPhysxManager
from torch import Tensor

from rltask.simulation import internals
from rltask.simulation.protocol import Env
from rltask.simulation.stock_io import StockIO

RIGID = {"pose": types.RIGID_BODY_POSE, "velocity": types.RIGID_BODY_VELOCITY}
JOINTED = {
    "pose": types.ROOT_POSE,
    "velocity": types.ROOT_VELOCITY,
    "link_pose": types.LINK_POSE,
    "joint_pos": types.DOF_POSITION,
    "joint_vel": types.DOF_VELOCITY,
    "joint_position_target": types.DOF_POSITION_TARGET,
    "joint_velocity_target": types.DOF_VELOCITY_TARGET,
    "joint_effort_target": types.DOF_ACTUATION_FORCE,
}
STALE = 1e-6
"""Isaac Lab reads a buffer again once the asset's clock has moved, by however little."""


class _Channel:
    """One binding with its buffer. ``order`` gives, for each joint of the model, PhysX's column."""

    def __init__(self, asset: Any, tensor_type: Any, order: Tensor | None) -> None:
        self._binding, self._order = asset.root_view.binding_for(tensor_type), order
        with torch.inference_mode(False):
            self._buffer = torch.zeros(self._binding.shape, device=asset.device)
        # ovphysx keeps the descriptor of the last array that it was given, so always hand it the same one.
        self._array = wp.from_torch(self._buffer)

    def read(self) -> Tensor:
        self._binding.read(self._array)
        return self._buffer if self._order is None else self._buffer[:, self._order]

    def write(self, values: Tensor, envs: Any = None) -> None:
        self._buffer.copy_(values) if self._order is None else self._buffer.index_copy_(1, self._order, values)
        self._binding.write(self._array, indices=envs)


def _joint_order(asset: Any) -> Tensor | None:
    return wp.to_torch(asset.data.joint_ordering.user_to_backend).long() if asset.data.has_joint_ordering else None


class EffortSensor:
    """Reads the force or torque that PhysX's solver passed along each joint's axis. Isaac Lab has no call for it."""

    def __init__(self, env: Env, asset: Any) -> None:
        self._env, self._channel = env, _Channel(asset, types.DOF_PROJECTED_JOINT_FORCE, _joint_order(asset))

    def read(self) -> Tensor:
        # After a reset, PhysX still reports the forces of the episode before.
        return self._channel.read().masked_fill(self._env.episode_step.unsqueeze(1) == 0, 0.0)


class DirectIO(StockIO):
    """Gives the same trajectories as :class:`StockIO`.

    With ``serves_custom_terms``, Isaac Lab's own buffers (accelerations, applied torques, wrenches) are kept exactly as
    its loop would leave them, for terms that are not built in. Otherwise they refresh only if someone reads them.
    """

    def __init__(self, env: Env, serves_custom_terms: bool) -> None:
        super().__init__(env)
        self._serves_custom_terms = serves_custom_terms
        self._physx = OvPhysxManager.get_physx_instance()
        self._assets = {**env.scene.articulations, **env.scene.rigid_objects}
        self._channels: dict[tuple[str, str], _Channel] = {}
        self._changed_targets: set[tuple[str, str]] = set()

    def read(self, uid: str, quantity: str) -> Tensor:
        if quantity not in JOINTED:
            return super().read(uid, quantity)
        if quantity == "link_pose":
            OvPhysxManager.update_kinematics()
        return self._channel(uid, quantity).read()

    def write(self, changes: dict[tuple[str, str], Tensor], env_ids: Tensor) -> None:
        if self._serves_custom_terms:
            return super().write(changes, env_ids)
        envs = wp.from_torch(env_ids.int())
        for key, values in changes.items():
            self._channel(*key).write(values, envs)
        OvPhysxManager.kinematics_dirty = True
        OvPhysxManager.get_scene_data_backend().transforms_timestamp += 1
        return self._move_clocks(STALE)

    def targets_changed(self, uid: str, kind: str) -> None:
        self._changed_targets.add((uid, kind))

    def reset_buffers(self, env_ids: Tensor) -> None:
        if self._serves_custom_terms or self._has_wrenches():
            super().reset_buffers(env_ids)

    def advance(self, applies_actions: bool = True) -> None:
        env = self._env
        if self._has_wrenches():
            return super().advance(applies_actions)
        internals.count_substeps(env, env.cfg.decimation)
        return self._advance_for_custom_terms() if self._serves_custom_terms else self._advance_directly()

    def _advance_directly(self) -> None:
        env = self._env
        for uid, kind in self._changed_targets:
            targets = getattr(self._assets[uid].actuators.target_command, kind).torch
            self._channel(uid, f"joint_{kind}_target").write(targets)
        self._changed_targets.clear()
        self._run_unwatched(env.cfg.decimation - 1)
        env.sim.step(render=False)
        for sensor in env.scene.sensors.values():
            sensor.update(env.step_dt)
        self._move_clocks(env.step_dt)

    def _advance_for_custom_terms(self) -> None:
        """Isaac Lab's accelerations and applied efforts come from the last two substeps, so those run its way."""
        env = self._env
        if (early := env.cfg.decimation - 2) > 0:
            env.scene.write_data_to_sim()
            self._run_unwatched(early)
            env.scene.update(early * env.physics_dt)
        for _ in range(min(2, env.cfg.decimation)):
            env.scene.write_data_to_sim()
            env.sim.step(render=False)
            env.scene.update(env.physics_dt)

    def _run_unwatched(self, substeps: int) -> None:
        if substeps:
            self._physx.step_n_sync(substeps, self._env.physics_dt)
            internals.count_unwatched_substeps(self._env, substeps)

    def _has_wrenches(self) -> bool:
        """An external wrench has to be applied again on every substep."""
        return any(
            asset.permanent_wrench_composer.active or asset.instantaneous_wrench_composer.active
            for asset in self._assets.values()
        )

    def _move_clocks(self, seconds: float) -> None:
        for asset in self._assets.values():
            internals.move_clock(asset, seconds)

    def _channel(self, uid: str, quantity: str) -> _Channel:
        if (uid, quantity) not in self._channels:
            asset = self._assets[uid]
            order = _joint_order(asset) if quantity.startswith("joint") else None
            tensor_type = (JOINTED if uid in self._env.scene.articulations else RIGID)[quantity]
            self._channels[uid, quantity] = _Channel(asset, tensor_type, order)
        return self._channels[uid, quantity]
