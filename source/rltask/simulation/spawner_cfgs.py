"""Configurations of the spawners, safe to import before Kit starts."""

from dataclasses import field
from typing import Any

from isaaclab.sim.schemas.schemas_cfg import ArticulationRootFragment
from isaaclab.sim.spawners.from_files.from_files_cfg import FileCfg
from isaaclab.sim.spawners.shapes.shapes_cfg import ShapeCfg
from isaaclab.utils import configclass


@configclass
class ModelCfg(FileCfg):
    """A robot or an articulated object; see :class:`rltask.assets.model.Model`."""

    func: Any = "rltask.simulation.spawners:spawn_model"
    source: str = ""
    hand: str | None = None
    mount: str | None = None
    joint_pos: dict[str, float] = field(default_factory=dict)
    fix_base: bool = True
    root_props: list[ArticulationRootFragment] = field(default_factory=list)
    drive_type: str = "force"
    sensed_bodies: list[str] = field(default_factory=list)
    """Bodies that report their contacts."""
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
    approximation: str = "convexHull"
