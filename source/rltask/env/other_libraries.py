"""A task's agent as the PPO settings of skrl and of Stable-Baselines3, for Isaac Lab's train script."""

import math
from typing import Any

from rltask.declaration.agent import Agent, Network
from rltask.errors import UserError

SB3_ACTIVATIONS = {
    "elu": "ELU",
    "selu": "SELU",
    "relu": "ReLU",
    "lrelu": "LeakyReLU",
    "tanh": "Tanh",
    "sigmoid": "Sigmoid",
}
SB3_ACTIVATIONS |= {"softplus": "Softplus", "gelu": "GELU", "swish": "SiLU", "mish": "Mish"}


def skrl_settings(agent: Agent, task_id: str) -> dict[str, Any]:
    _require_plain(agent, "skrl")
    ppo = agent.algorithm

    def model(network: Network, **values: Any) -> dict[str, Any]:
        activation = {"lrelu": "leaky_relu"}.get(network.activation, network.activation)
        layers = {"name": "net", "input": "OBSERVATIONS", "layers": network.hidden_dims, "activations": activation}
        return {"network": [layers], "clip_actions": False, **values}

    return {
        "seed": agent.seed,
        "models": {
            "separate": True,
            "policy": model(agent.actor, output="ACTIONS", initial_log_std=_log_std(agent))
            | {"class": "GaussianMixin"},
            "value": model(agent.critic, output="ONE") | {"class": "DeterministicMixin"},
        },
        "memory": {"class": "RandomMemory", "memory_size": -1},
        "agent": {
            "class": "PPO",
            "rollouts": agent.num_steps_per_env,
            "learning_epochs": ppo.num_learning_epochs,
            "mini_batches": ppo.num_mini_batches,
            "discount_factor": ppo.gamma,
            "gae_lambda": ppo.lam,
            "learning_rate": ppo.learning_rate,
            "learning_rate_scheduler": "KLAdaptiveLR" if ppo.schedule == "adaptive" else None,
            "learning_rate_scheduler_kwargs": {"kl_threshold": ppo.desired_kl},
            "observation_preprocessor": "RunningStandardScaler" if agent.actor.obs_normalization else None,
            "observation_preprocessor_kwargs": None,
            "value_preprocessor": "RunningStandardScaler",
            "value_preprocessor_kwargs": None,
            "grad_norm_clip": ppo.max_grad_norm,
            "ratio_clip": ppo.clip_param,
            "entropy_loss_scale": ppo.entropy_coef,
            "value_loss_scale": ppo.value_loss_coef,
            "time_limit_bootstrap": True,
            "experiment": {"directory": agent.experiment_name or task_id, "experiment_name": agent.run_name},
        },
        "trainer": {
            "class": "SequentialTrainer",
            "timesteps": agent.max_iterations * agent.num_steps_per_env,
            "environment_info": "log",
        },
    }


def sb3_settings(agent: Agent, num_envs: int) -> dict[str, Any]:
    """Its length is in transitions, those of ``max_iterations`` in this many environments."""
    _require_plain(agent, "Stable-Baselines3")
    ppo = agent.algorithm
    return {
        "seed": agent.seed,
        "policy": "MlpPolicy",
        "n_timesteps": agent.max_iterations * agent.num_steps_per_env * num_envs,
        "n_steps": agent.num_steps_per_env,
        "n_minibatches": ppo.num_mini_batches,
        "n_epochs": ppo.num_learning_epochs,
        "gamma": ppo.gamma,
        "gae_lambda": ppo.lam,
        "learning_rate": ppo.learning_rate,
        "clip_range": ppo.clip_param,
        "ent_coef": ppo.entropy_coef,
        "vf_coef": ppo.value_loss_coef,
        "max_grad_norm": ppo.max_grad_norm,
        "normalize_input": agent.actor.obs_normalization,
        "normalize_value": True,
        "policy_kwargs": {
            "activation_fn": f"nn.{SB3_ACTIVATIONS[agent.actor.activation]}",
            "net_arch": {"pi": agent.actor.hidden_dims, "vf": agent.critic.hidden_dims},
            "log_std_init": _log_std(agent),
        },
    }


def _log_std(agent: Agent) -> float:
    return math.log(agent.actor.distribution_cfg.init_std)


def _require_plain(agent: Agent, library: str) -> None:
    if {agent.actor.class_name, agent.critic.class_name} != {"MLPModel"}:
        raise UserError(f"Only an agent of two MLPModels is translated for {library}. Train this one with rsl_rl.")
