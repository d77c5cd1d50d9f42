"""The policy that learns a camera task from its state, and then tells the policy that sees images what to do."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from rltask.declaration.agent import Agent
from rltask.declaration.documents import Place, from_python
from rltask.declaration.fingerprint import first_difference
from rltask.declaration.loader import load_deployment
from rltask.env.task import DeclaredTask
from rltask.errors import UserError
from rltask.rollout.policies import build_actor
from rltask.runs.run_folder import load_checkpoint, load_teacher
from rltask.runs.selection import Selection, select
from rltask.simulation.protocol import Env
from rltask.training.recorded_demos import interface


def state_task(task: DeclaredTask) -> DeclaredTask:
    """Without cameras. Its policy observes what the task's critic does."""
    data, env = task.portable, task.deployment.env
    data["sensor"] = []
    kept = {key: term for key, term in data["env"]["observations"].items() if (term["name"] or key) not in env.images}
    data["env"]["observations"] = {key: term | {"group": "policy"} for key, term in kept.items()}
    for name, event in env.events.items():
        if hasattr(task.terms.find("event", event.func).target, "is_for_student"):
            del data["env"]["events"][name]
    return DeclaredTask(load_deployment(from_python(data, Place(f"the teacher of {task.id}")), task.terms), task.terms)


def read_teacher(source: Path, task: DeclaredTask) -> dict[str, Any]:
    """What a run keeps of its teacher. ``source`` learnt from the state, or has a teacher itself."""
    run: Selection = select(source)
    if run.run is None or run.checkpoint is None:
        raise UserError(f"--teacher takes a run folder that has a checkpoint, and {source} is none.")
    theirs = run.task.declared("a teacher")
    kept = load_teacher(run.run.path) if theirs.has_teacher else None
    if difference := first_difference(interface(state_task(theirs) if kept else theirs), interface(state_task(task))):
        raise UserError(
            f"{source} does not observe what the critic of {task.id} does, or acts otherwise: {difference}."
        )
    checkpoint = load_checkpoint(run.checkpoint)
    return kept or {
        "agent": run.agent.model_dump(mode="json", exclude={"obs_groups"}),
        "actor_state_dict": checkpoint["actor_state_dict"],
        "transitions": checkpoint["infos"].get("transitions", 0),
    }


class Teacher:
    def __init__(self, env: Env, kept: dict[str, Any]) -> None:
        agent = Agent.model_validate(kept["agent"] | {"obs_groups": {"actor": ["critic"]}})
        self._env, self._limit = env, agent.clip_actions or torch.inf
        self._actor = build_actor(agent, kept, env).to(env.device)

    def action(self) -> Tensor:
        self._actor.reset(self._env.episode_step == 0)
        return self._actor(self._env.obs_buf).clamp(-self._limit, self._limit)

    def strides(self) -> Tensor:
        return torch.ones(self._env.action_manager.total_action_dim, device=self._env.device)

    def close(self) -> None:
        """It holds nothing of the environment."""
