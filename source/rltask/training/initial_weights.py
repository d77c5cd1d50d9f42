"""Starts a training from another run's weights."""

import logging
from pathlib import Path
from typing import Any

from rltask.declaration.agent import Agent
from rltask.errors import UserError
from rltask.runs.overrides import sets
from rltask.runs.run_folder import RunFolder, fitting_checkpoint, load_checkpoint
from rltask.runs.selection import Selection

logger = logging.getLogger(__name__)


def initial_weights(source: Path, selection: Selection) -> tuple[Agent, dict[str, Any]]:
    """Returns the agent with that run's networks, unless an override chooses others, and the weights to load."""
    run = RunFolder(source.parent if source.is_file() else source)
    info, theirs, file = run.info, run.agent(), source if source.is_file() else run.latest_checkpoint()
    if file is None:
        raise UserError(f"{source} has no checkpoint yet.")
    checkpoint, agent = load_checkpoint(file), selection.agent
    networks = {
        name: getattr(theirs, name) for name in ("actor", "critic") if not sets(selection.overrides, f"agent.{name}")
    }
    weights = {key: checkpoint.get(key, {}) for key in ("actor_state_dict", "critic_state_dict")}
    about = {"task": info.task, "fingerprint": info.fingerprint, "checkpoint": file.name}
    infos = about | {"transitions": checkpoint["infos"].get("transitions", 0)}
    return agent.model_copy(update=networks), weights | {"iter": -1, "infos": infos}


def load_initial_weights(algorithm: Any, checkpoint: dict[str, Any]) -> None:
    with fitting_checkpoint():
        algorithm.actor.load_state_dict(checkpoint["actor_state_dict"])
    own, given = algorithm.critic.state_dict(), checkpoint["critic_state_dict"]
    if {name: value.shape for name, value in own.items()} == {name: value.shape for name, value in given.items()}:
        algorithm.critic.load_state_dict(given)
    else:
        logger.warning("The critic of the initial weights does not fit this task, so it starts anew.")
