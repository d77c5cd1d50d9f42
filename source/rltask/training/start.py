"""How a training begins: from nothing, from another run's weights, or by copying."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

from rltask.declaration.agent import Agent, Cloning
from rltask.env.task import Task
from rltask.errors import UserError
from rltask.recording.trajectory import Trajectory
from rltask.runs.run_folder import load_demos
from rltask.runs.selection import Selection
from rltask.training.initial_weights import initial_weights
from rltask.training.recorded_demos import fitted_task, read_demos
from rltask.training.teacher import read_teacher

logger = logging.getLogger(__name__)

GENTLE_RATE = 5e-4


class Start(NamedTuple):
    task: Task
    agent: Agent
    weights: dict[str, Any] | None
    demos: dict[str, Any] | None
    teacher: dict[str, Any] | None = None


def choose_start(selection: Selection, init: Path | None, demos: Path | None, teacher: Path | None = None) -> Start:
    task, agent = selection.task, selection.agent
    if teacher and (init or demos or not (task.has_teacher and agent.cloning and agent.cloning.updates)):
        raise UserError(
            "--teacher is for a policy that sees images and a critic that sees the state, with cloning updates, and "
            "without --init or --demos."
        )
    if init and demos:
        raise UserError("--init and --demos each give the policy that PPO starts from. Leave out one of them.")
    if init:
        agent, weights = initial_weights(init, selection)
        return Start(task, agent.model_copy(update={"cloning": agent.cloning and Cloning(updates=0)}), weights, None)
    recorded = load_demos(selection.agent_folder) if selection.agent_folder else None
    if demos:
        if (agent.obs_groups or {}).get("actor", ["policy"]) != ["policy"]:
            raise UserError("A trajectory holds the policy's observation alone, so the actor can read no other group.")
        task = fitted_task(trajectory := Trajectory(demos), task.declared("trained on recorded episodes"))
        agent, recorded = agent.for_cloning(), read_demos(trajectory)
    if agent.cloning and agent.cloning.updates:
        if not (recorded or task.has_demonstration or task.has_teacher):
            raise UserError("The agent has `cloning`, and nothing to copy. Add a `demonstration`, or give --demos.")
        if (
            "RNNModel" in (agent.actor.class_name, agent.critic.class_name)
            or agent.actor.distribution_cfg.class_name != "GaussianDistribution"
        ):
            raise UserError(
                "Cloning needs a GaussianDistribution and no RNNModel. Use those, or agent.cloning.updates=0."
            )
        for warning in task.declared("").blind_spots if not recorded else ():
            logger.warning(warning)
        if agent.algorithm.schedule == "adaptive" or agent.algorithm.learning_rate > GENTLE_RATE:
            logger.warning("The agent's learning rate may undo the copy. Leave it and `schedule` out of its file.")
    elif demos:
        raise UserError("The agent has no cloning updates, so --demos would have no effect.")
    return Start(task, agent, None, recorded, teacher and read_teacher(teacher, task.declared("taught")))
