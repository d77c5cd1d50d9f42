"""What acts in an environment: a checkpoint's actor, a file, a function, a script, zeros or noise."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from rltask.declaration.agent import Agent
from rltask.env.agent_cfg import runner_settings
from rltask.errors import UserError
from rltask.rollout.demonstration import Demonstration
from rltask.rollout.policy_files import load_policy_file, read_sidecar
from rltask.rollout.program import ProgramRunner
from rltask.rollout.route import Script
from rltask.runs.run_folder import fitting_checkpoint, load_checkpoint
from rltask.runs.selection import BUILTIN_POLICIES, PolicyChoice, Selection
from rltask.simulation.protocol import EpisodicEnv

Observations = dict[str, Tensor]
"""By group. The first dimension is the environment, and the others may be a vector's or an image's."""


@dataclass
class Policy:
    """``reset`` gets the indices of the environments that begin an episode, for a policy with memory."""

    name: str
    act: Callable[[Observations], Tensor]
    reset: Callable[[Tensor], object] = lambda _: None
    train_transitions: int = 0
    route: Script | None = None

    @property
    def program(self) -> ProgramRunner | None:
        return self.route if isinstance(self.route, ProgramRunner) else None


def make_policy(selection: Selection, choice: PolicyChoice, env: EpisodicEnv) -> Policy:
    """Call it before the first reset. A checkpoint acts deterministically, and ``random`` is uniform in [-1, 1]."""
    name, shape = selection.policy_name(choice), (env.num_envs, env.single_action_space.shape[0])
    if callable(choice):
        return _foreign_policy(name, choice, getattr(choice, "reset", None), env)
    if choice is not None and choice not in BUILTIN_POLICIES:
        return _file_policy(name, selection.policy_file(choice), selection.agent, env)
    if name == "zero":
        return Policy(name, lambda _: torch.zeros(shape, device=env.device))
    if name == "random":
        generator = torch.Generator(env.device).manual_seed((env.cfg.seed or 0) + 1)
        return Policy(name, lambda _: torch.rand(shape, generator=generator, device=env.device) * 2 - 1)
    if name in ("task_program", "demonstration"):
        task, base = selection.task.declared("scripted"), env.unwrapped
        route = (
            ProgramRunner(base, task) if task.has_program else Demonstration(base, task, selection.agent.clip_actions)
        )
        return Policy(name, lambda _: route.action(), route=route)
    assert selection.checkpoint is not None
    checkpoint = load_checkpoint(selection.checkpoint)
    actor = build_actor(selection.agent, checkpoint, env).to(env.device)
    policy = acting(name, actor, selection.agent.clip_actions, env)
    policy.train_transitions = checkpoint["infos"].get("transitions", 0)
    return policy


def acting(name: str, actor: Any, clip: float | None, env: EpisodicEnv) -> Policy:
    """An rsl_rl model's deterministic actions."""
    limit, never = clip or torch.inf, torch.zeros(env.num_envs, device=env.device)
    return Policy(
        name,
        lambda observations: actor(observations).clamp(-limit, limit),
        lambda env_ids: actor.reset(never.index_fill(0, env_ids, 1)),
    )


def _file_policy(name: str, path: Path, agent: Agent, env: EpisodicEnv) -> Policy:
    """The file gets the actor's observation groups as one vector, and then its images."""
    sidecar, spaces = read_sidecar(path), dict(env.single_observation_space.items())
    groups = sidecar.get("groups") or (agent.obs_groups or {}).get("actor", ["policy"])
    if missing := [group for group in groups if group not in spaces]:
        raise UserError(f"{path} reads the observation group '{missing[0]}', which the task lacks.")
    vectors, images = ([group for group in groups if len(spaces[group].shape) == rank] for rank in (1, 3))
    load, reset = load_policy_file(path, env.num_envs, sum(spaces[group].shape[0] for group in vectors), env.device)

    def act(seen: Observations) -> Any:
        return load(torch.cat([seen[group] for group in vectors], 1), [seen[group] for group in images])

    policy = _foreign_policy(name, act, reset, env)
    policy.train_transitions = sidecar.get("train_transitions", 0)
    return policy


def _foreign_policy(name: str, act: Callable[[Observations], Any], reset: Any, env: EpisodicEnv) -> Policy:
    shape = (env.num_envs, env.single_action_space.shape[0])

    def checked(observations: Observations) -> Tensor:
        action = act(observations)
        if getattr(action, "shape", None) != shape:
            found = f"shape {tuple(action.shape)}" if hasattr(action, "shape") else type(action).__name__
            raise UserError(f"The policy {name} returned {found}, and the task takes actions of shape {shape}.")
        return torch.as_tensor(action, dtype=torch.float32, device=env.device)

    return Policy(name, checked, reset or (lambda _: None))


def build_actor(agent: Agent, checkpoint: dict[str, Any], env: EpisodicEnv) -> Any:
    """rsl_rl's model with a checkpoint's weights and normaliser, in evaluation mode."""
    from rsl_rl.utils import resolve_callable

    example = {group: torch.zeros(1, *space.shape) for group, space in env.single_observation_space.items()}
    settings = runner_settings(agent, "", list(example), "cpu")
    kind = resolve_callable(settings["actor"].pop("class_name"))
    # Building a network draws random weights, which must not shift the episodes that follow.
    with torch.random.fork_rng(devices=[]):
        actor = kind(example, settings["obs_groups"], "actor", env.single_action_space.shape[0], **settings["actor"])
    with fitting_checkpoint():
        actor.load_state_dict(checkpoint["actor_state_dict"])
    return actor.eval()
