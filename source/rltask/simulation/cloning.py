"""Copies the environments inside PhysX on a CPU too, which is several times quicker than parsing each environment from
USD.
"""

# The stubs of pxr say that every call returns None.
# pyright: reportAttributeAccessIssue=false, reportOptionalMemberAccess=false, reportGeneralTypeIssues=false
# pyright: reportAssignmentType=false

from collections.abc import Callable
from typing import Any

from pxr import Sdf, Usd, UsdPhysics

GROUP_MEMBERS = "/World/collisions/group{env_id}.collection:colliders:includes"


def serialize_for_copying(serialize: Callable[[Usd.Stage, Any, bool], Any], stage: Usd.Stage, recipes: Any) -> Any:
    """Objects with several shapes are parsed, since Isaac Lab would copy a whole environment for each shape."""
    names = [Sdf.Path(targets[0]).name for _, targets, *_ in recipes]
    if varied := [recipe for recipe, name in zip(recipes, names, strict=True) if names.count(name) > 1]:
        layer = Sdf.Layer.CreateAnonymous(".usda")
        layer.ImportFromString(serialize(stage, varied, True)[0])
        stage, recipes = Usd.Stage.Open(layer), [recipe for recipe in recipes if recipe not in varied]
    _name_colliders(stage, recipes)
    return serialize(stage, recipes, False)


def _name_colliders(stage: Usd.Stage, recipes: Any) -> None:
    """Isaac Lab copies natively only on a GPU, where PhysX keeps the environments apart by their ids.

    A CPU has no such ids, and a copy's collision group comes out empty, since a copy has no prims. The group does hold
    colliders that it names one by one.
    """
    members: dict[int, list[Sdf.Path]] = {}
    for source, targets, _, env_ids, _ in recipes:
        prims = Usd.PrimRange(stage.GetPrimAtPath(source), Usd.TraverseInstanceProxies())
        colliders = [prim.GetPath() for prim in prims if prim.HasAPI(UsdPhysics.CollisionAPI)]
        for target, env_id in zip(targets, env_ids, strict=True):
            if target != source:
                members.setdefault(env_id, []).extend(path.ReplacePrefix(source, target) for path in colliders)
    with Sdf.ChangeBlock():
        for env_id, paths in members.items():
            if group := stage.GetRootLayer().GetRelationshipAtPath(GROUP_MEMBERS.format(env_id=env_id)):
                group.targetPathList.explicitItems = [*group.targetPathList.GetAddedOrExplicitItems(), *paths]
