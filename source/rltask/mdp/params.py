"""The types of a term's parameters.

A file is checked against the declaration's models, while the running term receives Isaac Lab's objects. So most
names here mean one thing to a type checker and another to the validator. ``torch`` loads on first use, which keeps
``rltask check`` quick.
"""

import importlib
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from rltask.declaration import references, terms
from rltask.declaration.fields import Count, either
from rltask.declaration.scope import term_name


class _Deferred:
    """A module that is imported on first use. It stays out of ``sys.modules``, where a scan would load it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> object:
        setattr(self, attribute, value := getattr(importlib.import_module(self._name), attribute))
        return value


if TYPE_CHECKING:
    import torch
    from isaaclab.managers import ManagerTermBaseCfg, SceneEntityCfg
    from isaaclab.utils import math as lab_math

    from rltask.simulation import symmetry as symmetries
    from rltask.simulation.protocol import Env

    Entity = Frame = Movable = Dynamic = Joints = Bodies = Sensed = SceneEntityCfg
    ActionName = str
    Symmetry = str | int
    Child = ManagerTermBaseCfg
    Children = dict[str, ManagerTermBaseCfg]
else:
    Env, ActionName = object, term_name("action")
    Entity, Frame, Movable, Dynamic = (
        references.EntityRef,
        references.FrameRef,
        references.MovableRef,
        references.DynamicRef,
    )
    Joints, Bodies, Sensed = references.JointsRef, references.BodiesRef, references.SensedRef
    Symmetry = either(Annotated[Count, Field(le=360)], Literal["cube", "box", "cylinder", "cone"], str)
    Child, Children = terms.ConditionTerm, terms.ChildConditions

    torch, lab_math = _Deferred("torch"), _Deferred("isaaclab.utils.math")
    symmetries = _Deferred("rltask.simulation.symmetry")

Target = references.Target
Part = references.Part
RobotJoints = references.RobotJoints
RobotLinks = references.RobotLinks
ConditionName = references.ConditionName

__all__ = [
    "ActionName",
    "Bodies",
    "Child",
    "Children",
    "ConditionName",
    "Dynamic",
    "Entity",
    "Env",
    "Frame",
    "Joints",
    "Movable",
    "Part",
    "RobotJoints",
    "RobotLinks",
    "Sensed",
    "Symmetry",
    "Target",
    "lab_math",
    "symmetries",
    "torch",
]
