"""Fits the physics backend to the machine, and picks the fastest way to reach it that the task allows."""

import contextlib
from collections.abc import Iterator
from typing import Any

from rltask.simulation import machine
from rltask.simulation.internals import cloning_natively
from rltask.simulation.protocol import Env
from rltask.simulation.stock_io import StockIO
from rltask.simulation.workarounds import calm_background_threads, physx_threads


def is_on_ovphysx(env: Env) -> bool:
    return env.sim.physics_manager.__name__ == "OvPhysxManager"


@contextlib.contextmanager
def fitted_runtime(env: Env) -> Iterator[None]:
    """The block in which physics starts."""
    if not is_on_ovphysx(env):
        yield
        return
    from rltask.simulation.cloning import serialize_for_copying

    threads = env.cfg.physx_threads
    with (
        physx_threads(machine.default_physx_threads(env.cfg.scene.num_envs) if threads is None else threads),
        calm_background_threads(),
        # A native copy does not repeat its original to the last bit, as a replay in one environment needs.
        contextlib.nullcontext()
        if env.sim.cfg.physics.enable_enhanced_determinism
        else cloning_natively(serialize_for_copying),
    ):
        yield


def effort_sensors(env: Env, uids: list[str]) -> dict[str, Any]:
    """By articulation. Only ovphysx has them."""
    if not is_on_ovphysx(env):
        return {}
    from rltask.simulation.direct_io import EffortSensor

    return {uid: EffortSensor(env, env.scene[uid]) for uid in uids}


def make_io(env: Env, acts_on_substeps: bool, has_custom_terms: bool) -> StockIO:
    if not (env.cfg.fast_path and is_on_ovphysx(env)) or acts_on_substeps or env.sim.is_rendering:
        return StockIO(env)
    from rltask.simulation.direct_io import DirectIO

    return DirectIO(env, has_custom_terms)
