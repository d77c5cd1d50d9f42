"""Copies the rows inside PhysX on a CPU too, which is several times quicker than parsing each row from USD."""

# The stubs of pxr say that every call returns None.
# pyright: reportAttributeAccessIssue=false, reportOptionalMemberAccess=false, reportGeneralTypeIssues=false

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

from isaaclab_ov.physics import ovphysx_manager
from pxr import Sdf, Usd, UsdPhysics

GROUP_MEMBERS = "/World/collisions/group{row}.collection:colliders:includes"


@contextlib.contextmanager
def native_clones() -> Iterator[None]:
    """The block in which ovphysx loads the stage.

    Isaac Lab copies natively only on a GPU, where PhysX keeps the rows apart by their ids. A CPU has no such ids, and
    a row's collision group comes out empty, since a copy has no prims. It does hold colliders that it names one by one.
    """
    stock = ovphysx_manager._serialize_stage

    def serialize(stage: Usd.Stage, recipes: Any, parses_every_row: bool, plan: Any) -> Any:
        if parses_every_row and not ovphysx_manager.OvPhysxManager._requires_full_stage:
            _name_colliders(stage, recipes)
            return stock(stage, recipes, False)
        return stock(stage, recipes, parses_every_row, plan)

    with mock.patch.object(ovphysx_manager, "_serialize_stage", serialize):
        yield


def _name_colliders(stage: Usd.Stage, recipes: Any) -> None:
    members: dict[int, list[Sdf.Path]] = {}
    for source, targets, _, rows, _ in recipes:
        prims = Usd.PrimRange(stage.GetPrimAtPath(source), Usd.TraverseInstanceProxies())
        colliders = [prim.GetPath() for prim in prims if prim.HasAPI(UsdPhysics.CollisionAPI)]
        for target, row in zip(targets, rows, strict=True):
            if target != source:
                members.setdefault(row, []).extend(path.ReplacePrefix(source, target) for path in colliders)
    with Sdf.ChangeBlock():
        for row, paths in members.items():
            if group := stage.GetRootLayer().GetRelationshipAtPath(GROUP_MEMBERS.format(row=row)):
                group.targetPathList.explicitItems = [*group.targetPathList.GetAddedOrExplicitItems(), *paths]
