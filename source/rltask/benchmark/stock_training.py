"""The race's stock contender: ``python -m rltask.benchmark.stock_training SEED ENVS DEVICE RATE FOLDER``."""

import json
import sys
import time
from pathlib import Path
from typing import Any

RESULT = "result.json"
AGENT = {
    "num_steps_per_env": 24,
    "actor": {"hidden_dims": [256, 128, 64], "distribution_cfg": {"init_std": 1.0}},
    "critic": {"hidden_dims": [256, 128, 64]},
    "algorithm": {"learning_rate": 1e-4, "gamma": 0.98, "desired_kl": 0.01, "entropy_coef": 0.006},
}
"""Those of Isaac Lab's own task of lifting a cube. Observations are normalised and actions clipped, too."""
UPDATES_BETWEEN_CHECKS, MOST_UPDATES = 10, 1000
HEAD_START = 0.2


def train(seed: int, num_envs: int, device: str, rate: float, folder: Path) -> dict[str, Any]:
    """Its checks cost it nothing: their time is reported, to be taken off, and one lucky check is enough."""
    import torch
    from isaaclab_rl.rsl_rl import RslRlVecEnvWrapper
    from rsl_rl.runners import OnPolicyRunner

    from rltask.declaration.agent import Agent
    from rltask.env.agent_cfg import runner_settings
    from rltask.env.baseline.env import make
    from rltask.env.baseline.pushing import pushing_cfg
    from rltask.env.python_env import PythonEnv
    from rltask.rollout.evaluation import run_episodes
    from rltask.rollout.policies import acting

    env: Any = make(pushing_cfg(), num_envs=num_envs, device=device, seed=seed)
    settings = runner_settings(Agent.model_validate(AGENT), "stock", ["policy"], device)
    runner = OnPolicyRunner(RslRlVecEnvWrapper(env, settings["clip_actions"]), settings, str(folder), device)
    judged: Any = PythonEnv(env)
    result: dict[str, Any] = {"transitions": 0, "unclocked_seconds": 0.0, "success_rate": 0.0}
    is_fresh = True
    for _ in range(MOST_UPDATES // UPDATES_BETWEEN_CHECKS):
        runner.learn(UPDATES_BETWEEN_CHECKS, init_at_random_ep_len=is_fresh)
        result["transitions"] += UPDATES_BETWEEN_CHECKS * num_envs * settings["num_steps_per_env"]
        if is_fresh := float(env.extras["log"]["Episode_Termination/success"]) >= rate - HEAD_START:
            start = time.perf_counter()
            with torch.inference_mode():
                policy = acting("stock", runner.alg.actor, settings["clip_actions"], judged)
                accepted = sum(episode.accepted for episode in run_episodes(judged, policy, num_envs))
            result["success_rate"] = accepted / num_envs
            result["unclocked_seconds"] += time.perf_counter() - start
            if result["success_rate"] >= rate:
                break
    return result


if __name__ == "__main__":
    seed, num_envs, device, rate, folder = sys.argv[1:]
    Path(folder, RESULT).write_text(json.dumps(train(int(seed), int(num_envs), device, float(rate), Path(folder))))
