"""Turns the values of configurations into what JSON can hold."""

import math
from typing import Any

from isaaclab.managers import SceneEntityCfg
from pydantic import BaseModel


def plain(value: Any) -> Any:
    """A number that is not finite, such as the limit of an endless joint, becomes None."""
    if isinstance(value, SceneEntityCfg):
        value = {"uid": value.name, "joint_names": value.joint_names, "link_names": value.body_names}
    elif isinstance(value, BaseModel):
        value = dict(value)
    elif hasattr(value, "tolist"):
        value = value.tolist()
    elif hasattr(value, "to_dict"):
        value = value.to_dict()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int | str | None) else name_of(value)


def name_of(term: Any) -> str:
    """Of a function, a class, or an instance's class."""
    named = term if hasattr(term, "__qualname__") else type(term)
    return f"{named.__module__}.{named.__qualname__}"
