"""How a training begins: from nothing, from another run's weights, or by copying."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from rltask.declaration.agent import Agent, Cloning
from rltask.env import registry
from rltask.env.task import DeclaredTask, Task
from rltask.errors import UserError
from rltask.runs.run_folder import load_demos
from rltask.runs.selection import Selection
from rltask.training.initial_weights import initial_weights

logger = logging.getLogger(__name__)


class Start(NamedTuple):
    task: Task
    agent: Agent
    weights: dict[str, Any] | None
    demos: dict[str, Any] | None


def choose_start(selection: Selection, init: Path | None, demos: Path | None) -> Start:
    task, agent = selection.task, selection.agent
    if init and demos:
        raise UserError("--init and --demos each give the policy that PPO starts from. Leave out one of them.")
    if init:
        agent, weights = initial_weights(init, selection)
        return Start(task, agent.model_copy(update={"cloning": agent.cloning and Cloning(updates=0)}), weights, None)
    recorded = load_demos(selection.agent_folder) if selection.agent_folder else None
    if demos:
        from rltask.training.recorded_demos import read_demos

        task, agent = _paying_for_success(task.declared("trained on recorded episodes")), agent.for_cloning()
        recorded = read_demos(demos, task, (agent.obs_groups or {}).get("actor", ["policy"]))
    if agent.cloning and agent.cloning.updates:
        if not (recorded or task.has_demonstration):
            raise UserError("The agent has `cloning`, and nothing to copy. Add a `demonstration`, or give --demos.")
        if (
            agent.actor.class_name != "MLPModel"
            or agent.critic.class_name != "MLPModel"
            or agent.actor.distribution_cfg.class_name != "GaussianDistribution"
        ):
            raise UserError(
                "Cloning needs MLPModel networks and a GaussianDistribution. Use those, or agent.cloning.updates=0."
            )
        for warning in task.declared("").blind_spots if not recorded else ():
            logger.warning(warning)
    elif demos:
        raise UserError("The agent has no cloning updates, so --demos would have no effect.")
    return Start(task, agent, None, recorded)


def _paying_for_success(task: DeclaredTask) -> DeclaredTask:
    if task.deployment.env.rewards:
        return task
    if not (task.deployment.rl_task and task.deployment.rl_task.success):
        raise UserError(f"{task.id} has no rewards and no `rl_task.success`, so PPO would have nothing to improve.")
    paying = registry.read_task(task.portable, ["env.rewards.success={func: success_reward}"])
    return replace(task, deployment=paying.deployment)
