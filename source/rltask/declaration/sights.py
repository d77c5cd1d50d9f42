"""Observation terms that conditions and demonstration steps ask for, as a file would write them."""

from typing import Any, NamedTuple

from rltask.declaration.references import EntityRef, FrameRef


class Sight(NamedTuple):
    name: str
    term: dict[str, Any]


def sight(noun: str, func: str, **params: Any) -> Sight:
    """Its name is made of the robot and the entity that it reads, and the noun."""
    plain = {
        key: value.model_dump(exclude_none=True) if isinstance(value, EntityRef) else value
        for key, value in params.items()
        if value is not None
    }
    entities = [_label(value) for value in params.values() if isinstance(value, EntityRef)]
    part = str(params.get("part_name") or "hand").removesuffix("/arm").removesuffix("/hand")
    return Sight(
        "_".join([*[_word(part)] * (part != "hand"), *entities[:1], noun])[:90], {"func": func, "params": plain}
    )


def vector(source: EntityRef, goal: EntityRef | str) -> Sight:
    """``goal`` may be a target's key."""
    source = frame_of(source)
    if isinstance(goal, str):
        return sight(f"to_{goal}", "vector_to_target", source_entity_cfg=source, target_pose_key=str(goal))
    goal = frame_of(goal)
    return sight(f"to_{_label(goal)}", "vector_between_objects", source_entity_cfg=source, target_entity_cfg=goal)


def frame_of(entity: EntityRef) -> FrameRef:
    """The entity itself, or else its base or its first link."""
    if isinstance(entity, FrameRef):
        return entity
    return FrameRef(uid=entity.uid, link_names=entity.link_names and entity.link_names[:1])


def _label(entity: EntityRef) -> str:
    return _word((entity.link_names or [entity.uid.replace("/arm/", "/")])[0])


def _word(name: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in name).strip("_")
