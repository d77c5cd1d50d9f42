"""What acts in an environment: a checkpoint's actor, zeros or noise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from rltask.assembly.runner import runner_settings
from rltask.declaration.agent import Agent
from rltask.workflows.run_folder import fitting_checkpoint, load_checkpoint
from rltask.workflows.selection import Selection

Baseline = Literal["zero", "random"]
Observations = dict[str, Tensor]


@dataclass
class Policy:
    """Call it with observations. Call ``reset`` with the mask of ended rows, for a policy with memory."""

    name: str
    act: Callable[[Observations], Tensor]
    reset: Callable[[Tensor], None] = lambda _: None
    train_transitions: int = 0

    def __call__(self, observations: Observations) -> Tensor:
        with torch.no_grad():
            return self.act(observations)


def make_policy(selection: Selection, baseline: Baseline | None, env: Any, observations: Observations) -> Policy:
    """A checkpoint acts deterministically. ``random`` is uniform in [-1, 1], from its own generator."""
    selection.require_policy(baseline)
    shape = (env.num_envs, env.single_action_space.shape[0])
    if baseline == "zero":
        return Policy("zero", lambda _: torch.zeros(shape, device=env.device))
    if baseline == "random":
        generator = torch.Generator(env.device).manual_seed((env.cfg.seed or 0) + 1)
        return Policy("random", lambda _: torch.rand(shape, generator=generator, device=env.device) * 2 - 1)
    assert selection.checkpoint is not None
    checkpoint = load_checkpoint(selection.checkpoint)
    actor = build_actor(selection.agent, checkpoint, observations, shape[1]).to(env.device)
    limit = selection.agent.clip_actions or torch.inf
    return Policy(
        selection.checkpoint.name,
        lambda observations: actor(observations).clamp(-limit, limit),
        actor.reset,
        checkpoint["infos"].get("transitions", 0),
    )


def build_actor(agent: Agent, checkpoint: dict[str, Any], observations: Observations, actions: int) -> Any:
    """rsl_rl's model with a checkpoint's weights and normaliser, in evaluation mode."""
    from rsl_rl import models

    settings = runner_settings(agent, "", list(observations), "cpu")
    kind = getattr(models, settings["actor"].pop("class_name"))
    # Building a network draws random weights, which must not shift the episodes that follow.
    with torch.random.fork_rng(devices=[]):
        actor = kind(observations, settings["obs_groups"], "actor", actions, **settings["actor"])
    with fitting_checkpoint():
        actor.load_state_dict(checkpoint["actor_state_dict"])
    return actor.eval()
