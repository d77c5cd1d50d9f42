"""What PhysX needs, beyond the scene's state, to repeat in one environment what it computed among many.

Contacts magnify the last bit of a number within ten steps, so both of these decide outcomes:

- By default the solver packs the contacts of different environments into one vector operation, which rounds
differently.
- Positions are 32-bit numbers in the world frame, so their rounding depends on where the environment stands.
"""

from typing import Any

import numpy as np
import torch

from rltask.env.physics_cfg import physx_backends
from rltask.simulation.backend import is_on_ovphysx
from rltask.simulation.internals import next_control_ordinal
from rltask.simulation.protocol import Env


def isolates_envs(cfg: Any) -> bool:
    """PhysX has this setting only on the CPU, and ignores it on a GPU."""
    backends = physx_backends(cfg.sim.physics)
    return cfg.sim.device == "cpu" and all(backend.enable_enhanced_determinism for backend in backends)


class EnvMover:
    """Moves the only environment of an environment. The next reset puts whatever can move in its place."""

    def __init__(self, env: Env) -> None:
        self._env = env
        # PhysX on a GPU ignores changes to static bodies, and a renderer would go on drawing them where they were.
        self._is_possible = (
            env.num_envs == 1 and is_on_ovphysx(env) and env.device == "cpu" and not env.sim.is_rendering
        )
        self.home = env.scene.env_origins[0].cpu().numpy().copy()

    def move_to(self, origin: np.ndarray) -> None:
        env, origins = self._env, torch.tensor(origin, dtype=torch.float32).view(1, 3)
        if not self._is_possible or origins.equal(env.scene.env_origins):
            return
        env.store.move_origins(origins)
        env.scene.env_origins.copy_(origins)
        self._move_static_bodies(origins[0].numpy().astype(np.float64) - self.home)

    def _move_static_bodies(self, shift: np.ndarray) -> None:
        """Isaac Lab has no call for this. It is how its own ``set_gravity`` reaches the running scene."""
        import ovstage
        from isaaclab_ov.physics.ovphysx_manager import OvPhysxManager
        from pxr import Usd, UsdGeom

        env = self._env
        manager, env_id = OvPhysxManager, env.scene.env_prim_paths[0]
        static = env.layout.objects_of_type("static")
        roots = [f"{env_id}/{getattr(env.scene.cfg, uid).prim_path.rpartition('/')[2]}" for uid in static]
        prims = [prim for root in roots for prim in Usd.PrimRange(env.sim.stage.GetPrimAtPath(root))]
        prims = [prim for prim in prims if prim.IsA(UsdGeom.Xformable)]
        if not prims:
            return
        matrices = np.array([UsdGeom.XformCache().GetLocalToWorldTransform(prim) for prim in prims])
        matrices[:, 3, :3] += shift
        matrix_type = ovstage.DLDataType(ovstage.DLDataTypeCode.kDLFloat, 64, 16)
        values = ovstage.make_dltensor(matrices, dtype=matrix_type, shape=[len(prims)], ndim=1)
        backend: Any = manager.backend
        stage, ordinal = backend.stage, next_control_ordinal()
        with ovstage.PathDictionary(stage) as paths:
            path_list = paths.create_path_list_from_strings([str(prim.GetPath()) for prim in prims])
            with stage.query_from_path_list(path_list) as query:
                stage.write_attribute(query, "omni:fabric:worldMatrix", ordinal, values, is_array=False).wait()
            paths.destroy_path_list(path_list)
        stage.advance_write_floor(ordinal=ordinal).wait()
        backend.physx.update_from_ovstage(ordinal, ordinal)
