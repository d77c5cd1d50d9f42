"""Objects rest where the shapes in their files say that they should."""

import numpy as np
import pytest
import torch
import trimesh
from models import boxes, cube, hold, joint, link, pendulum, shape, task, urdf
from support import running

import rltask

MILLIMETRES = b'<unit name="millimetre" meter="0.001"/><up_axis>Z_UP</up_axis>'


def mesh_object(uid, file, at, **keys):
    return {"uid": uid, "shape": {"shape_type": "Mesh", "fpath": str(file)}, "init_pos": at, **keys}


def collada(mesh):
    return trimesh.exchange.dae.export_collada(mesh)


def partly_textured_shelf(folder):
    """A board whose top is at z = 0.31. Half of its faces have texture coordinates."""
    board = boxes(((0.3, 0.3, 0.02), (0, 0, 0.3)))
    lines = [f"v {x} {y} {z}" for x, y, z in board.vertices] + ["vt 0 0"]
    lines += [
        "f " + " ".join(f"{corner + 1}{'/1' * (index % 2)}" for corner in face)
        for index, face in enumerate(board.faces)
    ]
    (folder / "shelf.obj").write_text("\n".join(lines))
    return shape('<mesh filename="shelf.obj"/>')


def nested_board(folder):
    """The same board, which two nested nodes each raise by half."""
    text = collada(boxes(((0.3, 0.3, 0.02), (0, 0, 0)))).decode()
    raised = "<node><translate>0 0 0.15</translate>"
    start, end = text.index("<node"), text.rindex("</node>")
    (folder / "nested.dae").write_text(text[:start] + raised * 2 + text[start:end] + "</node>" * 2 + text[end:])
    return shape('<mesh filename="nested.dae"/>')


def stand(folder, shapes):
    return urdf(folder, link("foot"), link("top", shapes=shapes), joint("turn", "foot", "top", (0, 0, 1), (-1, 1)))


def test_units_up_axes_and_every_kind_of_collider(tmp_path):
    block = collada(trimesh.creation.box((40, 40, 40)))
    (tmp_path / "block.dae").write_bytes(block.replace(b"<up_axis>Y_UP</up_axis>", MILLIMETRES))
    trimesh.creation.box((0.05, 0.2, 0.05)).export(tmp_path / "post.glb")
    walls = [((0.1, 0.008, 0.08), (0, y, 0.04)) for y in (-0.046, 0.046)]
    walls += [((0.008, 0.1, 0.08), (x, 0, 0.04)) for x in (-0.046, 0.046)]
    boxes(((0.1, 0.1, 0.01), (0, 0, 0.005)), *walls).export(tmp_path / "cup.stl")
    stands = {
        "shelf": partly_textured_shelf(tmp_path),
        "nested": nested_board(tmp_path),
        "capsule": shape('<capsule radius="0.1" length="0.2"/>', (0, 0, 0.11)),
    }
    objects = [
        mesh_object("block", tmp_path / "block.dae", [1, 1, 0.03]),
        mesh_object("post", tmp_path / "post.glb", [2, 1, 0.11]),
        mesh_object("cup", tmp_path / "cup.stl", [3, 1, 0]),
        cube(0.02, (3, 1, 0.05), "in_cup"),
        *(cube(0.04, (index + 1, 0, 0.335), f"on_{uid}") for index, uid in enumerate(stands)),
    ]
    articulations = [
        {"uid": uid, "fpath": stand(tmp_path, shapes), "init_pos": [index + 1, 0, 0]}
        for index, (uid, shapes) in enumerate(stands.items())
    ]
    with running(task({"robot_type": "UR5"}, rigid_object=objects, articulation=articulations), 1) as env:
        hold(env, 0, 8)
        heights = {entity["uid"]: env.state.position(entity["uid"])[0, 2].item() for entity in objects}
    expected = {"block": 0.02, "post": 0.1, "cup": 0, "in_cup": 0.02} | {f"on_{uid}": 0.33 for uid in stands}
    assert heights == pytest.approx(expected, abs=0.002)


def test_small_objects_do_not_fall_through_thin_or_mesh_tables(tmp_path):
    trimesh.creation.box((1, 1, 0.1)).export(tmp_path / "slab.stl")
    board = {"uid": "board", "shape": {"shape_type": "Cube", "size": [1, 1, 0.02]}, "init_pos": [-2, 0, 0.49]}
    tables = [mesh_object("slab", tmp_path / "slab.stl", [2, 0, 0.45]), board]
    objects = [cube(0.02, (2.2, 0.1, 0.95), "on_slab"), cube(0.02, (-2, 0, 1.5), "on_board")]
    spread = {"position_range": [[0, 0, 0], [0, 0, 0.1]]}
    events = {
        each["uid"]: {"func": "randomize_rigid_object_pose", "params": {"entity_cfg": each["uid"], **spread}}
        for each in objects
    }
    with running(
        task({"robot_type": "UR5"}, env={"events": events}, background=tables, rigid_object=objects), 32
    ) as env:
        hold(env, 0, 50)
        np.testing.assert_allclose(torch.cat([env.state.position(uid)[:, 2] for uid in events]), 0.51, atol=0.002)


def test_what_is_only_drawn_never_stops_a_simulation(tmp_path):
    trimesh.creation.box((0.2, 0.02, 0.02)).export(tmp_path / "skin.glb")
    (tmp_path / "broken.stl").write_bytes(b"solid")
    (tmp_path / "broken.png").write_bytes(b"no picture")
    box = '<box size="0.2 0.02 0.02"/>'
    visuals = [shape(f'<mesh filename="{name}"/>', tag="visual") for name in ("gone.stl", "skin.glb", "broken.stl")]
    for texture in ("package://nowhere/gone.png", "broken.png"):
        visuals.append(
            shape(box, tag="visual", inside=f'<material name="m"><texture filename="{texture}"/></material>')
        )
    file = pendulum(tmp_path, shape(box) + "".join(visuals), name="root_joint")
    others = '<material name="unused"><texture filename="gone.png"/></material><gazebo><texture>x</texture></gazebo>'
    (tmp_path / "robot.urdf").write_text((tmp_path / file).read_text().replace("</robot>", others + "</robot>"))
    data = task({"fpath": str(tmp_path / "robot.urdf"), "init_pos": [0, 0, 1]}, {"JointPositionAction": {}})
    scene = rltask.config_to_cfg(data).scene
    scene.robot.spawn.visuals = True
    with running(data, 1, scene=scene) as env:
        hold(env, 0.5, 20)
        # The converter gives this name to the joint that fixes the base.
        assert env.scene["robot"].joint_names == ["root_joint"]
        assert env.state.joint_pos().item() == pytest.approx(0.5, abs=1e-3)
