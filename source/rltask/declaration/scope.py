"""What a task file declares, so that the names in its terms can be checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol

from pydantic import AfterValidator, ValidationInfo

from rltask.assets.description import Description
from rltask.assets.model_files import LATEST_PHYSICS
from rltask.errors import suggest


class TermSpec(Protocol):
    """A function or class that a file may name."""

    target: Any

    def check_params(self, params: Any, scope: "Scope") -> dict[str, Any]: ...

    def check_mode(self, mode: str) -> None: ...

    def check_in_task(self, term: Any, deployment: Any, terms: "TermLookup") -> None: ...
    def width(self, params: dict[str, Any], deployment: Any) -> int | None: ...


class TermLookup(Protocol):
    def find(self, kind: str, name: str) -> TermSpec: ...

    def is_builtin(self, name: str) -> bool: ...

    def is_users(self, name: str) -> bool: ...


@dataclass
class Scope:
    """The context of validation. None stands for names that cannot be known, which are then not checked."""

    terms: TermLookup
    backend: str = "physx"
    physics_version: int = LATEST_PHYSICS
    robots: dict[str, Any] = field(default_factory=dict)
    """Each robot's block by its uid, or None if the block has a mistake."""
    kinds: dict[str, str] | None = None
    """Each entity's kind: articulation, dynamic, kinematic or static."""
    descriptions: dict[str, Description] = field(default_factory=dict)
    parts: list[str] | None = None
    cameras: list[str] | None = None
    targets: list[str] | None = None
    conditions: list[str] = field(default_factory=list)
    term_names: dict[str, list[str]] = field(default_factory=dict)
    """The names under each section of ``env``."""

    @property
    def has_several_robots(self) -> bool:
        return len(self.robots) > 1

    def robot_uid(self, name: str | Mapping[str, Any] | None = None) -> str:
        """That of the robot which a name or a term's parameters mean. It is empty if the file has no robot."""
        return uid if (uid := named_robot(name)) in self.robots else next(iter(self.robots), "")

    def robot_of(self, name: str | Mapping[str, Any] | None = None) -> Any:
        return self.robots.get(self.robot_uid(name))

    def which_robot(self, name: str) -> ValueError:
        examples = " or ".join(f"`{uid}/{name}`" for uid in self.robots)
        return ValueError(f"the task has several robots, so say which one is meant: {examples}.")


def named_robot(name: str | Mapping[str, Any] | None) -> str:
    """What stands before the slash in a name, or in the first of a term's parameters that names part of a robot."""
    if isinstance(name, Mapping):
        lists = name.get("joint_names") or name.get("finger_links") or [None]
        name = lists[0] or name.get("part_name")
    return str(name or "").partition("/")[0]


def _only_on(backend: str, title: str) -> AfterValidator:
    def check(value: Any, info: ValidationInfo) -> Any:
        if value is not None and info.context is not None and info.context.backend != backend:
            raise ValueError(f"only {title} has this setting. Remove it, or use `physics: {backend}`.")
        return value

    return AfterValidator(check)


PhysxOnly, NewtonOnly = _only_on("physx", "PhysX"), _only_on("newton", "Newton")


def declared(noun: str, names: Callable[[Scope], list[str] | None], hint: str = "") -> AfterValidator:
    """An annotation for a name that the task file must declare elsewhere."""

    def check(name: str, info: ValidationInfo) -> str:
        valid = None if info.context is None else names(info.context)
        if valid is not None and name not in valid:
            raise ValueError(f"there is no {noun} '{name}'. {suggest(name, valid)} {hint}".strip())
        return name

    return AfterValidator(check)


def term_name(noun: str) -> Any:
    """The type of a name under ``env.actions``, ``env.rewards`` and the like."""
    return Annotated[str, declared(noun, lambda scope: scope.term_names.get(f"{noun}s"))]
