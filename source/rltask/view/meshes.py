"""The scene as coloured triangles, body by body, and where each body is."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from rltask.declaration.scene import Scene
from rltask.simulation.protocol import Env
from rltask.view.parts import Part


@dataclass(frozen=True)
class Body:
    uid: str
    link: str | None
    """None for a rigid object."""
    parts: list[Part]
    """Empty for a link that has no shape."""


def scene_bodies(layout: Scene, shapes: Mapping[str, str] = {}) -> list[Body]:
    """Every body but the ground, with these shapes of the objects that have several. It imports ``pxr``."""
    from rltask.view.usd_meshes import read_parts

    bodies = []
    for uid, entity in layout.jointed.items():
        parts = read_parts(entity.asset.usd_file(visuals=True), entity.description.body_paths)
        bodies += [Body(uid, link, parts[link]) for link in entity.description.body_names]
    return bodies + [object_body(layout, uid, shapes.get(uid)) for uid in layout.objects]


def object_body(layout: Scene, uid: str, shape_name: str | None) -> Body:
    entity = layout.objects[uid]
    shape = next(shape for shape in entity.shapes if shape_name in (None, shape.name))
    return Body(uid, None, [Part.of(mesh, entity.rgb) for mesh in shape.meshes(layout.robot.physics_version)])


def body_poses(env: Env) -> Tensor:
    """``(num_envs, bodies, 7)``: xyz from the environment's origin and xyzw, in the order of :func:`scene_bodies`."""
    poses = []
    for uid, entity in env.layout.jointed.items():
        simulated = env.scene[uid].body_names
        poses += [env.store.body_pose(uid, simulated.index(link)) for link in entity.description.body_names]
    return torch.stack(poses + [env.state.pose(uid) for uid in env.layout.objects], dim=1)
