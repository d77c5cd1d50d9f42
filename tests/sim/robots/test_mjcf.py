"""Models in MuJoCo Menagerie's form, against MuJoCo itself."""

import mujoco
import numpy as np
import pytest
import torch
import trimesh
from models import cube, hold, task
from support import running

from rltask import UserError
from rltask.assets.model import Model

ARM = """<mujoco>
  <compiler angle="radian" meshdir="assets"/>
  <default><default class="arm">
    <joint axis="0 1 0" range="-2 2" armature="0.01" damping="0.1"/>
    <position kp="50" forcerange="-12 12"/>
    <default class="visual"><geom type="mesh" contype="0" conaffinity="0" group="2" density="0"/></default>
  </default></default>
  <asset><mesh file="bar.obj" scale="0.001 0.001 0.001"/>%s</asset>
  <worldbody><body name="base" childclass="arm">
    <geom type="cylinder" size="0.05 0.02" pos="0 0 0.02"/>
    <body name="upper" pos="0 0 0.4" quat="1 0 0 0.3">
      <joint name="pan" axis="0 0 1"/><joint name="lift" pos="-0.02 0 0" ref="0.2"/>
      <geom type="mesh" mesh="bar" pos="0.1 0 0"/>%s
      <body name="lower" pos="0.2 0 0" euler="0.3 0 0">
        <joint name="elbow"/><geom type="capsule" fromto="0 0 0 0.15 0 0" size="0.015"/>
        <site name="tool" pos="0.17 0 0"/>
      </body>
    </body>
  </body></worldbody>
  <actuator>
    <position class="arm" joint="pan"/><position class="arm" joint="lift"/><position class="arm" joint="elbow"/>
  </actuator>
</mujoco>"""
FINGER = """
  <body name="{0}_driver" pos="{1} 0 0.05" euler="0 0 {2}">
    <joint name="{0}_driver" range="0 0.7"/><geom size="0.005 0.01 0.03" pos="0 0 0.03"/>
    <body name="{0}_pad" pos="0 0 0.06"><joint name="{0}_pad"/><geom size="0.005 0.01 0.03" pos="0 0 0.03"/></body>
  </body>
  <body name="{0}_strut" pos="{1} 0 0.03" euler="0 0 {2}">
    <joint name="{0}_strut" pos="0.02 0 0"/><geom size="0.004 0.01 0.03" pos="0.02 0 0.03"/>
  </body>"""
HAND = f"""<mujoco>
  <compiler angle="radian"/>
  <default><joint axis="0 -1 0" range="-1 1" damping="0.01" armature="0.001"/><geom type="box"/></default>
  <worldbody><body name="base">
    <geom size="0.04 0.025 0.025" pos="0 0 0.025"/>
    {FINGER.format("left", 0.045, 0)}{FINGER.format("right", -0.045, np.pi)}
  </body></worldbody>
  <equality>
    <connect body1="left_strut" body2="left_pad" anchor="0.02 0 0.06" solref="0.005 1"/>
    <connect body1="right_strut" body2="right_pad" anchor="0.02 0 0.06" solref="0.005 1"/>
    <joint joint1="right_driver" joint2="left_driver" solref="0.005 1"/>
  </equality>
  <tendon>
    <fixed name="both"><joint joint="left_driver" coef="0.5"/><joint joint="right_driver" coef="0.5"/></fixed>
  </tendon>
  <actuator><position tendon="both" kp="100" forcerange="-5 5"/></actuator>
</mujoco>"""


def test_an_arm_stands_and_weighs_as_in_mujoco(tmp_path):
    (tmp_path / "assets").mkdir()
    trimesh.creation.box((200, 30, 30)).export(tmp_path / "assets" / "bar.obj")
    (tmp_path / "whole.xml").write_text(ARM % ("", ""))
    (tmp_path / "arm.xml").write_text(ARM % ('<mesh file="gone.obj"/>', '<geom class="visual" mesh="gone"/>'))
    data = mujoco.MjData(model := mujoco.MjModel.from_xml_path(str(tmp_path / "whole.xml")))
    data.qpos = [0.5, -0.3, 0.8]
    mujoco.mj_forward(model, data)
    with running(task({"fpath": str(tmp_path / "arm.xml")}, {"JointPositionAction": {}}), 1) as env:
        hold(env, data.qpos, 30)
        tcp = env.state.transform(env.state.tcp())[0]
        np.testing.assert_allclose(tcp[:3, 3], data.site("tool").xpos, atol=1e-4)
        np.testing.assert_allclose(tcp[:3, :3].flatten(), data.site("tool").xmat, atol=1e-3)
        np.testing.assert_allclose(env.state.joint_effort()[0], data.qfrc_bias, atol=0.005)
        assert env.scene["robot"].data.joint_effort_limits.torch[0].tolist() == [12] * 3


def test_a_hand_with_closed_loops_is_mounted_and_grasps(tmp_path):
    (file := tmp_path / "hand.xml").write_text(HAND)
    robot = {
        "robot_type": "UR5",
        "urdf_cfg": {"components": [{"component_type": "hand", "urdf_path": str(file)}]},
        "solver_cfg": {"arm": {"tcp": [0, 0, 0.15], "end_link_name": "tool0"}},
    }
    actions = {"EefPoseAction": {"rotation": "fixed"}, "ParallelGripperAction": {}}
    signals = {"signals": {"held": {"func": "object_grasped", "params": {"entity_cfg": "cube"}}}}
    with running(task(robot, actions, rigid_object=[cube(0.03, (-0.5, -0.1, 0.015))], rl_task=signals), 1) as env:
        for height, hand in ((0.15, 1), (0.025, 1), (0.025, -1), (0.15, -1)):
            hold(env, [-0.5, -0.1, height, hand], 20)
        assert env.measurement("signals.held") and env.state.position("cube")[0, 2] > 0.13
        assert torch.allclose(env.state.joint_pos()[0, 6:].abs(), env.state.joint_pos()[0, 6], atol=0.02)


def test_a_scene_of_several_bodies_is_refused(tmp_path):
    bodies = "".join(f'<body name="{name}"><joint/><geom size="1"/></body>' for name in ("arm", "ball"))
    (file := tmp_path / "scene.xml").write_text(f"<mujoco><worldbody>{bodies}</worldbody></mujoco>")
    with pytest.raises(UserError, match="Name the robot's own file, not a scene"):
        Model(str(file)).describe()
