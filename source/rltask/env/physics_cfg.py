"""The physics backend's configuration."""

from typing import Any

from isaaclab.physics import PhysicsCfg, PhysxAutoCfg
from isaaclab_ov.physics import OvPhysxCfg
from isaaclab_physx.physics import PhysxCfg

from rltask.declaration.deployment import Deployment

# Room per environment and body, well above what an arm among a few objects uses. Isaac Lab's defaults are the floor.
GPU_BUFFERS_PER_BODY = {
    "gpu_max_rigid_contact_count": 64,
    "gpu_max_rigid_patch_count": 8,
    "gpu_found_lost_pairs_capacity": 64,
    "gpu_found_lost_aggregate_pairs_capacity": 256,
    "gpu_total_aggregate_pairs_capacity": 32,
    "gpu_collision_stack_size": 2048,
}
NEWTON_SUBSTEPS = 2
MAX_BUFFER = 2**31 - 1


def physics_cfg(deployment: Deployment) -> PhysicsCfg:
    """For PhysX, Isaac Lab picks Isaac Sim's when something needs Kit, and ovphysx otherwise."""
    settings = deployment.physics_config
    if deployment.physics == "newton":
        from isaaclab_newton.physics import MJWarpSolverCfg, NewtonCfg

        contacts = settings.max_contacts or 64
        solver = MJWarpSolverCfg(
            integrator="implicitfast", iterations=settings.solver_iterations or 50, nconmax=contacts, njmax=6 * contacts
        )
        return NewtonCfg(solver_cfg=solver, num_substeps=settings.num_substeps or NEWTON_SUBSTEPS)
    shared = {"enable_enhanced_determinism": bool(settings.enhanced_determinism)}
    return PhysxAutoCfg(isaacsim_physx=PhysxCfg(**shared), ovphysx=OvPhysxCfg(**shared))  # pyright: ignore[reportArgumentType]


def physx_backends(physics: Any) -> list[Any]:
    """The PhysX configurations that a choice of physics may come to."""
    choices = (physics.ovphysx, physics.isaacsim_physx) if isinstance(physics, PhysxAutoCfg) else (physics,)
    return [choice for choice in choices if isinstance(choice, OvPhysxCfg | PhysxCfg)]


def isolate_envs(physics: Any, enabled: bool) -> None:
    """Set PhysX's enhanced determinism, under which an environment's result does not depend on the others."""
    for backend in physx_backends(physics):
        backend.enable_enhanced_determinism = enabled


def size_gpu_buffers(physics: Any, bodies: int) -> None:
    """Grow PhysX's GPU buffers for this many bodies over all environments. PhysX drops contacts that do not fit."""
    for backend in physx_backends(physics):
        for name, per_body in GPU_BUFFERS_PER_BODY.items():
            setattr(backend, name, max(getattr(backend, name), min(per_body * bodies, MAX_BUFFER)))
