"""Configurations of the spawners, safe to import before Kit starts."""

from dataclasses import field
from typing import Any

from isaaclab.sim.schemas.schemas_cfg import ArticulationRootFragment
from isaaclab.sim.spawners.from_files.from_files_cfg import FileCfg
from isaaclab.sim.spawners.shapes.shapes_cfg import ShapeCfg
from isaaclab.utils import configclass
from isaaclab_physx.sim.schemas import PhysxRigidBodyCfg

from rltask.assets.model_files import LATEST_PHYSICS


@configclass
class ModelCfg(FileCfg):
    """A robot or an articulated object; see :class:`rltask.assets.model.Model`."""

    func: Any = "rltask.simulation.spawners:spawn_model"
    model: dict[str, Any] = field(default_factory=dict)
    """The fields of that class."""
    joint_pos: dict[str, float] = field(default_factory=dict)
    fix_base: bool = True
    root_props: list[ArticulationRootFragment] = field(default_factory=list)
    drive_types: dict[str, str] = field(default_factory=dict)
    unwrapped_joints: list[str] = field(default_factory=list)
    """Joints without limits whose angle counts on past a turn."""
    sensed_bodies: list[str] = field(default_factory=list)
    """Bodies that report their contacts."""
    filtered_pairs: list[list[str]] = field(default_factory=list)
    """Pairs of bodies that do not collide, by their prim paths below the model."""
    visuals: bool = False
    """Load the visual meshes even when no visualizer is active, as a camera needs."""


@configclass
class GroundCfg(ShapeCfg):
    """An endless plane."""

    func: Any = "rltask.simulation.spawners:spawn_ground"
    drawn_size: float = 500.0


@configclass
class MeshFileCfg(ShapeCfg):
    """A rigid object from a mesh file."""

    func: Any = "rltask.simulation.spawners:spawn_mesh_file"
    path: str = ""
    scale: tuple[float, float, float] = (1.0, 1.0, 1.0)
    approximation: str | None = None
    """None takes the hull of a convex mesh, and splits any other."""
    physics_version: int = LATEST_PHYSICS
    is_centred: bool = False
    """Put the origin in the middle of the mesh's bounding box."""


@configclass
class CompoundCfg(ShapeCfg):
    """One rigid object of several primitives."""

    func: Any = "rltask.simulation.spawners:spawn_compound"
    parts: list[dict[str, Any]] = field(default_factory=list)
    """The fields of :class:`rltask.declaration.shapes.ShapePart`."""


@configclass
class SweptRigidBodyCfg(PhysxRigidBodyCfg):
    """Adds ``enableSpeculativeCCD``, with which PhysX looks for contacts as far ahead as a body moves in one step."""

    enable_speculative_c_c_d: bool | None = None
