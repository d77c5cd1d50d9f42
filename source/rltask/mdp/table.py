"""Finds a term by its kind and name."""

import inspect
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from rltask.errors import UserError, suggest
from rltask.mdp import (
    actions,
    combinators,
    conditions,
    curriculum,
    delays,
    events,
    images,
    looks,
    modifiers,
    observations,
    rewards,
    tcp_actions,
)
from rltask.mdp.functor import Action
from rltask.mdp.isaaclab_facts import PREFIX
from rltask.mdp.isaaclab_terms import find_isaaclab_term, isaaclab_names
from rltask.mdp.signatures import LEADING, TermSpec
from rltask.mdp.user_modules import ModuleSource, import_modules, user_modules

HOW_TO_ADD = "Supply your own terms with --terms FILE_OR_MODULE, RLTASK_TERMS or rltask.register_manager_modules."


def _public(module: ModuleType) -> dict[str, Any]:
    """The functions and classes that a module lists in ``__all__``, or else defines."""
    members = {
        name: value for name, value in vars(module).items() if inspect.isfunction(value) or inspect.isclass(value)
    }
    if hasattr(module, "__all__"):
        return {name: value for name, value in members.items() if name in module.__all__}
    own = module.__name__ + "."
    return {
        name: value
        for name, value in members.items()
        # A module that is built in memory, or a package, holds terms that were defined elsewhere.
        if not name.startswith("_") and (f"{value.__module__}.".startswith(own) or not hasattr(module, "__file__"))
    }


def _builtins(kind: str, *modules: ModuleType) -> dict[str, TermSpec]:
    members = {name.rstrip("_"): value for module in modules for name, value in _public(module).items()}
    return {name: TermSpec(name, kind, value, is_builtin=True) for name, value in members.items()}


BUILTINS = {
    "action": _builtins("action", actions, tcp_actions),
    "observation": _builtins("observation", observations, images),
    "modifier": _builtins("modifier", modifiers),
    "filter": {},
    "reward": _builtins("reward", rewards),
    "condition": _builtins("condition", conditions, combinators),
    "event": _builtins("event", events, looks, delays),
    "command": {},
    "curriculum": _builtins("curriculum", curriculum),
}


def _is_term_class(target: type) -> bool:
    """By name, since importing Isaac Lab's base class takes seconds."""
    return any(base.__name__ in ("Functor", "ManagerTermBase") for base in target.__mro__)


def _fits(kind: str, target: Any) -> bool:
    """Whether a user's function or class takes the leading arguments of this kind."""
    is_class = inspect.isclass(target)
    if kind in ("command", "filter") or (kind == "action") != (is_class and issubclass(target, Action)):
        return False
    if is_class and not (_is_term_class(target) and any("__call__" in vars(base) for base in target.__mro__[:-1])):
        return False
    names = list(inspect.signature(target.__call__ if is_class else target).parameters)[is_class:]
    takes_env_ids = [name.lstrip("_") for name in names[1:2]] == ["env_ids"]
    return len(names) >= len(LEADING[kind]) and ("env_ids" in LEADING[kind] or not takes_env_ids)


class TermTable:
    """The built-in terms, Isaac Lab's, and those of the user's modules, which come first."""

    def __init__(self, modules: Iterable[ModuleSource] = ()) -> None:
        self._own: dict[str, Any] = {}
        for module in (*user_modules(), *import_modules(modules)):
            self._own |= _public(module)
        self._own_specs: dict[tuple[str, str], TermSpec] = {}

    def is_builtin(self, name: str) -> bool:
        return name not in self._own and any(name in terms for terms in BUILTINS.values())

    def is_users(self, name: str) -> bool:
        return name in self._own

    def users_module(self, name: str) -> ModuleType | None:
        return sys.modules.get(self._own[name].__module__)

    def names(self, kind: str) -> list[str]:
        """All but Isaac Lab's, which take seconds to import."""
        return list({**BUILTINS[kind], **{name: None for name, value in self._own.items() if _fits(kind, value)}})

    def specs(self, kind: str, with_isaaclab: bool = True) -> list[TermSpec]:
        return [self.find(kind, name) for name in (*self.names(kind), *(isaaclab_names(kind) if with_isaaclab else ()))]

    def find(self, kind: str, name: str) -> TermSpec:
        if name in self._own and _fits(kind, self._own[name]):
            return self._own_specs.setdefault((kind, name), TermSpec(name, kind, self._own[name]))
        spec = find_isaaclab_term(kind, name) if name.startswith(PREFIX) else BUILTINS[kind].get(name)
        if spec is not None:
            return spec
        if name in self._own:
            form = "subclass rltask.Action" if kind == "action" else f"take ({', '.join(LEADING[kind])}, ...)"
            if kind != "action" and inspect.isclass(own := self._own[name]) and not _is_term_class(own):
                form = "be a function, or subclass rltask.Functor"
            raise UserError(f"'{name}' cannot be used here: a term of kind {kind} must {form}.")
        if name.startswith(PREFIX) or kind in ("command", "filter"):
            raise UserError(f"Isaac Lab has no {kind} '{name}'. {suggest(name, isaaclab_names(kind))}")
        other = next((f" It is a term of kind {other}." for other, terms in BUILTINS.items() if name in terms), "")
        raise UserError(f"there is no {kind} '{name}'.{other} {suggest(name, self.names(kind))} {HOW_TO_ADD}")
