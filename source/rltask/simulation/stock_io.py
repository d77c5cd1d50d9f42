"""Reads, writes and steps the scene through Isaac Lab's public API. This works on every backend."""

from torch import Tensor

from rltask.simulation import internals
from rltask.simulation.protocol import Env

# Each quantity's name in an asset's data, its writer, and that writer's keyword.
QUANTITIES = {
    "pose": ("root_link_pose_w", "write_root_link_pose_to_sim_index", "root_pose"),
    "velocity": ("root_com_vel_w", "write_root_com_velocity_to_sim_index", "root_velocity"),
    "joint_pos": ("joint_pos", "write_joint_position_to_sim_index", "position"),
    "joint_vel": ("joint_vel", "write_joint_velocity_to_sim_index", "velocity"),
    "link_pose": ("body_link_pose_w", "", ""),
    "link_velocity": ("body_link_vel_w", "", ""),
    "link_jacobian": ("body_link_jacobian_w", "", ""),
    "link_gravity": ("gravity_compensation_forces", "", ""),
}


class StockIO:
    """All values are in the world frame."""

    def __init__(self, env: Env) -> None:
        self._env = env

    def read(self, uid: str, quantity: str) -> Tensor:
        """A buffer that the next read may overwrite."""
        return getattr(self._env.scene[uid].data, QUANTITIES[quantity][0]).torch

    def write(self, changes: dict[tuple[str, str], Tensor], env_ids: Tensor) -> None:
        """Write some environments of whole tensors, which are keyed by uid and quantity."""
        for (uid, quantity), values in changes.items():
            _, writer, keyword = QUANTITIES[quantity]
            getattr(self._env.scene[uid], writer)(**{keyword: values[env_ids]}, env_ids=env_ids)

    def targets_changed(self, uid: str, kind: str) -> None:
        """Joint targets of this kind were written to the asset's command buffer."""

    def reset_buffers(self, env_ids: Tensor) -> None:
        self._env.scene.reset(env_ids)

    def advance(self, applies_actions: bool = True) -> None:
        """Run one control step of physics, as ``ManagerBasedRLEnv.step`` does."""
        env = self._env
        is_rendering, steps_per_call = env.sim.is_rendering, internals.substeps_per_call(env)
        for _ in range(env.cfg.decimation // steps_per_call):
            count = internals.count_substeps(env, steps_per_call)
            if applies_actions:
                env.action_manager.apply_action()
            env.scene.write_data_to_sim()
            env.sim.step(render=False)
            env.recorder_manager.record_post_physics_decimation_step()
            if is_rendering and count % env.cfg.sim.render_interval == 0:
                env.sim.render(skip_app_pumping=not env.render_enabled)
            env.scene.update(dt=env.physics_dt * steps_per_call)
