"""The scene's configuration."""

import dataclasses
import hashlib
import math
from typing import Any

import isaaclab.sim as sim_utils
import torch
from isaaclab.actuators import ImplicitActuatorCfg
from isaaclab.assets import ArticulationCfg, AssetBaseCfg, RigidObjectCfg
from isaaclab.scene import InteractiveSceneCfg
from isaaclab.sim.spawners.materials.physics_materials_cfg import UsdPhysicsRigidBodyMaterialCfg
from isaaclab.utils.math import quat_from_euler_xyz
from isaaclab_physx.sim.schemas import PhysxArticulationCfg, PhysxCollisionCfg, PhysxRigidBodyCfg

from rltask.declaration.attributes import Material, Placed
from rltask.declaration.deployment import Deployment
from rltask.declaration.jointed import Jointed
from rltask.declaration.references import SensedRef
from rltask.declaration.scene import GROUND, SCENERY_COLORS, RigidObject, Sun
from rltask.declaration.shapes import Shape
from rltask.declaration.terms import nested
from rltask.env.camera_cfg import add_cameras
from rltask.env.drives import actuator_settings, joint_drives
from rltask.env.gains import Drive
from rltask.env.grip import position_iterations
from rltask.mdp.table import TermTable
from rltask.simulation import contacts
from rltask.simulation.spawner_cfgs import CompoundCfg, GroundCfg, MeshFileCfg, ModelCfg, SweptRigidBodyCfg

LIGHT_UNITS = 500.0
"""Isaac Lab's intensity for one unit of the file's."""


def scene_cfg(deployment: Deployment, terms: TermTable, num_envs: int) -> InteractiveSceneCfg:
    scene = InteractiveSceneCfg(
        num_envs=num_envs, env_spacing=deployment.arena_space, replicate_physics=True, filter_collisions=True
    )
    sensed = _sensed_bodies(deployment)
    entities: dict[str, Any] = {}
    for uid, jointed in deployment.jointed.items():
        entities[uid] = _articulation(deployment, jointed, terms, [body for owner, body in sensed if owner == uid])
    for uid, rigid in deployment.objects.items():
        entities[uid] = _rigid_object(deployment, rigid, (uid, contacts.ANY_BODY) in sensed)
    if deployment.ground is not None:
        entities["ground"] = _ground(deployment.ground.height)
    for index, sun in enumerate(deployment.light.direct or [Sun()]):
        entities[f"light:{index}"] = _sun(index, sun)
    for uid, body in sensed:
        partners = [_body_path(deployment, *partner) for partner in contacts.partners(deployment, uid)]
        entities[contacts.sensor_name(uid, body)] = contacts.sensor_cfg(
            deployment.physics, _body_path(deployment, uid, body), partners
        )
    add_cameras(entities, deployment)
    vars(scene).update(entities)
    return scene


def quaternion(degrees: list[float]) -> tuple[float, float, float, float]:
    x, y, z, w = quat_from_euler_xyz(*torch.tensor(degrees, dtype=torch.float64).deg2rad()).tolist()
    return x, y, z, w


def _prim_path(uid: str) -> str:
    name = uid if uid.isascii() and uid.isidentifier() else f"entity_{hashlib.sha256(uid.encode()).hexdigest()[:8]}"
    return "{ENV_REGEX_NS}/" + name


def _body_path(deployment: Deployment, uid: str, body: str) -> str:
    if uid in deployment.jointed:
        return f"{_prim_path(uid)}/{deployment.jointed[uid].description.body_paths[body]}"
    # A static object has no body, only the colliders that the spawners put here.
    return _prim_path(uid) + (f"/geometry/{body or 'mesh'}" if deployment.objects[uid].body_type == "static" else "")


def _sensed_bodies(deployment: Deployment) -> list[tuple[str, str]]:
    sensed = []
    for entity in nested([deployment.env, deployment.rl_task, deployment.task_program, deployment.demonstration]):
        if isinstance(entity, SensedRef) and entity.link_names:
            sensed += [(entity.uid, deployment.jointed[entity.uid].frames[link].body) for link in entity.link_names]
        elif isinstance(entity, SensedRef):
            sensed += [(entity.uid, body) for body in contacts.bodies_of(deployment, entity.uid)]
    return list(dict.fromkeys(sensed))


def _start(entity: Placed) -> dict[str, Any]:
    return {"pos": tuple(entity.init_pos), "rot": quaternion(entity.init_rot)}


def _iterations(deployment: Deployment) -> dict[str, Any]:
    return {
        "solver_position_iteration_count": position_iterations(deployment),
        "solver_velocity_iteration_count": deployment.physics_config.velocity_iterations,
    }


def _material(material: Material) -> list[Any]:
    return [UsdPhysicsRigidBodyMaterialCfg(**dict(material))]


def _articulation(deployment: Deployment, entity: Jointed, terms: TermTable, sensed: list[str]) -> ArticulationCfg:
    drives, paths = joint_drives(deployment, entity, terms), entity.description.body_paths
    # A sleeping articulation would ignore targets that are written once per control step.
    root = PhysxArticulationCfg(
        enabled_self_collisions=entity.collides_with_itself, sleep_threshold=0.0, **_iterations(deployment)
    )
    spawn = ModelCfg(
        model=dataclasses.asdict(entity.asset),
        joint_pos=entity.start_qpos,
        fix_base=entity.fix_base,
        root_props=[root],
        drive_types={name: drive.drive_type for name, drive in drives.items()},
        unwrapped_joints=_unwrapped_joints(deployment, entity, drives),
        sensed_bodies=sensed,
        filtered_pairs=[[paths[body] for body in pair] for pair in entity.filtered_pairs],
        rigid_props={"/.*": [_weightless(deployment)]} if entity.is_weightless else None,
        physics_material=entity.material_props and _material(entity.material_props),
    )
    return ArticulationCfg(
        prim_path=_prim_path(entity.uid),
        spawn=spawn,
        init_state=ArticulationCfg.InitialStateCfg(**_start(entity), joint_pos=entity.start_qpos),
        joint_ordering=entity.description.joint_names,
        actuators={"drives": ImplicitActuatorCfg(joint_names_expr=[".*"], **actuator_settings(deployment, drives))},
    )


def _weightless(deployment: Deployment) -> Any:
    if deployment.physics == "physx":
        return PhysxRigidBodyCfg(disable_gravity=True)
    from isaaclab_newton.sim.schemas import MujocoRigidBodyCfg

    return MujocoRigidBodyCfg(gravcomp=1.0)


def _unwrapped_joints(deployment: Deployment, entity: Jointed, drives: dict[str, Drive]) -> list[str]:
    """PhysX wraps an endless joint's angle at two turns, and its drive cannot follow a target across that."""
    if deployment.physics_version == 1 or deployment.physics != "physx":
        return []
    endless = [joint for joint in entity.description.joints if joint.kind == "revolute" and math.isinf(joint.upper)]
    leaders = {joint.mimic.leader for joint in entity.description.joints if joint.mimic}
    return [joint.name for joint in endless if drives[joint.name].stiffness or joint.mimic or joint.name in leaders]


def _rigid_object(deployment: Deployment, entity: RigidObject, is_sensed: bool) -> AssetBaseCfg:
    attrs, is_static = entity.attrs, entity.body_type == "static"
    settings: dict[str, Any] = {
        "collision_props": [sim_utils.UsdPhysicsCollisionCfg(), PhysxCollisionCfg(**dict(attrs.collision_props))],
        "physics_material": _material(attrs.material_props),
        "visual_material": _color(entity.rgb),
    }
    if not is_static:
        dynamics, is_swept = dict(attrs.rigid_props), deployment.physics_version > 1 and entity.body_type == "dynamic"
        if dynamics["max_angular_velocity"]:
            dynamics["max_angular_velocity"] = math.degrees(dynamics["max_angular_velocity"])
        settings["rigid_props"] = [
            sim_utils.UsdPhysicsRigidBodyCfg(kinematic_enabled=entity.body_type == "kinematic"),
            SweptRigidBodyCfg(**dynamics, **_iterations(deployment), enable_speculative_c_c_d=is_swept or None),
        ]
        settings["mass_props"] = [sim_utils.MassCfg(**dict(attrs.mass_props))]
        settings["activate_contact_sensors"] = is_sensed
    spawners = [_spawner(deployment, shape, is_static, settings) for shape in entity.shapes]
    spawn = spawners[0]
    if len(spawners) > 1:
        spawn = sim_utils.MultiAssetSpawnerCfg(random_choice=False, activate_contact_sensors=is_sensed, assets_cfg=[])
    kind: Any = AssetBaseCfg if is_static else RigidObjectCfg
    asset = kind(prim_path=_prim_path(entity.uid), spawn=spawn, init_state=kind.InitialStateCfg(**_start(entity)))
    if len(spawners) > 1:
        # Only now, since each constructor copies all that it is given.
        asset.spawn.assets_cfg = spawners
    return asset


def _spawner(deployment: Deployment, shape: Shape, is_static: bool, settings: dict[str, Any]) -> Any:
    if shape.parts is not None:
        return CompoundCfg(parts=[part.model_dump() for part in shape.parts], **settings)
    if shape.fpath is not None:
        x, y, z = shape.scale or (1.0, 1.0, 1.0)
        return MeshFileCfg(
            path=shape.fpath,
            scale=(x, y, z),
            # Only a body that never moves can collide as its exact triangles.
            approximation=shape.approximation or ("none" if is_static else None),
            physics_version=deployment.physics_version,
            is_centred=shape.is_centred,
            **settings,
        )
    sizes = {"size": shape.size and tuple(shape.size), "radius": shape.radius, "height": shape.height}
    spawners = {"Cube": sim_utils.CuboidCfg, "Sphere": sim_utils.SphereCfg, "Cylinder": sim_utils.CylinderCfg}
    return spawners[shape.shape_type](**settings, **{key: value for key, value in sizes.items() if value is not None})


def _color(rgb: Any) -> sim_utils.PreviewSurfaceCfg:
    """USD takes linear light, and a file's colours are as a screen shows them."""
    red, green, blue = (channel**2.2 for channel in rgb)
    return sim_utils.PreviewSurfaceCfg(diffuse_color=(red, green, blue))


def _ground(height: float) -> AssetBaseCfg:
    spawn = GroundCfg(
        collision_props=[sim_utils.UsdPhysicsCollisionCfg()],
        physics_material=_material(Material()),
        visual_material=_color(SCENERY_COLORS[GROUND]),
    )
    start = AssetBaseCfg.InitialStateCfg(pos=(0.0, 0.0, height))
    return AssetBaseCfg(prim_path="/World/ground", spawn=spawn, init_state=start, collision_group=-1)


def _sun(index: int, sun: Sun) -> AssetBaseCfg:
    # A distant light shines along its own -z.
    x, y, z = sun.direction
    turn = [0.0, math.degrees(math.atan2(math.hypot(x, y), -z)), math.degrees(math.atan2(-y, -x))]
    red, green, blue = sun.color
    return AssetBaseCfg(
        prim_path=f"/World/light_{index}",
        spawn=sim_utils.DistantLightCfg(color=(red, green, blue), intensity=sun.intensity * LIGHT_UNITS),
        init_state=AssetBaseCfg.InitialStateCfg(rot=quaternion(turn)),
    )
