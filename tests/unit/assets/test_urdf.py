import math

import numpy as np
import pytest
import trimesh
from arms import URDF, write_arm
from ruamel.yaml import YAML
from scipy.spatial.transform import Rotation
from support import command, deployment

from rltask import UserError
from rltask.assets.model import Model
from rltask.assets.transforms import roll_pitch_yaw, transform
from rltask.env import registry


@pytest.mark.parametrize("rpy", [(0.3, -0.7, 2.0), (0.4, math.pi / 2, 1.0), (-2.0, -math.pi / 2, 0.0)])
def test_roll_pitch_yaw_are_about_fixed_axes_and_survive_gimbal_lock(rpy):
    matrix = transform(rpy=rpy)
    np.testing.assert_allclose(matrix[:3, :3], Rotation.from_euler("xyz", rpy).as_matrix(), atol=1e-12)
    np.testing.assert_allclose(transform(rpy=roll_pitch_yaw(matrix)), matrix, atol=1e-12)


def test_fixed_links_become_frames_of_their_body(tmp_path):
    description = Model(str(write_arm(tmp_path))).describe()
    assert description.joint_names == ["pan", "elbow", "left_slide", "right_slide"]
    assert description.body_names == ["world", "upper_arm", "forearm", "left", "right"]
    assert description.links["tool"].body == "forearm"
    np.testing.assert_allclose(
        description.links["tool"].offset, transform((0.3, 0, 0), (0, math.pi / 2, 0)), atol=1e-12
    )
    assert description.joints[0].upper == math.inf and description.joints[3].mimic.multiplier == -1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("block.stl", "lost.stl", "cannot find 'package://awkward_description/meshes/lost.stl'"),
        ('type="continuous"', 'type="planar"', "joint 'pan' is of type 'planar'"),
        ('<parent link="forearm"/>', '<parent link="forarm"/>', "Did you mean 'forearm'"),
        ('lower="0.5" upper="2.5"', 'lower="2.5" upper="0.5"', "joint 'elbow' has limits"),
        ('mimic joint="left_slide"', 'mimic joint="left_slid"', "Did you mean 'left_slide'"),
        ('xyz="0.3 0 0"', 'xyz="0.3 0"', "needs 3 finite"),
        ('size="0.3 0.04 0.04"', 'size="0.3 0.04"', "<box size=.* needs 3 finite"),
        ('axis xyz="0 1 0"', 'axis xyz="0 0 0"', "joint 'left_slide' has no length"),
        ("</robot>", "", "no element found"),
        ('<link name="tool"/>', '<link name="tool"/><link name="stray"/>', "one tree"),
    ],
)
def test_a_faulty_urdf_is_refused_with_its_cause(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message):
        Model(str(write_arm(tmp_path, URDF.replace(old, new)))).describe()


def test_conversion_is_cached_by_content_and_not_by_place(tmp_path, monkeypatch):
    monkeypatch.setenv("RLTASK_CACHE", str(tmp_path / "cache"))
    first, moved = (write_arm(tmp_path / name) for name in "ab")
    converted = Model(str(first)).usd_file(visuals=False)
    written = converted.stat().st_mtime_ns
    assert Model(str(moved)).usd_file(visuals=False) == converted and converted.stat().st_mtime_ns == written
    trimesh.creation.box((0.1, 0.1, 0.2)).export(moved.parents[1] / "meshes" / "block.stl")
    assert Model(str(moved)).usd_file(visuals=False) != converted


def test_a_collision_mesh_that_cannot_be_read_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("RLTASK_CACHE", str(tmp_path / "cache"))
    arm = write_arm(tmp_path)
    (arm.parents[1] / "meshes" / "block.stl").write_text("version git-lfs\noid sha256:0\nsize 684\n")
    with pytest.raises(UserError, match=r"block\.stl"):
        Model(str(arm)).usd_file(visuals=False)


def test_inspect_prints_a_robot_block_that_loads(tmp_path):
    printed = command("inspect", write_arm(tmp_path))
    assert printed.returncode == 0, printed.stderr
    assert "left_slide" in printed.stdout.partition("robot:")[0]
    block = YAML(typ="safe").load("robot:" + printed.stdout.partition("\nrobot:")[2])
    data = deployment(**block)
    del data["env"]["observations"]["qpos"]
    robot = registry.read_task(data).deployment.robot
    assert robot.parts == {"arm": ["pan", "elbow"], "hand": ["left_slide", "right_slide"]}
    assert robot.init_qpos[2:] == [0.04, -0.04]
    assert "It reaches 0.5" in printed.stdout and "left_slide is closed at 0 and open at 0.04" in printed.stdout
