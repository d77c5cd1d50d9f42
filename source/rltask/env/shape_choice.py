"""Which of an object's shapes each environment has. PhysX keeps it for as long as the environment is open."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from rltask.declaration.scene import Scene
from rltask.errors import UserError, suggest


def shape_cycles(layout: Scene, shapes: Any) -> dict[str, list[int]]:
    """For each object with several shapes, those that the environments go through. See ``TaskEnvCfg.shapes``."""
    if not isinstance(shapes, dict):
        return {uid: entity.shape_group(shapes or "training") for uid, entity in layout.varied.items()}
    cycles = shape_cycles(layout, None)
    for uid, name in shapes.items():
        names = [shape.name for shape in layout.varied[uid].shapes] if uid in cycles else []
        if name not in names:
            raise UserError(f"'{uid}' has no shape '{name}'. {suggest(name, list(map(str, names)))}")
        cycles[uid] = [names.index(name)]
    return cycles


def assign_shapes(cycles: dict[str, list[int]], num_envs: int, first_env: int) -> dict[str, np.ndarray]:
    """Each shape comes once in each round. Later objects take another order in each, so that the pairings vary."""
    assigned, end = {}, first_env + num_envs
    for number, (uid, cycle) in enumerate(cycles.items()):
        rounds = np.tile(cycle, (-(-end // len(cycle)), 1))
        rounds = np.random.default_rng(number).permuted(rounds, axis=1) if number else rounds
        assigned[uid] = rounds.ravel()[first_env:end]
    return assigned


@contextlib.contextmanager
def cloning_with(scene_cfg: Any, layout: Scene, assigned: dict[str, np.ndarray]) -> Iterator[None]:
    """Isaac Lab numbers the combinations of all shapes, and asks which one each environment gets.

    The answer is taken out of the configuration again, since Isaac Lab's scripts save that as text.
    """
    stock = scene_cfg.clone_cfg
    if assigned:
        counts = [len(layout.objects[uid].shapes) for uid in assigned]
        scene_cfg.clone_cfg = copy.copy(stock)
        scene_cfg.clone_cfg.clone_strategy = lambda *_: np.ravel_multi_index(tuple(assigned.values()), counts)
    try:
        yield
    finally:
        scene_cfg.clone_cfg = stock
