"""The joint half of ``env.state``."""

from typing import Any

import torch
from isaaclab.managers import SceneEntityCfg
from torch import Tensor

from rltask.declaration.scene import Scene
from rltask.simulation.backend import effort_sensors
from rltask.simulation.protocol import Env
from rltask.simulation.store import StateStore

Joints = SceneEntityCfg | str | None
"""An articulation with its selected joints, its uid, or None for the whole of the first robot."""

ALL = slice(None)


class _Drives:
    """Live views of one articulation's buffers in Isaac Lab, which its writers keep current."""

    def __init__(self, asset: Any) -> None:
        data, commands = asset.data, asset.actuators.target_command
        self.lower, self.upper = data.joint_pos_limits.torch.unbind(2)
        self.stiffness, self.damping = data.joint_stiffness.torch, data.joint_damping.torch
        self.max_effort = data.joint_effort_limits.torch
        self.declared = data.default_joint_pos.torch
        self.targets = {kind: getattr(commands, kind).torch for kind in ("position", "velocity", "effort")}


class JointState:
    """Joints are in the model's order, from base to tip. Each value has the shape ``(num_envs, joints)``."""

    def __init__(self, env: Env, layout: Scene, store: StateStore) -> None:
        self._env, self._scene, self._layout, self._store = env, env.scene, layout, store
        self._robot, self.physics_version = layout.robot.uid, layout.robot.physics_version
        self._drives = {uid: _Drives(env.scene[uid]) for uid in layout.jointed}
        self._effort_sensors = effort_sensors(env, list(layout.jointed))
        self._mimics = {
            uid: [
                (index, entity.description.joint_names.index(joint.mimic.leader), joint.mimic)
                for index, joint in enumerate(entity.description.joints)
                if joint.mimic
            ]
            for uid, entity in layout.jointed.items()
        }

    def robot_joints(self, names: list[str], uid: str | None = None) -> SceneEntityCfg:
        """The entity for some of a robot's joints."""
        robot = self._layout.robot_of(uid or names[0])
        ids = [robot.description.joint_names.index(robot.own(name)) for name in names]
        is_a_run = ids == list(range(ids[0], ids[-1] + 1))
        selection = slice(ids[0], ids[-1] + 1) if is_a_run else torch.tensor(ids, device=self._env.device)
        return SceneEntityCfg(robot.uid, joint_ids=selection)

    def joint_pos(self, joints: Joints = None) -> Tensor:
        uid, ids = self._select(joints)
        return _columns(self._store.read(uid, "joint_pos"), ids)

    def joint_vel(self, joints: Joints = None) -> Tensor:
        uid, ids = self._select(joints)
        return _columns(self._store.read(uid, "joint_vel"), ids)

    def joint_effort(self, joints: Joints = None) -> Tensor:
        """What each joint transmits at the end of the step, with the effort that holds a compensated arm up."""
        uid, ids = self._select(joints)
        entity = self._layout.jointed[uid]
        if entity.physics_version == 1:
            return _columns(self._estimated_effort(uid), ids)
        effort = self._effort_sensors[uid].read() if self._effort_sensors else self._estimated_effort(uid)
        if entity.is_weightless and entity.fix_base:
            effort = effort + self._store.read(uid, "link_gravity")
        return _columns(effort, ids)

    def _estimated_effort(self, uid: str) -> Tensor:
        """As Isaac Lab estimates it, from the gains. PhysX's velocities are too rough for this under load."""
        drives = self._drives[uid]
        effort = torch.addcmul(
            drives.targets["effort"], drives.stiffness, drives.targets["position"] - self.joint_pos(uid)
        )
        effort.addcmul_(drives.damping, drives.targets["velocity"] - self.joint_vel(uid))
        return effort.clamp_(-drives.max_effort, drives.max_effort)

    def joint_limits(self, joints: Joints = None) -> tuple[Tensor, Tensor]:
        uid, ids = self._select(joints)
        return _columns(self._drives[uid].lower, ids), _columns(self._drives[uid].upper, ids)

    def declared_joint_pos(self, joints: Joints = None) -> Tensor:
        uid, ids = self._select(joints)
        return _columns(self._drives[uid].declared, ids)

    def joint_targets(self, kind: str, joints: Joints = None) -> Tensor:
        """A copy of the ``position``, ``velocity`` or ``effort`` targets."""
        uid, ids = self._select(joints)
        return _columns(self._drives[uid].targets[kind], ids).clone()

    def set_joint_targets(self, kind: str, joints: Joints, values: Tensor) -> None:
        """Set the ``position``, ``velocity`` or ``effort`` targets of all environments.

        They hold until set again or reset.
        """
        uid, ids = self._select(joints)
        self._drives[uid].targets[kind][:, ids] = values
        self._store.io.targets_changed(uid, kind)

    def place_joints(self, joints: Joints, env_ids: Tensor, position: Tensor, velocity: Tensor | None = None) -> None:
        """Set joints of some environments, by default at rest, and aim their drives there. Mimic joints follow."""
        uid, ids = self._select(joints)
        velocity, target = torch.zeros_like(position) if velocity is None else velocity, position
        if ids is not ALL or self._mimics[uid]:
            position, velocity, target = (
                _with_columns(whole[env_ids], ids, part)
                for whole, part in (
                    (self.joint_pos(uid), position),
                    (self.joint_vel(uid), velocity),
                    (self._drives[uid].targets["position"], position),
                )
            )
            for index, leader, mimic in self._mimics[uid]:
                position[:, index] = position[:, leader] * mimic.multiplier + mimic.offset
                velocity[:, index] = velocity[:, leader] * mimic.multiplier
        self._store.write(uid, "joint_pos", env_ids, position)
        self._store.write(uid, "joint_vel", env_ids, velocity)
        self._drives[uid].targets["position"].index_copy_(0, env_ids, target)
        self._store.io.targets_changed(uid, "position")

    def restore_joints(self, uid: str, env_ids: Tensor) -> None:
        drives = self._drives[uid]
        self.place_joints(uid, env_ids, drives.declared[env_ids])
        # Whatever sets these targets does so on every step, which also sends the zeros.
        drives.targets["velocity"].index_fill_(0, env_ids, 0.0)
        drives.targets["effort"].index_fill_(0, env_ids, 0.0)

    def _select(self, joints: Joints) -> tuple[str, Any]:
        if joints is None or isinstance(joints, str):
            return joints or self._robot, ALL
        ids = joints.joint_ids
        return joints.name, ALL if isinstance(ids, slice) and ids == ALL else ids


def _columns(values: Tensor, ids: Any) -> Tensor:
    return values if ids is ALL else values[:, ids]


def _with_columns(values: Tensor, ids: Any, columns: Tensor) -> Tensor:
    values[:, ids] = columns
    return values
