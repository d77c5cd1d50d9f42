"""An override is honoured or refused. This finds those that a command would not read."""

import re
from collections.abc import Iterable, Mapping

from rltask.errors import UserError

OPTIONS = {
    "num_envs": "--num_envs",
    "seed": "--seed",
    "agent.seed": "--seed",
    "device": "--device",
    "agent.device": "--device",
    "max_episodes": "--episodes",
}
"""Keys that only some commands read, with the option that the others take."""
_SHAPES_THE_ACTOR = re.compile(r"agent\.(clip_actions|obs_groups(\.actor)?|actor(\.(?!distribution_cfg).+)?)")


def keys_of(overrides: Iterable[str]) -> list[str]:
    return [override.partition("=")[0] for override in overrides]


def refuse_unused(overrides: Iterable[str] | None, keys: Iterable[str] = OPTIONS) -> None:
    for override in overrides or ():
        if (key := override.partition("=")[0]) in keys:
            raise UserError(f"'{override}' would have no effect on this command. Use {OPTIONS[key]}.")


def refuse_outranked(overrides: Iterable[str], options: Mapping[str, object]) -> None:
    """``options`` holds, for each key, the value of the option that would win over it."""
    for key in keys_of(overrides):
        if options.get(key) is not None:
            raise UserError(f"'{key}=' and an option both set the same value. Leave out one of them.")


def refuse_training_only(overrides: Iterable[str], policy: object, has_checkpoint: bool) -> None:
    for key in keys_of(overrides):
        is_read = policy is None and has_checkpoint and _SHAPES_THE_ACTOR.fullmatch(key)
        is_of_agent = key.startswith("agent.") and not (
            is_read or (policy, key) == ("demonstration", "agent.clip_actions")
        )
        if is_of_agent or key.startswith("env.curriculum"):
            raise UserError(f"'{key}=' would have no effect, since only training reads it. Leave it out.")


def sets(overrides: Iterable[str], path: str) -> bool:
    """Whether an override sets this dotted path, something within it, or something that holds it."""
    return any(f"{path}.".startswith(f"{key}.") or key.startswith(f"{path}.") for key in keys_of(overrides))
