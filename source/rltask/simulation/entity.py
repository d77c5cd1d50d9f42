"""The entity that a term receives."""

from isaaclab.managers import SceneEntityCfg
from isaaclab.utils import configclass


@configclass
class EntityCfg(SceneEntityCfg):
    """``frame`` names the one link, or ``tcp/PART``, that is meant. A fixed link's body is the one it is part of."""

    frame: str | None = None
    offset: list[float] | None = None
    """From that frame: xyz, then roll, pitch and yaw in radians."""


def entity_key(entity: SceneEntityCfg | str) -> tuple[str, str | None, tuple[float, ...]]:
    """The uid, the frame if it is not the entity's own, and any offset."""
    if isinstance(entity, str):
        return entity, None, ()
    bodies = [entity.body_names] if isinstance(entity.body_names, str) else entity.body_names or [None]
    return entity.name, getattr(entity, "frame", None) or bodies[0], tuple(getattr(entity, "offset", None) or ())
