"""Term configurations that add to Isaac Lab's."""

from collections.abc import Callable, Iterator
from dataclasses import field
from typing import Any

from isaaclab.managers import ActionTermCfg, EventTermCfg, ManagerTermBase, ManagerTermBaseCfg
from isaaclab.utils import configclass

from rltask.mdp.functor import Functor

# Functor cannot inherit from it, since terms are read without importing torch.
ManagerTermBase.register(Functor)


@configclass
class ConditionCfg(ManagerTermBaseCfg):
    """``func(env, **params)`` returns a ``ConditionResult``."""


@configclass
class RLTaskCfg:
    """The measured conditions of a task."""

    success: dict[str, ConditionCfg] = field(default_factory=dict)
    failure: dict[str, ConditionCfg] = field(default_factory=dict)
    truncation: dict[str, ConditionCfg] = field(default_factory=dict)
    signals: dict[str, ConditionCfg] = field(default_factory=dict)
    end_on_success: bool = True

    def named_conditions(self) -> dict[str, ConditionCfg]:
        groups = {group: terms for group, terms in vars(self).items() if isinstance(terms, dict)}
        return {f"{group}.{name}": term for group, terms in groups.items() for name, term in terms.items()}


@configclass
class StepEventCfg(EventTermCfg):
    """In ``interval`` mode, runs on every ``interval_step``-th control step of each environment's episode."""

    interval_step: int = 10


@configclass
class HeldActionCfg(ActionTermCfg):
    """Runs an :class:`rltask.Action`."""

    class_type: Any = "rltask.env.managers.actions:HeldAction"
    func: Callable | None = None
    params: dict[str, Any] = field(default_factory=dict)


@configclass
class NamedTermsCfg:
    """Holds action or command terms as attributes, since Isaac Lab does not take a dict here."""


def is_builtin(func: Any) -> bool:
    """A built-in term touches the simulator only through ``env.state``."""
    return str(getattr(func, "__module__", func)).startswith("rltask.")


def has_custom_terms(cfg: Any) -> bool:
    """Whether a manager's configuration, or a list of them, holds a term that is not built in."""
    return not all(map(is_builtin, term_functions(cfg)))


def term_functions(value: Any) -> Iterator[Any]:
    """The function or class of every term in a manager's configuration, nested ones too."""
    if isinstance(value, ManagerTermBaseCfg | HeldActionCfg):
        yield value.func
        yield from term_functions(value.params)
    elif hasattr(value, "class_type"):
        yield value.class_type
    elif isinstance(value, dict) or hasattr(value, "__dataclass_fields__"):
        yield from term_functions(list((value if isinstance(value, dict) else vars(value)).values()))
    elif isinstance(value, list):
        for item in value:
            yield from term_functions(item)
