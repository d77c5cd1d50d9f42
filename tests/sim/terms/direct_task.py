"""A task written in Python on Isaac Lab's DirectRLEnv: push a floating puck past a line."""

import gymnasium as gym
import isaaclab.sim as sim_utils
import torch
from isaaclab.assets import RigidObjectCfg
from isaaclab.envs import DirectRLEnv, DirectRLEnvCfg
from isaaclab.scene import InteractiveSceneCfg
from isaaclab.utils import configclass
from isaaclab_ov.physics import OvPhysxCfg
from isaaclab_rl.rsl_rl import RslRlMLPModelCfg, RslRlOnPolicyRunnerCfg, RslRlPpoAlgorithmCfg

STEPS = 10


@configclass
class PuckSceneCfg(InteractiveSceneCfg):
    puck = RigidObjectCfg(
        prim_path="{ENV_REGEX_NS}/puck",
        spawn=sim_utils.SphereCfg(
            radius=0.05,
            rigid_props=[sim_utils.UsdPhysicsRigidBodyCfg()],
            collision_props=[sim_utils.UsdPhysicsCollisionCfg()],
        ),
    )


@configclass
class PuckCfg(DirectRLEnvCfg):
    decimation = 2
    episode_length_s = STEPS * 0.02
    action_space = 1
    observation_space = 3
    state_space = 0
    sim = sim_utils.SimulationCfg(dt=0.01, render_interval=2, gravity=(0.0, 0.0, 0.0), physics=OvPhysxCfg())
    scene = PuckSceneCfg(num_envs=4, env_spacing=2.0)


class PuckEnv(DirectRLEnv):
    """The pucks of even environments drift past the line whatever the policy does, and the others never reach it."""

    def _position(self):
        return self.scene["puck"].data.root_link_pos_w.torch - self.scene.env_origins

    def _pre_physics_step(self, actions):
        self._velocity = torch.zeros(self.num_envs, 6, device=self.device)
        self._velocity[::2, 0], self._velocity[:, 1] = 1.0, actions[:, 0]

    def _apply_action(self):
        self.scene["puck"].write_root_com_velocity_to_sim_index(root_velocity=self._velocity)

    def _get_observations(self):
        return {"policy": self._position()}

    def _get_rewards(self):
        return self._position()[:, 1]

    def _get_dones(self):
        self.extras["success"] = self._position()[:, 0] > 0.07
        return self.extras["success"], self.episode_length_buf >= STEPS

    def _reset_idx(self, env_ids):
        super()._reset_idx(env_ids)
        pose = self.scene["puck"].data.default_root_pose.torch.clone()
        pose[:, :3] += self.scene.env_origins
        self.scene["puck"].write_root_link_pose_to_sim_index(root_pose=pose[env_ids], env_ids=env_ids)


@configclass
class PuckAgentCfg(RslRlOnPolicyRunnerCfg):
    num_steps_per_env = 12
    max_iterations = 100
    save_interval = 50
    experiment_name = "puck"
    obs_groups = {"actor": ["policy"], "critic": ["policy"]}
    actor = RslRlMLPModelCfg(
        hidden_dims=[7], activation="elu", distribution_cfg=RslRlMLPModelCfg.GaussianDistributionCfg(init_std=1.0)
    )
    critic = RslRlMLPModelCfg(hidden_dims=[7], activation="elu")
    algorithm = RslRlPpoAlgorithmCfg(num_learning_epochs=2, num_mini_batches=2, learning_rate=1e-3, gamma=0.9)


gym.register(
    "DirectPuck-v0",
    entry_point=PuckEnv,
    disable_env_checker=True,
    kwargs={"env_cfg_entry_point": PuckCfg, "rsl_rl_cfg_entry_point": PuckAgentCfg},
)
