import math
import shutil

import numpy as np
import pytest
import torch
import trimesh
from arms import write_arm
from support import deployment, running

from rltask import UserError
from rltask.assets.model import Model


def scene(robot, **changes):
    actions = {"arm": {"func": "DefaultOffsetJointPositionAction"}, "hand": {"func": "ParallelGripperAction"}}
    return deployment(**{"robot": robot, "env": {"actions": actions}, "rl_task": None, "rigid_object": []} | changes)


def hold(env, action, steps=25):
    for _ in range(steps):
        env.step(torch.tensor(action).expand(env.num_envs, -1))


@pytest.mark.parametrize("form", ["urdf", "usd"])
def test_an_awkward_arm_holds_its_pose_names_its_tool_and_its_mimic_finger_follows(tmp_path, form):
    path = write_arm(tmp_path)
    tool = {"end_link_name": "tool"}
    if form == "usd":
        path = shutil.copy(Model(str(path)).usd_file(visuals=False), tmp_path / "arm.usdc")
        tool = {"end_link_name": "forearm", "tcp": [0.3, 0, 0]}
    robot = {"fpath": str(path), "init_qpos": [0.2, 1, 0, 0], "init_pos": [0.1, 0, 0], "solver_cfg": {"arm": tool}}
    with running(scene(robot), 2) as env:
        hold(env, [0.0, 0.0, 0.5])
        expected = [0.1 + 0.3 * (math.cos(0.2) + math.cos(1.2)), 0.3 * (math.sin(0.2) + math.sin(1.2)), 0.4]
        np.testing.assert_allclose(env.state.position(env.state.tcp()), [expected] * 2, atol=1e-3)
        np.testing.assert_allclose(env.state.joint_pos(), [[0.2, 1, 0.03, -0.03]] * 2, atol=1e-3)
        asset = env.scene["robot"]
        assert asset.data.joint_pos_limits.torch[0, 1].tolist() == pytest.approx([0.5, 2.5])
        forearm = asset.body_names.index("forearm")
        assert asset.data.body_mass.torch[0, forearm].item() == pytest.approx(1.5)
        assert asset.data.body_com_pos_b.torch[0, forearm, 0].item() == pytest.approx((0.1 + 0.5 * 0.25) / 1.5)


HAND = {"components": [{"component_type": "hand", "urdf_path": "DH_PGI_140_80/DH_PGI_140_80.urdf"}]}


@pytest.mark.parametrize(
    ("robot", "urdf", "frame", "reach", "turn"),
    [
        ({"robot_type": "UR5", "urdf_cfg": HAND}, "ur_description/urdf/ur5_robot.urdf", "tool0", 0.16, [-1, -1, 1]),
        ({"robot_type": "Panda"}, "panda_description/urdf/panda.urdf", "panda_hand_tcp", 0, [1, 1, 1]),
    ],
    ids=["UR5", "Panda"],
)
def test_a_builtin_robot_has_the_kinematics_that_pinocchio_finds(robot, urdf, frame, reach, turn):
    from importlib.metadata import distribution

    import pinocchio

    robots = distribution("example-robot-data").locate_file("cmeel.prefix/share/example-robot-data/robots")
    model = pinocchio.buildModelFromUrdf(f"{robots}/{urdf}")
    with running(scene(robot), 2) as env:
        arm = env.action_manager.total_action_dim - 1
        hold(env, [*[0.2, -0.3, 0.1, -0.2, 0.3, 0.1, 0.2][:arm], -0.5])
        joints = env.state.joint_pos()[1].double().numpy()
        pinocchio.framesForwardKinematics(model, data := model.createData(), joints[: model.nq])
        expected = data.oMf[model.getFrameId(frame)].act(np.array([0, 0, reach])) * turn
        np.testing.assert_allclose(env.state.position(env.state.tcp())[1], expected, atol=1e-4)
        np.testing.assert_allclose(joints[-2:], 0.01, atol=1e-3)


def test_each_shape_and_body_type_rests_where_it_should(tmp_path):
    trimesh.creation.box((100, 100, 60)).export(tmp_path / "in millimetres.stl")
    mesh = {"shape_type": "Mesh", "fpath": str(tmp_path / "in millimetres.stl"), "scale": [0.001] * 3}
    shapes = {
        "ball": {"shape_type": "Sphere", "radius": 0.04},
        "dosé": {"shape_type": "Cylinder", "radius": 0.05, "height": 0.1},
        "mesh": mesh,
        "on_shelf": {"shape_type": "Cube", "size": [0.04] * 3},
    }
    objects = [
        {"uid": uid, "shape": shape, "init_pos": [1, 0.3 * i, 0.2]} for i, (uid, shape) in enumerate(shapes.items())
    ]
    objects.append({"uid": "floating", "shape": shapes["ball"], "body_type": "kinematic", "init_pos": [1, -0.5, 0.5]})
    shelf = {"uid": "shelf", "shape": mesh, "init_pos": [1, 0.9, 0.1]}
    loose = {"uid": "loose", "fpath": str(write_arm(tmp_path)), "fix_base": False, "init_pos": [-1, 0, 1]}
    data = scene({"robot_type": "Panda"}, rigid_object=objects, background=[shelf], articulation=[loose])
    with running(data, 2) as env:
        hold(env, [0.0] * 8)
        heights = {uid: env.state.position(uid)[1, 2].item() for uid in (*shapes, "floating")}
        assert heights == pytest.approx(
            {"ball": 0.04, "dosé": 0.05, "mesh": 0.03, "on_shelf": 0.15, "floating": 0.5}, abs=2e-3
        )
        assert env.state.position("loose")[1, 2] < 0.5
        env.reset()
        assert env.state.position("loose")[1].tolist() == pytest.approx([-1, 0, 1], abs=1e-5)


def test_an_empty_mesh_is_refused_by_name(tmp_path):
    (tmp_path / "empty.stl").touch()
    mesh = {"uid": "mesh", "shape": {"shape_type": "Mesh", "fpath": str(tmp_path / "empty.stl")}}
    with pytest.raises(UserError, match=r"empty\.stl"), running(scene({"robot_type": "Panda"}, rigid_object=[mesh]), 1):
        pass
