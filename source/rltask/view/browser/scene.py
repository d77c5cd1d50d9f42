"""The 3D view of one environment."""

import numpy as np
import trimesh
import viser
from scipy.spatial.transform import Rotation
from trimesh.visual.material import PBRMaterial
from trimesh.visual.texture import TextureVisuals

from rltask.assets.primitives import primitive
from rltask.env.condition_tree import find_goals
from rltask.env.task import DeclaredTask
from rltask.mdp.goals import Goal
from rltask.view.history import Frame
from rltask.view.meshes import Body, object_body, scene_bodies
from rltask.view.parts import Part
from rltask.view.table import Table

WANTED, MET = (255, 170, 0), (20, 190, 90)
OPACITY = {"tolerance": 0.55, "region": 0.3, "height": 0.3, "target": 1.0}
WXYZ = [3, 0, 1, 2]
FIELD_OF_VIEW, VIEW_TURN = 0.65, 0.8
"""In radians. The turn is from the line between the robot and the centre of the scene."""
VIEW_RISE = 0.5
FREE_WIDTH = 0.6
"""What the side panels leave free of a window of 1280 by 800, as a share of its height."""


class SceneView:
    """Nodes are numbered, since viser reads a slash in a name as a path."""

    def __init__(self, server: viser.ViserServer, task: DeclaredTask, frame: Frame) -> None:
        scene = server.scene
        # An environment map takes a browser without a GPU many seconds to prepare.
        scene.configure_environment_map(None)
        scene.add_light_hemisphere("/sky", ground_color=(150, 150, 160), intensity=1.7, position=(0, 0, 1))
        if (ground := task.deployment.ground) is not None:
            scene.add_grid(
                "/ground",
                infinite_grid=True,
                cell_size=0.1,
                cell_color=(170, 180, 196),
                section_size=0.5,
                section_color=(140, 152, 172),
                plane_color=(176, 190, 212),
                plane_opacity=0.7,
                shadow_opacity=0.25,
                fade_distance=5,
                fade_from="origin",
                position=(0, 0, ground.height - 0.001),
            )
        self._scene, self._layout, self._shapes = scene, task.deployment, frame.shapes[0]
        bodies = scene_bodies(task.deployment, self._shapes)
        self._bodies = [scene.add_frame(f"/body{index}", show_axes=False) for index in range(len(bodies))]
        self._parts = [self._add_parts(index, body) for index, body in enumerate(bodies)]
        self._indices = {body.uid: index for index, body in enumerate(bodies)}
        self._goals = [(goal, _add_goal(scene, index, goal)) for index, goal in enumerate(find_goals(task))]
        _aim(server.initial_camera, task, frame, bodies)

    def draw(self, frame: Frame, env_id: int, table: Table) -> None:
        for uid, name in frame.shapes[env_id].items() - self._shapes.items():
            for part in self._parts[index := self._indices[uid]]:
                part.remove()
            self._parts[index] = self._add_parts(index, object_body(self._layout, uid, name))
        self._shapes = frame.shapes[env_id]
        # What is not finite stays where it was last seen.
        for node, pose in zip(self._bodies, frame.bodies[env_id], strict=True):
            if np.isfinite(pose).all():
                node.position, node.wxyz = pose[:3], pose[3:][WXYZ]
        satisfied = {line.name for line in table.conditions if line.satisfied}
        for (goal, node), pose in zip(self._goals, frame.goals[env_id], strict=True):
            if np.isfinite(pose).all():
                node.position, node.wxyz = pose[:3], pose[3:][WXYZ]
            node.color = MET if goal.name in satisfied else WANTED

    def _add_parts(self, index: int, body: Body) -> list[viser.GlbHandle]:
        add = self._scene.add_mesh_trimesh
        return [add(f"/body{index}/part{number}", _mesh(part)) for number, part in enumerate(body.parts)]


def _mesh(part: Part) -> trimesh.Trimesh:
    """With a vertex for each distinct pair of position and normal, so that edges stay sharp."""
    corners = np.hstack([part.vertices[part.faces].reshape(-1, 3), part.normals.reshape(-1, 3)])
    vertices, faces = np.unique(corners.astype(np.float32), axis=0, return_inverse=True)
    linear = [channel**2.2 for channel in part.color]
    material = PBRMaterial(baseColorFactor=[*linear, 1.0], metallicFactor=0, roughnessFactor=0.6)
    visual = TextureVisuals(material=material)
    return trimesh.Trimesh(
        vertices[:, :3], faces.reshape(-1, 3), vertex_normals=vertices[:, 3:], visual=visual, process=False
    )


def _add_goal(scene: viser.SceneApi, index: int, goal: Goal) -> viser.MeshHandle:
    mesh = primitive(goal.shape, goal.size)
    return scene.add_mesh_simple(
        f"/goal{index}",
        mesh.vertices,
        mesh.faces,
        color=WANTED,
        opacity=OPACITY[goal.kind],
        flat_shading=goal.shape == "box",
        cast_shadow=False,
    )


def _aim(camera: viser.InitialCameraConfig, task: DeclaredTask, frame: Frame, bodies: list[Body]) -> None:
    """At all environments' bodies and goals, from in front of the robot, and to the side where y is lower."""
    corners, furniture = [frame.goals[..., :3].reshape(-1, 3)], {each.uid for each in task.deployment.background}
    for body, poses in zip(bodies, frame.bodies.swapaxes(0, 1), strict=True):
        for part in body.parts if body.uid not in furniture else ():
            box = trimesh.bounds.corners([part.vertices.min(axis=0), part.vertices.max(axis=0)])
            corners += [Rotation.from_quat(pose[3:]).apply(box) + pose[:3] for pose in poses if np.isfinite(pose).all()]
    points = np.concatenate([frame.bodies[..., :3].reshape(-1, 3), *corners])
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    centre = (low + high) / 2
    x, y, _ = centre - task.deployment.robot.init_pos
    angle = min(np.arctan2(y, x) + np.array([VIEW_TURN, -VIEW_TURN]), key=np.sin)
    direction = np.array([np.cos(angle), np.sin(angle), VIEW_RISE])
    camera.fov = FIELD_OF_VIEW
    camera.look_at = centre
    direction, offsets = direction / np.linalg.norm(direction), points - centre
    sideways = np.array([-np.sin(angle), np.cos(angle), 0])
    spread = np.maximum(abs(offsets @ sideways) / FREE_WIDTH, abs(offsets @ np.cross(direction, sideways)))
    camera.position = centre + direction * max(np.nanmax(spread / np.tan(FIELD_OF_VIEW / 2) + offsets @ direction), 0.8)
