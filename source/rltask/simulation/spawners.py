"""Spawn functions. This module imports ``pxr``, so configurations name it by string only."""

# The stubs of pxr say that every call returns None.
# pyright: reportAttributeAccessIssue=false, reportOptionalSubscript=false
# pyright: reportArgumentType=false, reportGeneralTypeIssues=false

import math
from typing import Any

import isaaclab.sim as sim_utils
from isaaclab.sim.spawners.from_files.from_files import spawn_from_usd_file
from isaaclab.sim.spawners.shapes.shapes import spawn_geom_from_prim_type
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics
from scipy.spatial.transform import Rotation

from rltask.assets.meshes import is_nearly_convex, read_mesh
from rltask.assets.model import Model
from rltask.declaration.shapes import ShapePart
from rltask.simulation.spawner_cfgs import CompoundCfg, GroundCfg, MeshFileCfg, ModelCfg

ENDLESS_DEGREES = 1e9

Vector = tuple[float, float, float] | None
Quaternion = tuple[float, float, float, float] | None


@sim_utils.clone
def spawn_model(
    prim_path: str, cfg: ModelCfg, translation: Vector = None, orientation: Quaternion = None, **_: Any
) -> Usd.Prim:
    """Spawn a robot or an articulated object, converting a URDF on first use."""
    simulation: Any = sim_utils.SimulationContext.instance()
    visuals = cfg.visuals or bool(simulation.resolve_visualizer_types())
    model = Model(**cfg.model)
    usd_file = model.usd_file(visuals)
    root = spawn_from_usd_file(prim_path, str(usd_file), cfg, translation, orientation)
    _set_base(root, cfg)
    for prim in Usd.PrimRange(root):
        if prim.GetName() in cfg.joint_pos and prim.IsA(UsdPhysics.Joint):
            _prepare_joint(prim, cfg)
            if model.physics_version > 1 and "Newton" not in simulation.physics_manager.__name__:
                _convert_mimic_units(prim)
        if prim.GetName() in cfg.sensed_bodies and prim.HasAPI(UsdPhysics.RigidBodyAPI):
            prim.AddAppliedSchema("PhysxContactReportAPI")
            prim.CreateAttribute("physxContactReport:threshold", Sdf.ValueTypeNames.Float).Set(0.0)
    for one, other in cfg.filtered_pairs:
        pairs = UsdPhysics.FilteredPairsAPI.Apply(root.GetPrimAtPath(one)).CreateFilteredPairsRel()
        pairs.AddTarget(root.GetPath().AppendPath(other))
    return root


def _set_base(root: Usd.Prim, cfg: ModelCfg) -> None:
    """Fix or free the base, and put the articulation on the top prim, which is right for both."""
    stage, prims = root.GetStage(), list(Usd.PrimRange(root))

    def holds_a_body(relationship: Usd.Relationship) -> bool:
        return any(stage.GetPrimAtPath(path).HasAPI(UsdPhysics.RigidBodyAPI) for path in relationship.GetTargets())

    joints = [UsdPhysics.Joint(prim) for prim in prims if prim.IsA(UsdPhysics.Joint)]
    anchors = [
        joint for joint in joints if not (holds_a_body(joint.GetBody0Rel()) and holds_a_body(joint.GetBody1Rel()))
    ]
    if cfg.fix_base and not anchors:
        children = {path for joint in joints for path in joint.GetBody1Rel().GetTargets()}
        base = next(prim for prim in prims if prim.HasAPI(UsdPhysics.RigidBodyAPI) and prim.GetPath() not in children)
        anchor = UsdPhysics.FixedJoint.Define(stage, root.GetPath().AppendChild("base_anchor"))
        anchor.CreateBody0Rel().SetTargets([root.GetPath()])
        anchor.CreateBody1Rel().SetTargets([base.GetPath()])
        offset = UsdGeom.XformCache().ComputeRelativeTransform(base, root)[0].RemoveScaleShear()
        anchor.CreateLocalPos0Attr(Gf.Vec3f(offset.ExtractTranslation()))
        anchor.CreateLocalRot0Attr(Gf.Quatf(offset.ExtractRotationQuat()))
    for anchor in anchors:
        anchor.GetPrim().SetActive(cfg.fix_base)
    for prim in prims:
        if prim and prim.HasAPI(UsdPhysics.ArticulationRootAPI):
            for schema in ("PhysicsArticulationRootAPI", "NewtonArticulationRootAPI", "PhysxArticulationAPI"):
                prim.RemoveAppliedSchema(schema)
    UsdPhysics.ArticulationRootAPI.Apply(root)
    sim_utils.apply_articulation_root_properties(str(root.GetPath()), cfg.root_props)


def _prepare_joint(prim: Usd.Prim, cfg: ModelCfg) -> None:
    name = prim.GetName()
    axis, unit = "angular" if prim.IsA(UsdPhysics.RevoluteJoint) else "linear", _unit(prim)
    UsdPhysics.DriveAPI.Apply(prim, axis).CreateTypeAttr(cfg.drive_types[name])
    if name in cfg.unwrapped_joints:
        # PhysX wraps only a joint that has no limits.
        UsdPhysics.RevoluteJoint(prim).CreateLowerLimitAttr(-ENDLESS_DEGREES)
        UsdPhysics.RevoluteJoint(prim).CreateUpperLimitAttr(ENDLESS_DEGREES)
    # PhysX takes its warm-up step from this state. From zero, a joint whose limits exclude zero turns the robot to NaN.
    prim.AddAppliedSchema(f"PhysicsJointStateAPI:{axis}")
    for attribute in (f"state:{axis}:physics:position", f"drive:{axis}:physics:targetPosition"):
        prim.CreateAttribute(attribute, Sdf.ValueTypeNames.Float).Set(cfg.joint_pos[name] * unit)


def _convert_mimic_units(joint: Usd.Prim) -> None:
    """Newton takes a mimic joint's multiplier in radians and metres, and PhysX in degrees and metres."""
    if (leaders := joint.GetRelationship("newton:mimicJoint")) and leaders.GetTargets():
        multiplier = joint.CreateAttribute("newton:mimicCoef1", Sdf.ValueTypeNames.Float)
        units = _unit(joint) / _unit(joint.GetStage().GetPrimAtPath(leaders.GetTargets()[0]))
        multiplier.Set((multiplier.Get() if multiplier.HasAuthoredValue() else 1.0) * units)


def _unit(joint: Usd.Prim) -> float:
    return 180 / math.pi if joint.IsA(UsdPhysics.RevoluteJoint) else 1.0


@sim_utils.clone
def spawn_ground(
    prim_path: str, cfg: GroundCfg, translation: Vector = None, orientation: Quaternion = None, **_: Any
) -> Usd.Prim:
    """Spawn an endless plane. Isaac Lab's own ground is downloaded."""
    attributes = {"axis": "Z", "width": cfg.drawn_size, "length": cfg.drawn_size}
    return spawn_geom_from_prim_type(prim_path, cfg, "Plane", attributes, translation, orientation)


@sim_utils.clone
def spawn_mesh_file(
    prim_path: str, cfg: MeshFileCfg, translation: Vector = None, orientation: Quaternion = None, **_: Any
) -> Usd.Prim:
    """Spawn a rigid object from a mesh file."""
    mesh = read_mesh(cfg.path, cfg.physics_version, cfg.scale, cfg.is_centred)
    attributes = {
        "points": mesh.vertices,
        "faceVertexIndices": mesh.faces.flatten(),
        "faceVertexCounts": [3] * len(mesh.faces),
        "extent": [Gf.Vec3f(*corner) for corner in mesh.bounds.tolist()],
        "subdivisionScheme": UsdGeom.Tokens.none,
    }

    def approximate(path: str, stage: Usd.Stage) -> None:
        prim, is_first_version = stage.GetPrimAtPath(path), cfg.physics_version == 1
        kind = cfg.approximation or (
            "convexHull" if is_first_version or is_nearly_convex(mesh) else "convexDecomposition"
        )
        UsdPhysics.MeshCollisionAPI.Apply(prim).CreateApproximationAttr(kind)
        if kind == "convexDecomposition" and not is_first_version:
            # Otherwise the pieces stand off the mesh by a voxel.
            prim.AddAppliedSchema("PhysxConvexDecompositionCollisionAPI")
            prim.CreateAttribute("physxConvexDecompositionCollision:shrinkWrap", Sdf.ValueTypeNames.Bool).Set(True)

    return spawn_geom_from_prim_type(
        prim_path, cfg, "Mesh", attributes, translation, orientation, geometry_schema_func=approximate
    )


@sim_utils.clone
def spawn_compound(
    prim_path: str, cfg: CompoundCfg, translation: Vector = None, orientation: Quaternion = None, **_: Any
) -> Usd.Prim:
    """Spawn a rigid object whose parts are copies of the one collider that Isaac Lab sets up."""
    root = spawn_geom_from_prim_type(prim_path, cfg, "Xform", {}, translation, orientation)
    stage, template = root.GetStage(), root.GetPath().AppendPath("geometry/mesh")
    layer = stage.GetEditTarget().GetLayer()
    for index, part in enumerate(map(ShapePart.model_validate, cfg.parts)):
        Sdf.CopySpec(layer, template, layer, path := template.ReplaceName(f"part_{index}"))
        shape = getattr(UsdGeom, part.shape_type).Define(stage, path)
        for name, value in (("size", part.size and 1.0), ("radius", part.radius), ("height", part.height)):
            if value:
                shape.GetPrim().GetAttribute(name).Set(value)
        x, y, z, w = Rotation.from_matrix(part.pose[:3, :3]).as_quat().tolist()
        sim_utils.standardize_xform_ops(shape.GetPrim(), tuple(part.pos), (x, y, z, w), tuple(part.size or (1.0,) * 3))
    stage.RemovePrim(template)
    return root
