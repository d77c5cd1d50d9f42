"""Which contact sensors a scene has, and which columns of each belong to which body."""

import re
from typing import Any
from weakref import WeakKeyDictionary

import torch
import warp as wp
from isaaclab.sensors import ContactSensorCfg
from torch import Tensor

from rltask.declaration.scene import Scene
from rltask.simulation import internals

ANY_BODY = ""
"""Stands for the one body of a rigid object."""

_fetched_views: WeakKeyDictionary[Any, Tensor] = WeakKeyDictionary()
_shape_owners: WeakKeyDictionary[Any, Tensor] = WeakKeyDictionary()


def bodies_of(layout: Scene, uid: str) -> list[str]:
    """A static object has no body, so each part of a compound one stands for itself."""
    if uid in layout.jointed:
        return layout.jointed[uid].description.body_names
    parts = layout.objects[uid].body_type == "static" and layout.objects[uid].shapes[0].parts
    return [f"part_{index}" for index in range(len(parts))] if parts else [ANY_BODY]


def sensor_name(uid: str, body: str) -> str:
    return f"contacts:{uid}:{body}"


def partners(layout: Scene, uid: str) -> list[tuple[str, str]]:
    """The bodies of all other entities, in the order of a sensor's columns."""
    others = [other for other in (*layout.jointed, *layout.objects) if other != uid]
    return [(other, body) for other in others for body in bodies_of(layout, other)]


def sensor_cfg(physics: str, prim_path: str, partner_paths: list[str]) -> ContactSensorCfg:
    if physics != "newton":
        return ContactSensorCfg(prim_path=prim_path, filter_prim_paths_expr=partner_paths)
    from isaaclab_newton.sensors import ContactSensorCfg as NewtonSensorCfg

    # By shape, since Newton gives a static object no body.
    return NewtonSensorCfg(prim_path=prim_path, filter_shape_prim_expr=[f"{path}(/.*)?" for path in partner_paths])


def partner_forces(sensor: Any) -> Tensor:
    """``(num_envs, 1, partners, 3)``: each partner's normal force on the sensor's body."""
    # ovphysx's sensor fills this on every update. Its `data` would read four buffers again and run a kernel.
    if (fetched := internals.fetched_contact_forces(sensor)) is not None:
        if sensor not in _fetched_views:
            _fetched_views[sensor] = wp.to_torch(fetched).unsqueeze(1)
        return _fetched_views[sensor]
    forces = sensor.data.normal_force_matrix_w.torch
    if not (patterns := getattr(sensor.cfg, "filter_shape_prim_expr", None)):
        return forces
    if sensor not in _shape_owners:
        _shape_owners[sensor] = _owners(sensor, patterns).to(forces.device)
    return _shape_owners[sensor] @ forces


def _owners(sensor: Any, patterns: list[str]) -> Tensor:
    """``(partners, shapes)``: 1 where one of Newton's columns is a shape of that partner."""
    labels, shapes = internals.newton_shape_labels(sensor), sensor.contact_view.counterpart_indices[0]
    owners = torch.zeros(len(patterns), len(shapes))
    for column, shape in enumerate(shapes):
        # Links are nested, so the longest path is the shape's own body.
        owner = max((pattern for pattern in patterns if re.fullmatch(pattern, labels[shape])), key=len)
        owners[patterns.index(owner), column] = 1.0
    return owners
