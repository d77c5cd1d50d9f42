"""The factories that Isaac Lab's scripts look up as ``env_cfg(ID)``, ``agent_cfg(ID)`` and so on."""

import logging
import re
import shlex
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym

from rltask.declaration.agent import Agent
from rltask.env import gym_ids, registry
from rltask.env.task import DeclaredTask

logger = logging.getLogger(__name__)

REFERENCE = "PushCubeConfiguredRL-v1"
PUSH_CUBE = registry.CONFIG / "tasks" / "push_cube" / "env.yaml"
"""The task of the race against stock Isaac Lab."""

_chosen_agents: dict[str, Agent] = {}


def __getattr__(name: str) -> Callable[[], Any]:
    match = re.fullmatch(r"(env_cfg|agent_cfg|skrl_cfg|sb3_cfg)\((.+)\)", name)
    if match is None:
        raise AttributeError(name)
    return lambda: _env_cfg(match[2]) if match[1] == "env_cfg" else _agent_cfg(match[1], match[2])


def choose_agent(task_id: str, agent: Agent) -> None:
    """Let Isaac Lab's scripts find this agent, such as a run's, in place of the task's own."""
    _chosen_agents[task_id] = agent
    gym.spec(task_id).kwargs["rsl_rl_cfg_entry_point"] = gym_ids.factory("agent_cfg", task_id)


def reference_task() -> DeclaredTask:
    """The shipped task that the baseline repeats in Python, whatever now holds its id."""
    return registry.read_task(registry.CONFIG / "tasks" / "push_cube_configured" / "env.yaml")


def draw_goals(cfg: Any) -> None:
    """Mark the goals whenever something draws the scene. No event of a file can have this name."""
    from rltask.env.managers.cfgs import StepEventCfg

    # By string, so that nothing of it is imported before Kit starts.
    cfg.events["rltask:goals"] = StepEventCfg(func="rltask.view.markers:show_goals", mode="startup")  # pyright: ignore[reportArgumentType]


def _env_cfg(task_id: str) -> Any:
    from isaaclab.physics import PhysxAutoCfg
    from isaaclab_tasks.utils.hydra import preset
    from isaaclab_visualizers.viser import ViserVisualizerCfg

    if task_id == gym_ids.BASELINE:
        from rltask.env.baseline.cfg import push_cube_cfg

        cfg = push_cube_cfg()
    else:
        cfg = registry.find(task_id).env_cfg()
        draw_goals(cfg)
    # `--viz viser` would listen on every interface. This starts no visualizer.
    cfg.sim.default_visualizer_cfg = ViserVisualizerCfg(bind_address="127.0.0.1")
    if isinstance(auto := cfg.sim.physics, PhysxAutoCfg):
        cfg.sim.physics = preset(default=auto, physx=auto, ovphysx=auto.ovphysx, isaacsim_physx=auto.isaacsim_physx)  # pyright: ignore[reportAttributeAccessIssue]
    return cfg


def _is_playing() -> bool:
    """Isaac Lab's scripts ask for the same agent to train and to play."""
    return any(Path(frame.f_code.co_filename).stem.startswith("play") for frame, _ in traceback.walk_stack(None))


def _agent_cfg(kind: str, task_id: str) -> Any:
    from rltask.env.agent_cfg import runner_cfg, runner_settings, training_seed
    from rltask.env.other_libraries import sb3_settings, skrl_settings
    from rltask.simulation.machine import default_num_envs, resolve_device

    task = reference_task() if task_id == gym_ids.BASELINE else registry.find(task_id)
    agent = _chosen_agents.get(task_id) or task.agent()
    if agent.cloning and agent.cloning.updates and not _is_playing():
        logger.warning(
            "Isaac Lab's train script cannot copy a demonstration, and PPO alone seldom finds success without it. "
            "Run `rltask train %s`. To go on from its result here, give its checkpoint.",
            shlex.quote(str(getattr(task, "file", None) or task_id)),
        )
    agent = agent.model_copy(update={"seed": training_seed(task.run_defaults.seed, agent)})
    device = resolve_device(agent.device)
    if kind == "skrl_cfg":
        return skrl_settings(agent, task_id)
    if kind == "sb3_cfg":
        return sb3_settings(agent, task.run_defaults.num_envs or default_num_envs(device))
    return runner_cfg(runner_settings(agent, task_id, task.observation_groups or [], device))
