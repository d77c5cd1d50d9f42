"""``env.state``: what terms read and write, in each environment's own frame."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from isaaclab.managers import SceneEntityCfg
from torch import Tensor

from rltask.assets.kinematics import body_poses, link_pose
from rltask.assets.transforms import transform
from rltask.declaration.attributes import Material
from rltask.declaration.scene import Scene
from rltask.errors import UserError, suggest
from rltask.simulation import contacts
from rltask.simulation.clearance import Clearance
from rltask.simulation.entity import EntityCfg, entity_key
from rltask.simulation.frames import FixedFrame
from rltask.simulation.joints import JointState
from rltask.simulation.motion import Motion
from rltask.simulation.protocol import Env
from rltask.simulation.shapes import Shapes
from rltask.simulation.store import StateStore

Entity = SceneEntityCfg | str


class SceneState(JointState):
    """Positions are from the environment's origin and quaternions are xyzw. Treat what it returns as read-only.

    An entity is a ``SceneEntityCfg`` or a uid. Within a step, each quantity is read from the simulator once.
    """

    def __init__(self, env: Env, layout: Scene, store: StateStore) -> None:
        super().__init__(env, layout, store)
        self._frame = functools.cache(self._find_frame)
        self._columns = functools.cache(self._find_columns)
        self._constant = functools.lru_cache(maxsize=4096)(self.tensor)
        self.declared_pose = functools.cache(self._find_declared_pose)
        self.tcp = functools.cache(self._find_tcp)
        self.links_of = functools.cache(self._find_links)
        self.robot_links = functools.cache(self._find_robot_links)
        self._movable, self._free = layout.movable, layout.free
        watched = layout.objects_of_type("dynamic") if layout.robot.physics_version > 1 else []
        self._motion = Motion(store, watched, env.step_dt)
        self.watching_motion = self._motion.watching
        self.clearance, self.shapes = Clearance(env), Shapes(env)

    def constant(self, values: Sequence[float]) -> Tensor:
        """These numbers on the device, without a transfer on every step."""
        return self._constant(tuple(values))

    def tensor(self, values: Any) -> Tensor:
        """Numbers on the device that can be kept, even if they are made while a policy acts."""
        with torch.inference_mode(False):
            return torch.tensor(np.asarray(values), dtype=torch.float32).to(self._env.device, non_blocking=True)

    def pose(self, entity: Entity) -> Tensor:
        """``(num_envs, 7)``: xyz and a quaternion."""
        uid, frame, offset = key = entity_key(entity)
        if frame is None and not offset:
            return self._body_pose(uid, None)
        body, fixed = self._frame(*key)
        return self._store.remember(
            ("pose", *key),
            lambda: torch.cat([self.position(entity), fixed.quaternion(self._body_pose(uid, body))], dim=1),
        )

    def position(self, entity: Entity) -> Tensor:
        """``(num_envs, 3)``."""
        uid, *_ = key = entity_key(entity)
        body, fixed = self._frame(*key)
        return self._store.remember(
            ("position", *key),
            lambda: self._body_pose(uid, body)[:, :3] if fixed.is_at_origin else self.transform(entity)[:, :3, 3],
        )

    def transform(self, entity: Entity) -> Tensor:
        """``(num_envs, 4, 4)``."""
        uid, *_ = key = entity_key(entity)
        body, fixed = self._frame(*key)
        return self._store.remember(("transform", *key), lambda: fixed.transform(self._body_pose(uid, body)))

    def velocity(self, entity: Entity) -> Tensor:
        """``(num_envs, 6)``, linear then angular: of an object's centre of mass, or of any other frame's origin."""
        uid, *_ = key = entity_key(entity)
        body, fixed = self._frame(*key)
        if body is not None:
            return self._at_frame(entity, self._store.read(uid, "link_velocity")[:, body].unsqueeze(2)).squeeze(2)
        own = self._motion.velocity(uid) if uid in self._free else self._zeros(6)
        if fixed.is_at_origin or uid not in self._free:
            return own
        centre = self._scene[uid].data.root_com_pos_w.torch - self._scene[uid].data.root_link_pos_w.torch
        arm = self.position(entity) - self.position(uid) - centre
        return torch.cat([own[:, :3] + torch.linalg.cross(own[:, 3:], arm), own[:, 3:]], dim=1)

    def jacobian(self, frame: SceneEntityCfg, joints: SceneEntityCfg) -> Tensor:
        """``(num_envs, 6, joints)``: a link's linear and angular velocity per unit of joint velocity."""
        body, _ = self._frame(*entity_key(frame))
        full = self._store.read(frame.name, "link_jacobian")
        # Isaac Lab leaves out a fixed base's row, and puts a free base's six columns first.
        of_body = full[:, body, :, 6:] if frame.name in self._free else full[:, (body or 0) - 1]
        return self._at_frame(frame, of_body[:, :, joints.joint_ids])

    def mass(self, entity: Entity) -> Tensor:
        """``(num_envs,)``, in kilograms."""
        return self._scene[entity_key(entity)[0]].data.body_mass.torch.to(self._env.device).flatten(1).sum(1)

    def contact_forces(self, entity: SceneEntityCfg, other: SceneEntityCfg) -> Tensor:
        """``(num_envs, entity's bodies, other's bodies, 3)``: normal forces on the entity, in the last substep."""
        columns = self._columns(entity.name, other.name, tuple(other.body_names or ()))
        bodies = entity.body_names or contacts.bodies_of(self._layout, entity.name)
        forces = [
            self._store.remember(("contacts", entity.name, b), lambda b=b: self._sensed(entity.name, b)) for b in bodies
        ]
        return torch.cat(forces, dim=1).index_select(2, columns)

    def declared_axes(self, entity: Entity) -> np.ndarray:
        return self.declared_transform(entity)[:3, :3]

    def declared_transform(self, entity: Entity) -> np.ndarray:
        """The 4x4 pose of an articulation's frame as the file declares it, wherever it is now."""
        uid, frame, offset = entity_key(entity)
        jointed = self._layout.jointed[uid]
        in_base = link_pose(body_poses(jointed.description, jointed.start_qpos), jointed.frames[frame or ""])
        further = transform(offset[:3], offset[3:]) if offset else transform()
        return transform(jointed.init_pos, np.radians(jointed.init_rot)) @ in_base @ further

    def declared_material(self, uid: str) -> Material:
        if uid in self._layout.jointed:
            return self._layout.jointed[uid].material_props or Material()
        return self._layout.objects[uid].attrs.material_props

    def place(self, uid: str, env_ids: Tensor, pose: Tensor) -> None:
        """Set the pose of an object or a base, and stop it."""
        self._store.write(uid, "pose", env_ids, pose)
        if uid in self._free:
            self.set_velocity(uid, env_ids, pose.new_zeros(len(pose), 6))

    def set_velocity(self, uid: str, env_ids: Tensor, velocity: Tensor) -> None:
        self._store.write(uid, "velocity", env_ids, velocity)

    def settle(self, all_envs: Tensor) -> None:
        """Once, at the start: lower or raise the declared pose of each object with several shapes onto its support."""
        self.restore(all_envs)
        # Supports first.
        for uid in sorted(self._env.shape_ids, key=lambda uid: uid in self._free):
            declared = self.declared_pose(uid)
            declared.copy_(self.shapes.set_down(uid, all_envs, declared.unsqueeze(1))[:, 0])
            self.place(uid, all_envs, declared)

    def restore(self, env_ids: Tensor) -> None:
        """Put these environments as the file declares them, at rest."""
        for uid in self._movable:
            self.place(uid, env_ids, self.declared_pose(uid)[env_ids])
        for uid in self._layout.jointed:
            self.restore_joints(uid, env_ids)

    def physics(self) -> dict[str, Tensor]:
        """Everything that physics integrates, by a name for messages."""
        quantities = [(uid, quantity) for uid in self._free for quantity in ("pose", "velocity")]
        quantities += [(uid, quantity) for uid in self._layout.jointed for quantity in ("joint_pos", "joint_vel")]
        return {f"{uid}.{quantity}": self._store.read(uid, quantity) for uid, quantity in quantities}

    def _body_pose(self, uid: str, body: int | None) -> Tensor:
        if body is not None:
            return self._store.body_pose(uid, body)
        return self._store.read(uid, "pose") if uid in self._movable else self.declared_pose(uid)

    def _at_frame(self, entity: Entity, twists: Tensor) -> Tensor:
        """Moves ``(num_envs, 6, n)`` twists from a body's origin to a frame on it."""
        uid, *_ = key = entity_key(entity)
        arm = self.position(entity) - self._body_pose(uid, self._frame(*key)[0])[:, :3]
        linear, angular = twists[:, :3], twists[:, 3:]
        return torch.cat([linear + torch.linalg.cross(angular, arm.unsqueeze(2), dim=1), angular], dim=1)

    def _sensed(self, uid: str, body: str) -> Tensor:
        sensor = self._scene.sensors.get(contacts.sensor_name(uid, body))
        if sensor is None:
            raise UserError(f"The contacts of '{uid}' are not measured. Annotate the parameter as rltask.Sensed.")
        # After a reset, PhysX still reports the contacts of the episode before.
        return contacts.partner_forces(sensor).masked_fill(self._env.episode_step.view(-1, 1, 1, 1) == 0, 0.0)

    def _zeros(self, width: int) -> Tensor:
        return torch.zeros(self._env.num_envs, width, device=self._env.device)

    def _find_frame(self, uid: str, frame: str | None, offset: tuple[float, ...]) -> tuple[int | None, FixedFrame]:
        entities = [*self._layout.jointed, *self._layout.objects]
        if uid not in entities:
            raise UserError(f"There is no entity '{uid}'. {suggest(uid, entities)}")
        further = transform(offset[:3], offset[3:]) if offset else transform()
        if frame is None or uid in self._layout.objects:
            return None, FixedFrame(further.tolist(), self._env.device)
        link = self._layout.jointed[uid].frames[frame]
        return self._scene[uid].body_names.index(link.body), FixedFrame(
            (link.offset @ further).tolist(), self._env.device
        )

    def _find_columns(self, uid: str, other: str, bodies: tuple[str, ...]) -> Tensor:
        partners = enumerate(contacts.partners(self._layout, uid))
        columns = [index for index, (owner, body) in partners if owner == other and (not bodies or body in bodies)]
        return torch.tensor(columns, device=self._env.device)

    def _find_declared_pose(self, uid: str) -> Tensor:
        if uid in self._movable:
            return self._scene[uid].data.default_root_pose.torch
        start = getattr(self._scene.cfg, uid).init_state
        return self.constant([*start.pos, *start.rot]).expand(self._env.num_envs, 7)

    def _find_tcp(self, part_name: str | None = None) -> EntityCfg:
        """The entity that stands for a part's tool centre point."""
        robot = self._layout.robot_of(part_name)
        return EntityCfg(name=robot.uid, frame=f"tcp/{robot.own(part_name or robot.default_part)}")

    def _find_robot_links(self, links: tuple[str, ...]) -> EntityCfg:
        """The entity that stands for the bodies which some of a robot's links are part of."""
        robot = self._layout.robot_of(links[0])
        return EntityCfg(name=robot.uid, body_names=[robot.description.links[robot.own(link)].body for link in links])

    def _find_links(self, part_name: str) -> EntityCfg:
        """The entity that stands for the bodies with which a part presses on an object."""
        robot = self._layout.robot_of(part_name)
        if robot.own(part_name) not in robot.parts:
            raise UserError(f"The robot has no part '{part_name}'. {suggest(part_name, robot.parts)}")
        return EntityCfg(name=robot.uid, body_names=robot.finger_bodies(part_name))
