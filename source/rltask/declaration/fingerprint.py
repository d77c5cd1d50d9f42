"""What makes two task files the same task."""

import hashlib
import json
from pathlib import Path
from typing import Any

from rltask.assets.packing import pack
from rltask.declaration.paths import with_assets
from rltask.declaration.terms import CONDITION_GROUPS, TERM_SECTIONS

RUN_TIME_KEYS = ("num_envs", "seed", "device", "arena_space", "max_episodes", "shapes")


def fingerprint(resolved: dict[str, Any]) -> str:
    """A key that is null or empty is left out, so that one which a later release adds changes no fingerprint."""
    return digest(_without_empty(identity(resolved)))


def identity(resolved: dict[str, Any]) -> dict[str, Any]:
    """All of a resolved task but its run-time choices, with the content of each asset in place of its path."""
    return ordered(with_assets(resolved, lambda _, file: f"content {pack(Path(file)).digest}"))


def ordered(resolved: dict[str, Any]) -> dict[str, Any]:
    """With sorted keys, and with each order that matters written out."""
    data = without_run_time_keys(resolved)
    data.pop("description", None)
    data["env"] = _with_order(data["env"], TERM_SECTIONS)
    data["rl_task"] = data["rl_task"] and _with_order(data["rl_task"], CONDITION_GROUPS)
    if data["robot"]:
        data["robot"] = _with_default_part(data["robot"])
    else:
        data["robots"] = list(map(_with_default_part, data["robots"]))
    return _sorted(data)


def digest(data: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]


def without_run_time_keys(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in RUN_TIME_KEYS}


def _with_default_part(robot: dict[str, Any]) -> dict[str, Any]:
    tools = robot["solver_cfg"]
    return robot | {"default part": "arm" if "arm" in tools else next(iter(tools), "arm")}


def _with_order(block: dict[str, Any], sections: tuple[str, ...]) -> dict[str, Any]:
    return block | {f"order of {key}": list(block[key]) for key in sections if isinstance(block.get(key), dict)}


def _sorted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _sorted(item) for key, item in sorted(_with_order(value, ("conditions", "links")).items())}
    if isinstance(value, list):
        return [_sorted(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _without_empty(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_empty(item) for key, item in value.items() if item not in (None, [], {})}
    return [_without_empty(item) for item in value] if isinstance(value, list) else value


def first_difference(old: Any, new: Any, path: str = "") -> str | None:
    """Where two identities first differ, with both values."""
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = [(f"{path}.{key}", old.get(key, "absent"), new.get(key, "absent")) for key in old | new]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and dict in map(type, old):
        pairs = [(f"{path}[{index}]", *pair) for index, pair in enumerate(zip(old, new, strict=True))]
    else:
        return None if old == new else f"{path.removeprefix('.')}: {json.dumps(old)} became {json.dumps(new)}"
    return next(filter(None, (first_difference(a, b, key) for key, a, b in pairs)), None)
