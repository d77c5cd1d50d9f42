"""Model files as people have them: other formats, other conventions, and files that are not whole."""

import math

import numpy as np
import pytest
import trimesh
from models import cube, joint, link, mimic, pendulum, shape, task, urdf

from rltask import UserError
from rltask.assets.kinematics import body_poses
from rltask.assets.model import Model
from rltask.assets.transforms import transform
from rltask.env import registry

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 684\n"


def load(robot, actions=None, **keys):
    return registry.read_task(task(robot, actions, **keys)).deployment


def test_an_origin_may_be_a_quaternion(tmp_path):
    turned = joint("turn", "a", "b", (0, 0, 1), (-1, 1)).replace('"/><axis', '" quat_xyzw="1 0 0 1"/><axis')
    description = Model(urdf(tmp_path, link("a"), link("b"), turned)).describe()
    np.testing.assert_allclose(body_poses(description, {})["b"], transform(rpy=(math.pi / 2, 0, 0)), atol=1e-12)


def test_a_chain_of_mimic_joints_follows_its_first_leader(tmp_path):
    joints = [
        joint(name, "base", f"{name}_link", (0, 0, 1), (0, 1), inside=follows)
        for name, follows in (("first", ""), ("second", mimic("first", -2)), ("third", mimic("second", 0.25)))
    ]
    file = urdf(tmp_path, *map(link, ("base", "first_link", "second_link", "third_link")), *joints)
    third = Model(file).describe().joint("third")
    assert (third.mimic.leader, third.mimic.multiplier, third.lower) == ("first", -0.5, -0.5)


@pytest.mark.parametrize(
    ("content", "message"), [(POINTER.encode(), "is a Git LFS pointer"), (b"solid nothing", "has no triangles")]
)
@pytest.mark.parametrize("is_link", [True, False])
def test_check_finds_a_collision_mesh_that_cannot_be_read(tmp_path, content, message, is_link):
    (file := tmp_path / "part.stl").write_bytes(content)
    robot = {"fpath": pendulum(tmp_path, shape('<mesh filename="part.stl"/>') if is_link else None)}
    thing = cube(1, (0, 0, 0)) | ({} if is_link else {"shape": {"shape_type": "Mesh", "fpath": str(file)}})
    with pytest.raises(UserError, match=rf"part\.stl {message}"):
        load(robot, rigid_object=[thing])


def test_a_mesh_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "scan.stl").open("wb") as file:
        file.truncate(477_000_000)
    with pytest.raises(UserError, match=r"scan\.stl has 477 MB, and the limit for a mesh is 50 MB"):
        load({"fpath": pendulum(tmp_path, shape('<mesh filename="scan.stl"/>'))})


def test_a_collider_of_an_unknown_kind_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"a collider of link 'rod'.*cone"):
        load({"fpath": pendulum(tmp_path, shape('<cone radius="1" length="1"/>'))})


def test_a_missing_usd_layer_is_named(tmp_path):
    text = '#usda 1.0\n(defaultPrim = "top")\ndef Xform "top" (references = @layers/body.usda@) {}\n'
    (file := tmp_path / "robot.usda").write_text(text)
    with pytest.raises(UserError, match=r"layers/body\.usda' is missing"):
        load({"fpath": str(file)})


def test_five_joints_cannot_hold_an_orientation():
    with pytest.raises(UserError, match=r"the 5 joint\(s\) of 'arm' cannot hold an orientation.*rotation: free"):
        # With its tool straight down, the wrist could undo the base's turn.
        load({"robot_type": "SO101", "init_qpos": [0, 0, 0, 0.5, 0, 1]}, {"EefPoseAction": {"rotation": "fixed"}})


def xacro_packages(folder, body):
    """The robot's package, beside another that has its macro and mesh."""
    top = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'
    (parts := folder / "src" / "parts_description").mkdir(parents=True)
    (own := folder / "src" / "arm_description" / "urdf").mkdir(parents=True)
    trimesh.creation.box((0.1, 0.1, 0.1)).export(parts / "block.stl")
    segment = link("${name}", shapes=shape('<mesh filename="package://parts_description/block.stl"/>'))
    segment += joint("${name}_joint", "${parent}", "${name}", (0, 1, 0), ("${-pi / 2}", "${pi / 2}"), (0, 0, "${up}"))
    (parts / "segment.xacro").write_text(
        top.format(f'<xacro:macro name="segment" params="name parent up">{segment}</xacro:macro>')
    )
    (file := own / "arm.urdf.xacro").write_text(top.format(link("foot") + body))
    return str(file)


def test_a_xacro_file_is_expanded(tmp_path):
    body = (
        '<xacro:arg name="length" default="0.2"/><xacro:include filename="$(find parts_description)/segment.xacro"/>'
        '<xacro:segment name="lower" parent="foot" up="0.1"/>'
        '<xacro:segment name="upper" parent="lower" up="$(arg length)"/>'
    )
    description = load({"fpath": xacro_packages(tmp_path, body)}).robot.description
    assert description.joint_names == ["lower_joint", "upper_joint"]
    assert description.joints[1].upper == pytest.approx(math.pi / 2)
    assert body_poses(description, {})["upper"][2, 3] == pytest.approx(0.3)
    assert np.ptp(description.surface("upper"), axis=0) == pytest.approx([0.1] * 3)


def test_a_package_that_xacro_lacks_is_named(tmp_path):
    with pytest.raises(UserError, match=r"xacro cannot expand it.*absent_description"):
        load({"fpath": xacro_packages(tmp_path, '<xacro:include filename="$(find absent_description)/a.xacro"/>')})
