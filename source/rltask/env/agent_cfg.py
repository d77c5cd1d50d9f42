"""rsl_rl's runner configuration."""

import logging
from typing import Any

from rltask.declaration.agent import Agent, Cnn

logger = logging.getLogger(__name__)

DEFAULT_SEED = 42
LATER_GAMMA_PPO = "rltask.training.later_gamma:LaterGammaPPO"
PIXEL_MODEL = "rltask.rollout.pixels:PixelModel"


def training_seed(declared: int | None, agent: Agent, chosen: int | None = None) -> int:
    """The command's, or else the agent file's, the task file's or the default."""
    return next(seed for seed in (chosen, agent.seed, declared, DEFAULT_SEED) if seed is not None)


def runner_settings(agent: Agent, task_id: str, groups: list[str], device: str) -> dict[str, Any]:
    """What ``OnPolicyRunner`` takes. ``groups`` are the environment's observation groups."""
    settings = agent.model_dump(exclude={"deployment"})
    for network in ("actor", "critic"):
        settings[network] = getattr(agent, network).model_dump(exclude_none=True)
        if settings[network]["class_name"] == "CNNModel":
            settings[network] = {"cnn_cfg": Cnn().model_dump()} | settings[network] | {"class_name": PIXEL_MODEL}
    default_groups = {"actor": ["policy"], "critic": ["critic" if "critic" in groups else "policy"]}
    return settings | {
        "seed": DEFAULT_SEED if agent.seed is None else agent.seed,
        "device": device,
        "experiment_name": agent.experiment_name or task_id,
        "obs_groups": default_groups | (settings["obs_groups"] or {}),
    }


def runner_cfg(settings: dict[str, Any]) -> Any:
    """The same settings as the configuration class that Isaac Lab's train and play scripts take."""
    from isaaclab_rl.rsl_rl import rl_cfg

    settings = dict(settings)
    later_gamma = settings.pop("later_gamma")
    if settings.pop("until"):
        logger.warning("Isaac Lab's scripts always train to max_iterations. Use `rltask train` for the agent's until.")
    settings.pop("cloning")

    def network(values: dict[str, Any]) -> Any:
        kind = rl_cfg.RslRlRNNModelCfg if values["class_name"] == "RNNModel" else rl_cfg.RslRlMLPModelCfg
        if "cnn_cfg" in values:
            kind, values = (
                rl_cfg.RslRlCNNModelCfg,
                values | {"cnn_cfg": rl_cfg.RslRlCNNModelCfg.CNNCfg(**values["cnn_cfg"])},
            )
        if distribution := values.get("distribution_cfg"):
            values = values | {"distribution_cfg": kind.GaussianDistributionCfg(**distribution)}
        return kind(**values)

    parts: dict[str, Any] = {name: network(settings[name]) for name in ("actor", "critic")}
    parts["algorithm"] = rl_cfg.RslRlPpoAlgorithmCfg(**settings["algorithm"])
    if later_gamma:
        vars(parts["algorithm"]).update(class_name=LATER_GAMMA_PPO, later_gamma=later_gamma)
    return rl_cfg.RslRlOnPolicyRunnerCfg(**settings | parts)
