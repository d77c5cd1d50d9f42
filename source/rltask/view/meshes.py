"""The scene as coloured triangles, body by body, and where each body is."""

from dataclasses import dataclass

import torch
from torch import Tensor

from rltask.assets.meshes import read_mesh
from rltask.declaration.scene import RigidObject, Scene
from rltask.env.scene_cfg import COLORS
from rltask.simulation.protocol import Env
from rltask.view.parts import Part, primitive


@dataclass(frozen=True)
class Body:
    uid: str
    link: str | None
    """None for a rigid object."""
    parts: list[Part]
    """Empty for a link that has no shape."""


def scene_bodies(layout: Scene) -> list[Body]:
    """Every body but the ground. It needs no simulator, but imports ``pxr``."""
    from rltask.view.usd_meshes import read_parts

    bodies = []
    for uid, entity in layout.jointed.items():
        parts = read_parts(entity.asset.usd_file(visuals=True), entity.description.body_paths)
        bodies += [Body(uid, link, parts[link]) for link in entity.description.body_names]
    return bodies + [
        Body(uid, None, [_object_part(entity, layout.robot.physics_version)]) for uid, entity in layout.objects.items()
    ]


def body_poses(env: Env) -> Tensor:
    """``(num_envs, bodies, 7)``: xyz from the environment's origin and xyzw, in the order of :func:`scene_bodies`."""
    poses = []
    for uid, entity in env.layout.jointed.items():
        simulated = env.scene[uid].body_names
        poses += [env.store.body_pose(uid, simulated.index(link)) for link in entity.description.body_names]
    return torch.stack(poses + [env.state.pose(uid) for uid in env.layout.objects], dim=1)


def _object_part(entity: RigidObject, physics_version: int) -> Part:
    shape, width = entity.shape, 2 * (entity.shape.radius or 0)
    if shape.fpath is not None:
        mesh = read_mesh(shape.fpath, physics_version).apply_scale(shape.scale or 1.0)
    elif shape.size is not None:
        mesh = primitive("box", shape.size)
    else:
        mesh = primitive(shape.shape_type.lower(), (width, width, shape.height or width))
    red, green, blue = entity.color or COLORS["static" if entity.body_type == "static" else "moving"]
    return Part.of(mesh, (red, green, blue))
