"""The factories that Isaac Lab's scripts look up as ``env_cfg(ID)`` and ``agent_cfg(ID)``."""

import re
from collections.abc import Callable
from typing import Any

import gymnasium as gym

from rltask.declaration.agent import Agent
from rltask.tasks import gym_ids, registry
from rltask.tasks.task import DeclaredTask, observation_groups

REFERENCE = "PushCubeConfiguredRL-v1"

_chosen_agents: dict[str, Agent] = {}


def __getattr__(name: str) -> Callable[[], Any]:
    match = re.fullmatch(r"(env_cfg|agent_cfg)\((.+)\)", name)
    if match is None:
        raise AttributeError(name)
    return lambda: (_env_cfg if match[1] == "env_cfg" else _agent_cfg)(match[2])


def choose_agent(task_id: str, agent: Agent) -> None:
    """Let Isaac Lab's scripts find this agent, such as a run's, in place of the task's own."""
    _chosen_agents[task_id] = agent
    gym.spec(task_id).kwargs["rsl_rl_cfg_entry_point"] = gym_ids.factory("agent_cfg", task_id)


def reference_task() -> DeclaredTask:
    """The shipped task that the baseline repeats in Python, whatever now holds its id."""
    return registry.read_task(registry.CONFIG / "tasks" / "push_cube_configured" / "env.yaml")


def _env_cfg(task_id: str) -> Any:
    from isaaclab.physics import PhysxAutoCfg
    from isaaclab_tasks.utils.hydra import preset

    from rltask.tasks.drawing import draw_goals, keep_viser_local

    if task_id == registry.BASELINE:
        from rltask.tasks.baseline.cfg import push_cube_cfg

        cfg = push_cube_cfg()
    else:
        cfg = registry.find(task_id).env_cfg()
        draw_goals(cfg)
    keep_viser_local(cfg)
    if isinstance(auto := cfg.sim.physics, PhysxAutoCfg):
        cfg.sim.physics = preset(default=auto, physx=auto, ovphysx=auto.ovphysx, isaacsim_physx=auto.isaacsim_physx)  # pyright: ignore[reportAttributeAccessIssue]
    return cfg


def _agent_cfg(task_id: str) -> Any:
    from rltask.assembly.runner import runner_cfg, runner_settings
    from rltask.simulation.machine import resolve_device
    from rltask.tasks.seeds import training_seed

    task = reference_task() if task_id == registry.BASELINE else registry.find(task_id)
    agent = _chosen_agents.get(task_id) or task.agent()
    agent = agent.model_copy(update={"seed": training_seed(task, agent)})
    return runner_cfg(runner_settings(agent, task_id, observation_groups(task) or [], resolve_device(agent.device)))
