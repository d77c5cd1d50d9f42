"""Reads the joints, links and shapes of a USD file, in a child process."""

# The stubs of pxr say that every call returns None.
# pyright: reportAttributeAccessIssue=false, reportOptionalSubscript=false, reportGeneralTypeIssues=false
# pyright: reportArgumentType=false, reportOptionalIterable=false

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from rltask.assets.child import in_child
from rltask.assets.description import AuthoredDrive, Description, Inertial, Joint, Link, Mimic
from rltask.assets.meshes import box_points, refuse_lfs_pointer, surface_points
from rltask.assets.transforms import from_quaternion, moved, transform
from rltask.errors import UserError

KINDS = {"PhysicsRevoluteJoint": "revolute", "PhysicsPrismaticJoint": "prismatic"}
DEFAULT_DENSITY = 1000.0


def describe_usd(path: Path) -> Description:
    refuse_lfs_pointer(path)
    try:
        return in_child(_read, path)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _read(path: Path) -> Description:
    from pxr import Usd, UsdGeom, UsdPhysics

    stage = _open(path)
    prims = list(Usd.PrimRange(stage.GetDefaultPrim(), Usd.TraverseInstanceProxies()))
    if sum(prim.HasAPI(UsdPhysics.ArticulationRootAPI) for prim in prims) != 1:
        raise UserError("the default prim must hold exactly one articulation (ArticulationRootAPI).")
    links, bodies, clouds = {}, {}, {}
    for prim in prims:
        body = _body_of(prim)
        if prim.HasAPI(UsdPhysics.RigidBodyAPI):
            links[prim.GetName()], bodies[prim.GetName()] = Link(prim.GetName(), transform().tolist()), prim
        elif prim.IsA(UsdGeom.Xform) and not prim.GetChildren() and body:
            offset = UsdGeom.XformCache().ComputeRelativeTransform(prim, body)[0]
            links.setdefault(prim.GetName(), Link(body.GetName(), np.array(offset).T.tolist()))
        if body and prim.HasAPI(UsdPhysics.CollisionAPI):
            shapes = [shape for shape in Usd.PrimRange(prim, Usd.TraverseInstanceProxies()) if shape.IsA(UsdGeom.Gprim)]
            clouds.setdefault(body.GetName(), []).extend(_points(shape, body) for shape in shapes)
    surfaces = {name: np.concatenate([np.zeros((0, 3)), *clouds.get(name, ())]) for name in bodies}
    joints, welded = _tree(prims)
    if not joints:
        raise UserError("the articulation has no revolute or prismatic joint.")
    top = stage.GetDefaultPrim().GetPath()
    paths = {name: str(prim.GetPath().MakeRelativePath(top)) for name, prim in bodies.items()}
    inertials = {name: _inertial(prim, surfaces[name]) for name, prim in bodies.items()}
    of_links = dict.fromkeys(links, np.zeros((0, 3))) | surfaces
    return Description(joints, links, paths, inertials, surfaces.__getitem__, of_links.__getitem__, welded)


def _open(path: Path) -> Any:
    from pxr import Tf, Usd, UsdGeom

    try:
        stage = Usd.Stage.Open(str(path))
    except Tf.ErrorException:
        raise UserError("this is not a readable USD file.") from None
    _require_layers(stage)
    if not stage.GetDefaultPrim():
        raise UserError("the stage has no default prim. Set it to the robot's top prim.")
    if stage.HasAuthoredMetadata("metersPerUnit") and UsdGeom.GetStageMetersPerUnit(stage) != 1:
        raise UserError("the stage is not in metres. Export it with metersPerUnit = 1.")
    return stage


def _require_layers(stage: Any) -> None:
    """USD opens a stage without the layers that it cannot read. Only a visual shape or a material may lack one."""
    for error in stage.GetCompositionErrors():
        missing, place = re.search("@(.*?)@", str(error)), str(error.rootSite.path)
        if missing and not re.search("/(visuals?|looks|materials?)(/|$)", place, re.IGNORECASE):
            raise UserError(
                f"the layer '{missing[1]}' is missing or unreadable. Copy the model's whole folder, "
                "and run `git lfs pull` if it comes from a repository."
            )


def _body_of(prim: Any) -> Any:
    from pxr import UsdPhysics

    while prim and not prim.HasAPI(UsdPhysics.RigidBodyAPI):
        prim = prim.GetParent()
    return prim


def _value(prim: Any, name: str, default: Any) -> Any:
    attribute = prim.GetAttribute(name)
    return attribute.Get() if attribute and attribute.HasAuthoredValue() else default


def _frame(prim: Any, position: str, rotation: str) -> np.ndarray:
    quaternion = _value(prim, rotation, None)
    xyzw = [*quaternion.GetImaginary(), quaternion.GetReal()] if quaternion and quaternion.GetLength() else [0, 0, 0, 1]
    return from_quaternion(np.nan_to_num(_value(prim, position, (0, 0, 0)), posinf=0, neginf=0), xyzw)


def _in_body(prim: Any, body: Any) -> np.ndarray:
    """A prim's 4x4 matrix in its body's frame, which has no scale."""
    from pxr import UsdGeom

    to_world = UsdGeom.XformCache().GetLocalToWorldTransform
    return np.array(to_world(prim) * to_world(body).RemoveScaleShear().GetInverse()).T


def _points(shape: Any, body: Any) -> np.ndarray:
    from pxr import Usd, UsdGeom

    if shape.IsA(UsdGeom.Mesh):
        counts, corners = (np.array(_value(shape, key, ()), int) for key in ("faceVertexCounts", "faceVertexIndices"))
        firsts = (counts.cumsum() - counts)[counts >= 3]
        triangles = np.array(_value(shape, "points", ())).reshape(-1, 3)[corners[firsts[:, None] + np.arange(3)]]
        points = surface_points(triangles) if len(triangles) else np.zeros((0, 3))
    else:
        low, high = np.array(
            UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(shape), Usd.TimeCode.Default())
        )
        points = box_points(high - low)
    return moved(_in_body(shape, body), points)


def _inertial(body: Any, surface: np.ndarray) -> Inertial:
    """What the file leaves to PhysX is estimated from the colliders' bounding box. Only default gains use this."""
    low, high = (surface.min(0), surface.max(0)) if len(surface) else (np.full(3, -0.05), np.full(3, 0.05))
    size = high - low
    mass = _value(body, "physics:mass", 0) or (_value(body, "physics:density", 0) or DEFAULT_DENSITY) * size.prod()
    moments = np.array(_value(body, "physics:diagonalInertia", (0, 0, 0)))
    moments = moments if moments.any() else mass * (size @ size - size * size) / 12
    frame = _frame(body, "physics:centerOfMass", "physics:principalAxes")
    centre = frame[:3, 3] if body.GetAttribute("physics:centerOfMass").HasAuthoredValue() else (low + high) / 2
    return Inertial(float(mass), centre, frame[:3, :3] @ np.diag(moments) @ frame[:3, :3].T)


def _tree(prims: list[Any]) -> tuple[list[Joint], dict[str, Link]]:
    """The moving joints from base to tip, and the bodies that fixed joints hold."""
    from pxr import UsdPhysics

    below: dict[str, list[tuple[Any, str]]] = {}
    for prim in prims:
        if prim.IsA(UsdPhysics.Joint) and (parent := _side(prim, 0)[0]):
            below.setdefault(parent, []).append((prim, _side(prim, 1)[0]))
    joints, welded = [], {}

    def descend(body: str, carrier: Link) -> None:
        for prim, child in below.pop(body, []):
            in_child_body = _side(prim, 1)[1]
            pose = np.array(carrier.offset) @ _side(prim, 0)[1] @ np.linalg.inv(in_child_body)
            if prim.GetTypeName() in KINDS:
                joints.append(_joint(prim, carrier.body, child, pose, in_child_body))
            elif not prim.IsA(UsdPhysics.FixedJoint):
                raise UserError(f"joint '{prim.GetName()}' is not revolute, prismatic or fixed.")
            elif child:
                welded[child] = Link(carrier.body, pose.tolist())
            descend(child, welded.get(child) or Link(child, transform().tolist()))

    for root in sorted(below.keys() - {child for pairs in below.values() for _, child in pairs}):
        descend(root, Link(root, transform().tolist()))
    return joints, welded


def _side(joint: Any, index: int) -> tuple[str, np.ndarray]:
    """The body on one side of a joint, if there is one, and the joint's frame in it."""
    targets = [
        joint.GetStage().GetPrimAtPath(path) for path in joint.GetRelationship(f"physics:body{index}").GetTargets()
    ]
    frame = _frame(joint, f"physics:localPos{index}", f"physics:localRot{index}")
    if not (targets and (body := _body_of(targets[0]))):
        return "", frame
    offset = _in_body(targets[0], body)
    frame[:3, :3], frame[:3, 3] = (
        offset[:3, :3] / np.linalg.norm(offset[:3, :3], axis=0) @ frame[:3, :3],
        moved(offset, frame[:3, 3]),
    )
    return body.GetName(), frame


def _unit(joint: Any) -> float:
    """USD states a revolute joint's numbers in degrees."""
    return math.pi / 180 if KINDS.get(joint.GetTypeName()) == "revolute" else 1.0


def _joint(prim: Any, parent: str, child: str, pose: np.ndarray, frame: np.ndarray) -> Joint:
    kind, unit = KINDS[prim.GetTypeName()], _unit(prim)
    axis = "angular" if kind == "revolute" else "linear"

    def first(*names: str, default: Any = 0.0) -> Any:
        return next((value for name in names if (value := _value(prim, name, None)) is not None), default)

    gains = [first(f"drive:{axis}:physics:{gain}") / unit for gain in ("stiffness", "damping")]
    of_axis = f"physxJointAxis:{axis}:"
    return Joint(
        *(prim.GetName(), kind, parent, child),
        lower=unit * first("physics:lowerLimit", default=-math.inf),
        upper=unit * first("physics:upperLimit", default=math.inf),
        max_velocity=unit * first("physxJoint:maxJointVelocity", "newton:velocityLimit") or math.inf,
        max_effort=first(f"drive:{axis}:physics:maxForce", "urdf:limit:effort") or math.inf,
        mimic=_mimic(prim),
        pose=pose,
        axis=frame[:3, "XYZ".index(first("physics:axis", default="X"))],
        anchor=frame[:3, 3],
        damping=first(of_axis + "viscousFrictionCoefficient", "newton:damping") / unit,
        friction=first(of_axis + "dynamicFrictionEffort", "newton:friction"),
        armature=first(of_axis + "armature", "physxJoint:armature", "newton:armature"),
        drive=AuthoredDrive(first(f"drive:{axis}:physics:type", default="force"), *gains) if any(gains) else None,
    )


def _mimic(prim: Any) -> Mimic | None:
    for relationship in prim.GetAuthoredRelationships():
        name, targets, unit = relationship.GetName(), relationship.GetTargets(), _unit(prim)
        if targets and name == "newton:mimicJoint":
            return Mimic(
                targets[0].name, _value(prim, "newton:mimicCoef1", 1), unit * _value(prim, "newton:mimicCoef0", 0)
            )
        if targets and name.startswith("physxMimicJoint:"):
            prefix, units = name.removesuffix("referenceJoint"), unit / _unit(prim.GetStage().GetPrimAtPath(targets[0]))
            return Mimic(
                targets[0].name,
                -units * _value(prim, prefix + "gearing", 1),
                -unit * _value(prim, prefix + "offset", 0),
            )
    return None
