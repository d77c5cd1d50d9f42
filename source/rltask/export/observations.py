"""What each column of the policy's input holds."""

from collections.abc import Iterator
from typing import Any

from rltask.declaration.references import JointsRef
from rltask.declaration.terms import ObservationTerm, Term
from rltask.env.task import DeclaredTask, Task
from rltask.env.term_cfgs import DEFAULT_ENTRIES
from rltask.export.plain import name_of
from rltask.simulation.protocol import Env

OF_ALL_JOINTS = {function.__name__ for function in DEFAULT_ENTRIES.values()}
"""The terms that read the whole robot when they name no entity."""


def observation_layout(task: Task, env: Env, sizes: list[tuple[str, int]]) -> list[dict[str, Any]]:
    """``sizes`` are those of the groups that the actor reads, in its order."""
    layout, start = [], 0
    for group, group_size in sizes:
        for name, size, details in _entries(task, env, group) or [(group, group_size, {})]:
            layout.append({"name": name, "group": group, "start": start, "size": size, **details})
            start += size
    return layout


def _entries(task: Task, env: Env, group: str) -> list[tuple[str, int, dict[str, Any]]]:
    """Empty where a group's entries do not follow each other: in a direct task, or with interleaved history."""
    if (manager := getattr(env, "observation_manager", None)) is None:
        return []
    group_cfg = (manager.cfg if isinstance(manager.cfg, dict) else vars(manager.cfg))[group]
    if group_cfg.history_length and group_cfg.history_order == "time":
        return []
    entries = []
    for name, (size,) in zip(manager.active_terms[group], manager.group_obs_term_dim[group], strict=True):
        cfg = getattr(group_cfg, name)
        source = _declared_source(task, name) if isinstance(task, DeclaredTask) else _python_source(cfg)
        details = source | {"clip": cfg.clip, "scale": cfg.scale, "history_length": max(cfg.history_length, 1)}
        entries.append((name, size, details))
    return entries


def _declared_source(task: DeclaredTask, name: str) -> dict[str, Any]:
    chain = list(_chain(task, name))
    steps = [
        {"func": term.func, "params": term.params, "description": task.terms.find(kind, term.func).summary}
        for kind, term in chain
    ]
    return {"joints": _joints(task, chain[0][1]), "terms": steps}


def _chain(task: DeclaredTask, name: str) -> Iterator[tuple[str, Term]]:
    """The terms that make an entry, with their kinds, in the order in which they apply."""
    env = task.deployment.env
    if name in env.default_observations:
        yield "observation", ObservationTerm(func=DEFAULT_ENTRIES[name].__name__)
    own = env.entries[name]
    yield from ((str(term.kind_of(dict(term))), term) for term in own if term.func)
    yield from (("filter", modifier) for term in own for modifier in term.modifiers)


def _joints(task: DeclaredTask, term: Term) -> list[str] | None:
    deployment = task.deployment
    for entity in term.params.values():
        if isinstance(entity, JointsRef):
            return entity.joint_names or deployment.jointed[entity.uid].description.joint_names
    return deployment.robot_joint_names if term.func in OF_ALL_JOINTS else None


def _python_source(cfg: Any) -> dict[str, Any]:
    return {"terms": [{"func": name_of(step.func), "params": step.params} for step in (cfg, *(cfg.modifiers or ()))]}
