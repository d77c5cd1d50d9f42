"""Base classes for terms that keep state."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from rltask.declaration.robot import Robot
from rltask.mdp.params import Env, torch


class Functor:
    """A term with state. Its parameters are those of ``__call__``; ``cfg.params`` holds them in ``__init__``."""

    __call__: Callable[..., Any]

    def __init__(self, cfg: Any, env: Env) -> None:
        self.cfg = cfg
        self._env = env

    @property
    def num_envs(self) -> int:
        return self._env.num_envs

    @property
    def device(self) -> str:
        return self._env.device

    @property
    def __name__(self) -> str:
        return type(self).__qualname__

    def reset(self, env_ids: torch.Tensor | None = None) -> None:
        """Forget the history of these environments, and of no others. Runs after the reset events."""


class ActionInput(NamedTuple):
    """One value of an action as something to set by hand: its range, and where it holds the robot still."""

    name: str
    low: float = -1.0
    high: float = 1.0
    rest: float = 0.0


class WantedPose(NamedTuple):
    """What a script asks of the robot: a pose for the TCP, and position targets for all joints that lead there."""

    tcp: torch.Tensor
    joint_targets: torch.Tensor
    limit: float | None = None
    """If given, the values stay within this and the action's own clip. A relative action keeps its direction."""


class Action(Functor):
    """An action term. ``__call__(env, action, ...)`` sets joint targets once per control step, from ``dim`` values.

    A subclass with a method ``encode(wanted)``, which turns a :class:`WantedPose` into its values, can be scripted.
    """

    dim: int
    drive: ClassVar[str] = "position"
    """The kind of target that it sets: position, velocity or effort."""
    is_binary = False
    """Whether only the sign of its values counts."""

    @classmethod
    def joints(cls, robot: Robot, params: dict[str, Any]) -> list[str]:
        """The robot's joints that it drives: those of `joint_names` or `part_name`, or else the arm's."""
        return robot.driven_joints(params.get("part_name"), params.get("joint_names"), cls.default_part(robot))

    @classmethod
    def default_part(cls, robot: Robot) -> str:
        return "arm"

    @classmethod
    def turning(cls, robot: Robot, params: dict[str, Any]) -> tuple[bool, bool]:
        """For an arm's action: whether it can tilt the TCP, and whether it can turn it about the vertical."""
        return True, robot.holds_orientation(params.get("part_name") or robot.default_part)

    @classmethod
    def export_keys(cls, robot: Robot, params: dict[str, Any]) -> dict[str, Any]:
        """What an export's sidecar says of it, besides its parameters and joints."""
        return {}

    def inputs(self, name: str) -> list[ActionInput]:
        """Its values, for the viewer's sliders. ``name`` is the term's."""
        return numbered_inputs(name, self.dim)


def numbered_inputs(name: str, count: int) -> list[ActionInput]:
    return [ActionInput(f"{name} {index}" if count > 1 else name) for index in range(count)]


def term_inputs(name: str, term: Any) -> list[ActionInput]:
    """Of any term of the action manager."""
    return term.action.inputs(name) if hasattr(term, "action") else numbered_inputs(name, term.action_dim)


def known_for[T](**facts: Any) -> Callable[[T], T]:
    """Attach what other packages need to know of a term. ``docs/architecture.md`` lists the facts."""

    def attach(term: T) -> T:
        for name, fact in facts.items():
            setattr(term, name, staticmethod(fact) if inspect.isclass(term) and callable(fact) else fact)
        return term

    return attach
