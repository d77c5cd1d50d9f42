"""Finds bodies that start inside each other, from PhysX's own contact points."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import warp as wp

from rltask.declaration.references import SensedRef
from rltask.env.scene_cfg import scene_cfg
from rltask.env.task import DeclaredTask
from rltask.simulation import contacts
from rltask.simulation.protocol import Env

MIN_DEPTH = 0.002
"""Metres. Bodies that rest on each other overlap by less."""
POINTS_PER_BODY = 128
GROUND = ("ground", contacts.ANY_BODY)


@dataclass(frozen=True)
class Overlap:
    bodies: tuple[str, str]
    resets: int
    depth: float


def sense_every_body(task: DeclaredTask, cfg: Any) -> None:
    """Give each body that can move a sensor with contact points, which also sees the ground."""
    deployment = task.deployment
    moving = [*deployment.jointed, *deployment.objects_of_type("dynamic")]
    # The scene senses whatever its task holds a SensedRef to.
    env = deployment.env.model_copy(update={"extensions": {uid: SensedRef(uid=uid) for uid in moving}})
    cfg.scene = scene_cfg(deployment.model_copy(update={"env": env}), task.terms, cfg.scene.num_envs)
    entities = vars(cfg.scene)
    for uid in moving:
        for body in contacts.bodies_of(deployment, uid):
            sensor = entities[contacts.sensor_name(uid, body)]
            sensor.max_contact_data_count_per_prim = POINTS_PER_BODY
            if deployment.ground is not None:
                sensor.filter_prim_paths_expr.append(f"{entities['ground'].prim_path}/geometry/mesh")


def find_overlaps(env: Env, rounds: int) -> list[Overlap]:
    """Over this many resets of all environments, deepest first."""
    depths: dict[tuple[str, str], list[np.ndarray]] = {}
    for _ in range(rounds):
        env.reset()
        # PhysX finds a step's contacts before it moves anything.
        env.sim.step(render=False)
        for pair, depth in _depths(env).items():
            depths.setdefault(pair, []).append(depth)
    found = [
        Overlap(pair, int((np.array(envs) > MIN_DEPTH).sum()), float(np.max(envs))) for pair, envs in depths.items()
    ]
    return sorted((overlap for overlap in found if overlap.resets), key=lambda overlap: -overlap.depth)


def _depths(env: Env) -> dict[tuple[str, str], np.ndarray]:
    layout, depths = env.layout, {}
    for uid in (*layout.jointed, *layout.objects):
        partners = contacts.partners(layout, uid) + [GROUND] * (layout.ground is not None)
        for body in contacts.bodies_of(layout, uid) if partners else ():
            if (sensor := env.scene.sensors.get(contacts.sensor_name(uid, body))) is None:
                continue
            for partner, depth in zip(partners, _deepest_points(sensor.contact_view, env.device).T, strict=True):
                pair = (_label(uid, body), _label(*partner))
                if pair[::-1] not in depths and not (_is_fixed(layout, uid, body) and _is_fixed(layout, *partner)):
                    depths[pair] = depth
    return depths


def _deepest_points(view: Any, device: str) -> np.ndarray:
    """``(environments, partners)``, and 0 where there is no overlap."""
    points = [wp.zeros((view.max_contact_data_count, width), dtype=wp.float32, device=device) for width in (1, 3, 3, 1)]
    spans = [wp.zeros((view.sensor_count, view.filter_count), dtype=wp.uint32, device=device) for _ in range(2)]
    view.read_normal_contact_data(*points, *spans)
    separations, counts, starts = (values.numpy() for values in (points[3], *spans))
    depths = np.zeros(counts.shape)
    for pair in zip(*counts.nonzero(), strict=True):
        depths[pair] = max(0.0, -separations[starts[pair] : starts[pair] + counts[pair]].min())
    return depths


def _is_fixed(layout: Any, uid: str, body: str) -> bool:
    if entity := layout.jointed.get(uid):
        return entity.fix_base and body == entity.description.body_names[0]
    return uid not in layout.objects or layout.objects[uid].body_type != "dynamic"


def _label(uid: str, body: str) -> str:
    return f"{uid}/{body}" if body else uid
