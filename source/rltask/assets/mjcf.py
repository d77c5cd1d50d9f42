"""Rewrites an MJCF model as URDF. MuJoCo compiles the file, so defaults, includes and inertias are its own."""

# MuJoCo's bindings have no stubs.
# pyright: reportAttributeAccessIssue=false

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np
import trimesh

from rltask.assets.cache import cache_folder, fill_once
from rltask.assets.meshes import check_mesh_file, read_parts
from rltask.assets.mjcf_couplings import effort_limits, find_mimics
from rltask.assets.transforms import from_quaternion, joint_motion, roll_pitch_yaw, transform
from rltask.errors import UserError

Geom, JointType = mujoco.mjtGeom, mujoco.mjtJoint
HIDDEN_GROUP = 3
"""MuJoCo draws the geom groups below this one."""
HELPER_MASS = 1e-3
"""Kilograms for each link between two joints of one body."""


def mjcf_to_urdf(path: Path) -> str:
    # By default a warning is appended to a log file in the working folder.
    mujoco.set_mju_user_warning(lambda _: None)
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        _drop_unusable_visuals(spec, path.parent)
        model = spec.compile()
    except ValueError as error:
        raise UserError(" ".join(str(error).split())) from None
    if len(roots := np.flatnonzero(model.body_parentid[1:] == 0) + 1) != 1:
        names = [model.body(root).name for root in roots]
        raise UserError(f"its worldbody must hold one body, not {names}. Name the robot's own file, not a scene.")
    return tostring(_Writer(model).robot, encoding="unicode")


def _drop_unusable_visuals(spec: Any, folder: Path) -> None:
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for texture in list(spec.textures):
        spec.delete(texture)
    for mesh in [mesh for mesh in spec.meshes if mesh.file]:
        file = folder / spec.meshdir / mesh.file
        users = [geom for geom in spec.geoms if geom.meshname == (mesh.name or file.stem)]
        is_collider = any(geom.contype or geom.conaffinity for geom in users)
        try:
            if file.suffix.lower() != ".msh":
                check_mesh_file(file)
                if not is_collider:
                    read_parts(file, is_link=True)
            is_usable = file.suffix.lower() in (".stl", ".obj", ".msh")
        except (UserError, OSError) as error:
            if is_collider:
                raise UserError(f"a collider's mesh: {error}") from None
            is_usable = False
        if not (is_usable or is_collider):
            for element in (*users, mesh):
                spec.delete(element)


class _Writer:
    def __init__(self, model: Any) -> None:
        self._model, self.robot = model, Element("robot", name="model")
        self._joint_names = [model.joint(index).name or f"joint_{index}" for index in range(model.njnt)]
        self._mimics, self._link_names = find_mimics(model), set[str]()
        self._efforts = effort_limits(model, self._mimics)
        links = [self._link(model.body(index).name or f"body_{index}") for index in range(model.nbody)]
        for index in range(1, model.nbody):
            self._hang(index, links[index], links[model.body_parentid[index]])
        for index in range(model.ngeom):
            self._add_geom(index, links[model.geom_bodyid[index]])
        for site in filter(lambda site: site.name, map(model.site, range(model.nsite))):
            self._joint(links[site.bodyid[0]], self._link(site.name), _pose(site.pos, site.quat))

    def _link(self, name: str) -> Element:
        """Bodies and sites may share a name in MJCF."""
        while name in self._link_names:
            name += "_site"
        self._link_names.add(name)
        return SubElement(self.robot, "link", name=name)

    def _joint(self, parent: Element, child: Element, pose: np.ndarray) -> Element:
        joint = SubElement(self.robot, "joint", name=f"{child.get('name')}_weld", type="fixed")
        SubElement(joint, "parent", link=parent.attrib["name"])
        SubElement(joint, "child", link=child.attrib["name"])
        _origin(joint, pose)
        return joint

    def _hang(self, index: int, link: Element, parent: Element) -> None:
        """URDF has one joint above a link, with the link's origin on its axis. Other bodies get links in between."""
        model, body = self._model, self._model.body(index)
        _inertial(link, body.mass[0], body.inertia, _pose(body.ipos, body.iquat))
        joints = [
            joint
            for joint in np.flatnonzero(model.jnt_bodyid == index).tolist()
            if model.jnt_type[joint] != JointType.mjJNT_FREE
        ]
        pose = _pose(body.pos, body.quat)
        for joint in joints:
            anchor, is_last = model.jnt_pos[joint], joint == joints[-1]
            child = link if is_last and not anchor.any() else self._link(f"{self._joint_names[joint]}_link")
            if not is_last:
                _inertial(child, HELPER_MASS, np.full(3, HELPER_MASS * 1e-4), transform())
            self._add_moving_joint(joint, parent, child, pose @ transform(anchor))
            parent, pose = child, transform(-anchor)
        if parent is not link:
            self._joint(parent, link, pose)

    def _add_moving_joint(self, index: int, parent: Element, child: Element, pose: np.ndarray) -> None:
        model, name = self._model, self._joint_names[index]
        if model.jnt_type[index] == JointType.mjJNT_BALL:
            raise UserError(f"joint '{name}' is a ball joint. Write it as three hinges.")
        kind = "prismatic" if model.jnt_type[index] == JointType.mjJNT_SLIDE else "revolute"
        axis, dof, is_limited = model.jnt_axis[index], model.jnt_dofadr[index], model.jnt_limited[index]
        # MJCF draws the body with the joint at `ref`, and URDF with the joint at zero.
        to_zero = joint_motion(kind, axis, np.zeros(3), -model.qpos0[model.jnt_qposadr[index]])
        joint = self._joint(parent, child, pose @ to_zero)
        joint.attrib = {"name": name, "type": kind if is_limited or kind == "prismatic" else "continuous"}
        lower, upper = model.jnt_range[index] if is_limited else (-100, 100)
        _element(joint, "axis", xyz=axis)
        _element(joint, "limit", lower=lower, upper=upper, effort=self._efforts[index], velocity=0)
        friction, armature = model.dof_frictionloss[dof], model.dof_armature[dof]
        _element(joint, "dynamics", damping=model.dof_damping[dof], friction=friction, armature=armature)
        if index in self._mimics:
            leader, multiplier, offset = self._mimics[index]
            _element(joint, "mimic", joint=self._joint_names[leader], multiplier=multiplier, offset=offset)

    def _add_geom(self, index: int, link: Element) -> None:
        model, geom = self._model, self._model.geom(index)
        if geom.type[0] == Geom.mjGEOM_PLANE and not geom.bodyid[0]:
            # The task file has its own ground.
            return
        collides = geom.contype[0] or geom.conaffinity[0] or index in (*model.pair_geom1, *model.pair_geom2)
        for tag in ["collision"] * bool(collides) + ["visual"] * bool(geom.group[0] < HIDDEN_GROUP):
            part = SubElement(link, tag)
            _origin(part, _pose(geom.pos, geom.quat))
            kind, sizes = self._shape(geom, tag == "collision")
            _element(SubElement(part, "geometry"), kind, **sizes)
            if tag == "visual":
                rgba = model.mat_rgba[geom.matid[0]] if geom.matid[0] >= 0 else geom.rgba
                _element(SubElement(part, "material", name=f"geom_{index}"), "color", rgba=rgba)

    def _shape(self, geom: Any, is_collider: bool) -> tuple[str, dict[str, Any]]:
        model, size, kind = self._model, geom.size, Geom(geom.type[0]).name.removeprefix("mjGEOM_").lower()
        match kind:
            case "box":
                return kind, {"size": 2 * size}
            case "sphere":
                return kind, {"radius": size[0]}
            case "cylinder" | "capsule":
                return kind, {"radius": size[0], "length": 2 * size[1]}
            case "ellipsoid":
                mesh = trimesh.creation.icosphere(2).apply_scale(size)
            case "mesh":
                data = model.mesh(geom.dataid[0])
                vertices = model.mesh_vert[data.vertadr[0] :][: data.vertnum[0]]
                mesh = trimesh.Trimesh(vertices, model.mesh_face[data.faceadr[0] :][: data.facenum[0]])
            case _:
                raise UserError(f"geom '{geom.name or geom.id}' is of type {kind}, which cannot be simulated here.")
        # MuJoCo collides a mesh as its hull, and its models are written for that.
        content = (mesh.convex_hull if is_collider else mesh).export(file_type="stl")
        assert isinstance(content, bytes)
        folder = fill_once(cache_folder([b"mjcf", content]), lambda out: (out / "mesh.stl").write_bytes(content))
        return "mesh", {"filename": str(folder / "mesh.stl")}


def _pose(position: np.ndarray, wxyz: np.ndarray) -> np.ndarray:
    return from_quaternion(position, np.roll(wxyz, -1))


def _element(parent: Element, tag: str, **values: Any) -> None:
    SubElement(parent, tag, {key: " ".join(map(str, np.ravel(value).tolist())) for key, value in values.items()})


def _origin(parent: Element, pose: np.ndarray) -> None:
    _element(parent, "origin", xyz=pose[:3, 3], rpy=roll_pitch_yaw(pose))


def _inertial(link: Element, mass: float, moments: np.ndarray, pose: np.ndarray) -> None:
    inertial = SubElement(link, "inertial")
    _origin(inertial, pose)
    _element(inertial, "mass", value=mass)
    _element(inertial, "inertia", ixx=moments[0], iyy=moments[1], izz=moments[2])
