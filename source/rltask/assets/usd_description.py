"""Reads the joints and links of a USD file, in a child process, since ``pxr`` may not be imported before Kit starts."""

# The stubs of pxr say that every call returns None.
# pyright: reportAttributeAccessIssue=false, reportOptionalSubscript=false

import dataclasses
import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

from rltask.assets.description import Description, Joint, Link, Mimic
from rltask.assets.transforms import transform
from rltask.errors import UserError


def describe_usd(path: Path) -> Description:
    reader = subprocess.run([sys.executable, "-P", "-m", __name__, str(path)], capture_output=True, text=True)
    if reader.returncode:
        raise UserError(f"{path}: {reader.stderr.strip().rpartition(chr(10))[2]}")
    fields = json.loads(reader.stdout.splitlines()[-1])
    joints = [Joint(**{**joint, "mimic": joint["mimic"] and Mimic(**joint["mimic"])}) for joint in fields["joints"]]
    return Description(joints, {name: Link(**link) for name, link in fields["links"].items()}, fields["body_paths"])


def _read(path: str) -> Description:
    import numpy as np
    from pxr import Tf, Usd, UsdGeom, UsdPhysics

    try:
        stage = Usd.Stage.Open(path)
    except Tf.ErrorException:
        sys.exit("this is not a readable USD file.")
    if not stage.GetDefaultPrim():
        sys.exit("the stage has no default prim. Set it to the robot's top prim.")
    if stage.HasAuthoredMetadata("metersPerUnit") and UsdGeom.GetStageMetersPerUnit(stage) != 1:
        sys.exit("the stage is not in metres. Export it with metersPerUnit = 1.")
    prims = list(Usd.PrimRange(stage.GetDefaultPrim(), Usd.TraverseInstanceProxies()))
    if sum(prim.HasAPI(UsdPhysics.ArticulationRootAPI) for prim in prims) != 1:
        sys.exit("the default prim must hold exactly one articulation (ArticulationRootAPI).")

    def body_of(prim: Any) -> Any:
        while prim and not prim.HasAPI(UsdPhysics.RigidBodyAPI):
            prim = prim.GetParent()
        return prim

    def joined(relationship: Any) -> str:
        bodies = [body_of(stage.GetPrimAtPath(target)) for target in relationship.GetTargets()]
        return bodies[0].GetName() if bodies and bodies[0] else ""

    links, paths = {}, {}
    for prim in prims:
        if prim.HasAPI(UsdPhysics.RigidBodyAPI):
            links[prim.GetName()] = Link(prim.GetName(), transform().tolist())
            paths[prim.GetName()] = str(prim.GetPath().MakeRelativePath(stage.GetDefaultPrim().GetPath()))
        elif prim.IsA(UsdGeom.Xform) and not prim.GetChildren() and (body := body_of(prim)):
            offset = UsdGeom.XformCache().ComputeRelativeTransform(prim, body)[0]
            links.setdefault(prim.GetName(), Link(body.GetName(), np.array(offset).T.tolist()))

    below: dict[str, list[tuple[Any, str]]] = {}
    for prim in prims:
        if (joint := UsdPhysics.Joint(prim)) and (parent := joined(joint.GetBody0Rel())):
            below.setdefault(parent, []).append((prim, joined(joint.GetBody1Rel())))

    def joints_below(body: str, carrier: str) -> list[Joint]:
        """``carrier`` is the nearest body above that has a moving joint of its own."""
        joints = []
        for prim, child in below.pop(body, []):
            kind = {"PhysicsRevoluteJoint": "revolute", "PhysicsPrismaticJoint": "prismatic"}.get(prim.GetTypeName())
            if kind:
                joints.append(_joint(prim, kind, carrier, child))
            elif not prim.IsA(UsdPhysics.FixedJoint):
                sys.exit(f"joint '{prim.GetName()}' is not revolute, prismatic or fixed.")
            joints += joints_below(child, child if kind else carrier)
        return joints

    children = {child for joints in below.values() for _, child in joints}
    joints = [joint for root in below.keys() - children for joint in joints_below(root, root)]
    if not joints:
        sys.exit("the articulation has no revolute or prismatic joint.")
    return Description(joints, links, paths)


def _joint(prim: Any, kind: str, parent: str, child: str) -> Joint:
    unit, axis = (math.pi / 180, "angular") if kind == "revolute" else (1.0, "linear")

    def value(name: str, default: float) -> float:
        attribute = prim.GetAttribute(name)
        return attribute.Get() if attribute and attribute.HasAuthoredValue() else default

    mimic = None
    for relationship in prim.GetAuthoredRelationships():
        name, targets = relationship.GetName(), relationship.GetTargets()
        if targets and name == "newton:mimicJoint":
            mimic = Mimic(targets[0].name, value("newton:mimicCoef1", 1), unit * value("newton:mimicCoef0", 0))
        elif targets and name.startswith("physxMimicJoint:"):
            prefix = name.removesuffix("referenceJoint")
            mimic = Mimic(targets[0].name, -value(prefix + "gearing", 1), -unit * value(prefix + "offset", 0))
    return Joint(
        prim.GetName(),
        kind,
        parent,
        child,
        unit * value("physics:lowerLimit", -math.inf),
        unit * value("physics:upperLimit", math.inf),
        unit * value("physxJoint:maxJointVelocity", value("newton:velocityLimit", math.inf)) or math.inf,
        value(f"drive:{axis}:physics:maxForce", value("urdf:limit:effort", math.inf)) or math.inf,
        mimic,
    )


if __name__ == "__main__":
    print(json.dumps(dataclasses.asdict(_read(sys.argv[1]))))
