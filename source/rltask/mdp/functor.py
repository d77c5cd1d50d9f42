"""Base classes for terms that keep state."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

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
        """Forget the history of these rows, and of no others. Runs after the reset events."""


class Action(Functor):
    """An action term. ``__call__(env, action, ...)`` sets joint targets once per control step, from ``dim`` values."""

    dim: int
    drive: ClassVar[str] = "position"
    """The kind of target that it sets: position, velocity or effort."""

    @classmethod
    def joints(cls, robot: Any, params: dict[str, Any]) -> list[str]:
        """The robot's joints that it drives: those of `joint_names` or `part_name`, or else the arm's."""
        return robot.driven_joints(params.get("part_name"), params.get("joint_names"), cls.default_part(robot))

    @classmethod
    def default_part(cls, robot: Any) -> str:
        return "arm"


def undone_by_reset[T](event: T) -> T:
    """Mark an event that sets what every reset restores, so that it would have no effect in ``startup`` mode."""
    setattr(event, "is_undone_by_reset", True)  # noqa: B010
    return event


def gives[T](width: int | Callable[[dict[str, Any], Any], int | None]) -> Callable[[T], T]:
    """State how many values an observation has, or how that follows from its parameters and the scope."""

    def attach(term: T) -> T:
        setattr(term, "width", width)  # noqa: B010
        return term

    return attach


def checked_by[T](check: Callable[[dict[str, Any], Any], None]) -> Callable[[T], T]:
    """Add a check across a term's parameters. It gets them and the scope, and raises ValueError."""

    def attach(term: T) -> T:
        setattr(term, "check_together", staticmethod(check))  # noqa: B010
        return term

    return attach
