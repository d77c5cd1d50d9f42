"""Sets of shapes, links and several robots, as files declare them."""

import pytest
import trimesh
from ruamel.yaml import YAML
from support import examples
from unit.declaration.files import MINIMAL, load, problems, write

from rltask.authoring.scaffold import create_task
from rltask.env import registry
from rltask.runs.selection import select

BALLS = {"shape_type": "Sphere", "radius": [0.01, 0.04]}
PARTS = [{"shape_type": "Cube", "size": [0.1, 0.1, 0.1]}]
HINGE = {"joint_type": "hinge", "axis": [0, 0, 1]}
HANDOVER = registry.CONFIG / "tasks" / "handover" / "env.yaml"


def with_cube(folder, root=None, **keys):
    data = YAML(typ="safe").load(MINIMAL) | (root or {})
    data["rigid_object"][0] |= keys
    return write(folder / "env.yaml", data)


def with_lid(**keys):
    links = {"body": {"parts": PARTS}, "lid": {"parts": PARTS, **keys}}
    return {"root": {"articulation": [{"uid": "box", "links": links}]}}


def test_a_range_becomes_even_steps_and_the_stored_task_loads_as_the_same(tmp_path):
    task = load(with_cube(tmp_path, shape=[BALLS | {"count": 4}, *PARTS, *PARTS], held_out=0.34))
    cube = task.objects["cube"]
    assert [each.radius for each in cube.shapes[:4]] == [0.01, 0.02, 0.03, 0.04]
    assert [each.name for each in cube.shapes[3:]] == ["sphere_3", "cube_0", "cube_1"] and len(cube.held_out) == 2
    assert sorted(cube.shape_group("training") + cube.shape_group("held_out")) == list(range(6))
    again = load(write(tmp_path / "stored.yaml", task.resolved()))
    assert again.resolved() == task.resolved()
    assert load(tmp_path / "stored.yaml", "shapes=all").fingerprint == task.fingerprint


def test_a_copied_folder_keeps_the_names_and_the_held_out_shapes(tmp_path):
    for name in ("mug/model.obj", "bowl/model.obj", "spoon.STL", ".git/old.obj"):
        (file := tmp_path / "things" / name).parent.mkdir(parents=True, exist_ok=True)
        trimesh.creation.box((0.01 * len(name), 0.1, 0.1)).export(file, file.suffix[1:].lower())
    file = with_cube(tmp_path, shape={"shape_type": "Mesh", "fpath": "things"}, held_out="mug.*")
    create_task(tmp_path / "copy", str(file))
    for task in (load(file), load(tmp_path / "copy" / "env.yaml")):
        assert [each.name for each in task.objects["cube"].shapes] == ["bowl_model", "mug_model", "spoon"]
        assert task.objects["cube"].held_out == ["mug_model"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shape": []}, "at least 1"),
        ({"shape": {"shape_type": "Mesh", "fpath": "."}}, "holds no mesh"),
        ({"shape": {"shape_type": "Sphere", "radius": [0.04, 0.01]}}, "reversed"),
        ({"shape": PARTS[0] | {"count": 3}}, "Write a range"),
        ({"shape": [BALLS | {"count": 1000}, *PARTS]}, "limit of 1000"),
        ({"shape": {"shape_type": "Compound"}}, "given by parts"),
        ({"shape": {"shape_type": "Compound", "parts": [BALLS]}}, "number"),
        ({"held_out": 0.5}, "has one shape"),
        ({"shape": BALLS, "held_out": "sphere_.*"}, "no shape for training"),
        ({"shape": BALLS, "held_out": "spere_1"}, "sphere_1"),
        ({"shape": BALLS, "body_type": "static"}, "kinematic"),
        ({"shape": [BALLS, *PARTS], "root": {"physics": "newton"}}, "sizes of one primitive"),
        ({"root": {"shapes": "all"}}, "no object has several"),
        (with_lid(), "no link has a `joint`"),
        (with_lid(parent="c", joint=HINGE), "a link above this one"),
        (with_lid(joint=HINGE | {"limits": [0, 90]}), "in radians"),
        ({"root": {"robots": [{"uid": "other", "robot_type": "UR5"}]}}, "not both"),
    ],
)  # fmt: skip
def test_a_mistake_in_the_scene_is_named(tmp_path, keys, message):
    assert any(message in str(problem) for problem in problems(with_cube(tmp_path, **keys)))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("env.actions.left_hand.params={}", "`left/hand` or `right/hand`"),
        ("env.actions.left_arm.params.part_name=arm", "`left/arm` or `right/arm`"),
        ("env.actions.left_arm.params.part_name=right/arm", "both drive"),
        ("env.actions.left_arm={func: JointPositionAction, params: {joint_names: panda_joint1}}", "left/panda_joint1"),
        ("env.rewards.near={func: distance_to_target, params: {source_entity_cfg: tcp}}", "`left/tcp` or `right/tcp`"),
        ("rl_task.signals={held: {func: object_grasped, params: {entity_cfg: bar}}}", "`left/hand` or `right/hand`"),
        ("env.rewards.calm={func: isaaclab.joint_vel_l2}", "give `asset_cfg`"),
        ("demonstration=[{pick: bar}]", "say which one acts"),
        ("demonstration=[{robot: left, hand_over: right}]", "holds nothing"),
        ("demonstration=[{robot: left, pick: bar}, {robot: left, hand_over: left}]", "holds the object already"),
        ("demonstration=[{robot: left, pick: bar, together: true}]", "the one above it"),
        ("demonstration.0.robot=left/hand", "is a gripper"),
        ("robots.1.uid=left", "used twice"),
    ],
)
def test_with_several_robots_nothing_goes_to_one_of_them_by_default(override, message):
    assert any(message in str(problem) for problem in problems(HANDOVER, override))


@pytest.mark.parametrize("example", examples("scenes.md", "yaml"), ids=lambda text: text.split()[3])
def test_the_examples_in_the_docs_are_valid(tmp_path, example):
    trimesh.creation.box((0.1, 0.1, 0.1)).export(write(tmp_path / "shapes" / "box.obj", ""))
    data = YAML(typ="safe").load(example)
    alone = {"robot": {"robot_type": "UR5"}, "env": {"actions": {"arm": {"func": "JointPositionAction"}}}}
    task = load(
        write(tmp_path / "env.yaml", {"id": "Docs-v0", "physics": "physx"} | ({} if "env" in data else alone) | data)
    )
    assert len(task.jointed | task.objects) == 2


def test_the_first_arm_of_the_handover_cannot_reach_the_goal():
    from rltask.authoring.robot_block import suggest_block

    task = select(HANDOVER).task.deployment
    nearest = task.env.events["goal"].params["position_range"][1]
    reach = suggest_block(task.robot).arms["arm"].reach
    assert task.robot.init_pos[1] - nearest[1] > reach


def test_the_shipped_shapes_are_many_and_most_are_concave():
    from rltask.assets.meshes import is_nearly_convex

    thing = select("RLTask-PickAny-v1").task.deployment.objects["object"]
    meshes = [shape.mesh(2) for shape in thing.shapes]
    assert len(meshes) == 52 and len(thing.held_out) == 13 and all(mesh.is_volume for mesh in meshes)
    assert sum(not is_nearly_convex(mesh) for mesh in meshes) == 40
