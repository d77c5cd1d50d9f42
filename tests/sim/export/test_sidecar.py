"""The sidecar alone is enough to drive the robot as the environment does."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sim.export.untrained import random_actor, save_run
from sim.terms import direct_task  # noqa: F401
from sim.terms.workbench import INIT_QPOS, array, raw, term, workbench
from support import examples, running

from rltask.declaration.agent import Agent
from rltask.env import registry
from rltask.export.export import export
from rltask.runs.selection import select

ACTIONS = {
    "gripper": term("ParallelGripperAction", binary=True, joint_names="left_finger_joint", closed_qpos=0.01),
    "finger": term("ParallelGripperAction", joint_names="right_finger_joint"),
    "absolute": term("JointPositionAction", joint_names="wrist_3_joint", scale=8),
    "relative": term("RelativeJointPositionAction", joint_names="shoulder_pan_joint", scale=0.1, clip=0.3),
    "offset": term("DefaultOffsetJointPositionAction", joint_names="shoulder_lift_joint", scale=0.2, clip=[-0.2, 0.4]),
    "limits": term("JointPositionToLimitsAction", joint_names="elbow_joint", scale=0.5),
    "velocity": term("JointVelocityAction", joint_names="wrist_2_joint", scale=0.3),
    "effort": term("JointEffortAction", joint_names="wrist_1_joint", scale=2),
}
OBSERVATIONS = {
    "scaled": {"mode": "modify", "name": "robot/qpos", "scale": 0.5},
    "speed": term("get_joint_velocities", entity_cfg={"uid": "ur", "joint_names": ["elbow_joint", "shoulder_pan.*"]})
    | {"clip": [-0.5, 1], "scale": [2, -3], "history_length": 3},
    "block": term("get_rigid_object_pose", entity_cfg="block", to_matrix=False) | {"group": "critic"},
}
RECURRENT = {"class_name": "RNNModel", "rnn_type": "lstm", "rnn_hidden_dim": 16, "rnn_num_layers": 1}


def exported(folder, task, agent, sizes, actions):
    actor = random_actor(agent, sizes, actions)
    return actor, export(select(save_run(folder, task, agent, actor)))["sidecar"]


def test_the_documented_controller_sets_the_targets_that_the_environment_sets(tmp_path):
    data = workbench({"actions": ACTIONS, "observations": OBSERVATIONS, "default_observations": ["robot/qpos"]})
    agent = Agent(actor=RECURRENT | {"hidden_dims": [16]}, obs_groups={"actor": ["critic", "policy"]}, clip_actions=1.5)
    actor, sidecar = exported(tmp_path, registry.read_task(data), agent, {"policy": 14, "critic": 21}, 8)
    exec(examples("export.md", "python")[0], names := {})
    controller, joints = names["Controller"](tmp_path / "export"), [j["name"] for j in sidecar["robot"]["joints"]]
    speed_joints = [joints.index(name) for name in sidecar["observations"][-1]["joints"]]
    with running(data, 1) as env:
        observations, _ = env.reset()
        assert joints == env.scene["ur"].joint_names
        start, tcp = raw(env), sidecar["robot"]["tcp"]["arm"]["init_pose"]
        assert np.allclose(tcp[:3], start.tcp.p, atol=1e-5)
        assert (Rotation.from_quat(tcp[3:]).inv() * start.tcp.r).magnitude() < 1e-4
        for _ in range(12):
            now = raw(env)
            block = [*now.block.p[0], *now.block.r[0].as_quat()]
            measured = {"robot/qpos": now.q[0], "speed": now.qd[0, speed_joints], "block": block}
            targets = controller(measured, dict(zip(joints, now.q[0], strict=True)))
            observations, *_ = env.step(actor(observations).clamp(-1.5, 1.5))
            commands = env.scene["ur"].actuators.target_command
            for action in sidecar["actions"]:
                (joint,) = action["joints"]
                simulated = array(getattr(commands, action["drive"]))[0, joints.index(joint)]
                assert targets[joint] == pytest.approx(simulated, abs=1e-4), action["name"]
    # A yaw of 90 degrees, as xyzw.
    assert sidecar["objects"]["block"]["pose"] == pytest.approx([-0.5, 0.4, 0.05, 0, 0, 0.5**0.5, 0.5**0.5])
    assert [joint["stiffness"] for joint in sidecar["robot"]["joints"]] == [1e5] * 3 + [0, 0, 1e5, 2e3, 2e3]


def test_tcp_actions_and_isaac_labs_terms(tmp_path):
    actions = {
        "arm": term("RelativeEefPoseAction", scale=0.03, rotation="yaw"),
        "hand": term("isaaclab.JointPositionAction", joint_names=[".*finger.*"], scale={"left.*": 0.01}),
    }
    observations = {
        "normal": term("normalize_robot_joint_data", joint_ids=[6]) | {"mode": "modify", "name": "robot/qpos"},
        "relative": term("isaaclab.joint_pos_rel") | {"modifiers": [term("isaaclab.bias", value=1)]},
    }
    task = registry.read_task(workbench({"actions": actions, "observations": observations}))
    _, sidecar = exported(tmp_path, task, Agent(), {"policy": 32}, 6)
    (arm, hand), (first, *_, last) = sidecar["actions"], sidecar["observations"]
    assert (arm["tcp"], arm["size"], arm["params"]["scale"], hand["start"]) == ("arm", 4, 0.03, 4)
    assert hand["joints"] == last["joints"][6:] == ["left_finger_joint", "right_finger_joint"]
    assert hand["resolved"] == {"scale": pytest.approx([0.01, 1]), "offset": pytest.approx(INIT_QPOS[6:])}
    assert [step["func"] for entry in (first, last) for step in entry["terms"]] == [
        "get_joint_positions",
        "normalize_robot_joint_data",
        "isaaclab.joint_pos_rel",
        "isaaclab.bias",
    ]


def test_a_manager_based_python_task(tmp_path):
    _, sidecar = exported(tmp_path, registry.find("PushCubeRL"), Agent(), {"policy": 59}, 6)
    (robot,), (action,), entries = sidecar["articulations"].values(), sidecar["actions"], sidecar["observations"]
    assert [joint["init_qpos"] for joint in robot["joints"]] == pytest.approx(INIT_QPOS)
    assert action["joints"] == [joint["name"] for joint in robot["joints"][:6]] and action["params"]["scale"] == 0.1
    assert entries[0]["size"] == 8 and entries[-1]["start"] + entries[-1]["size"] == 59


def test_a_direct_python_task(tmp_path):
    _, sidecar = exported(tmp_path, registry.find("DirectPuck-v0"), Agent(), {"policy": 3}, 1)
    assert sidecar["observations"] == [{"name": "policy", "group": "policy", "start": 0, "size": 3}]
    assert sidecar["actions"] == [{"name": "actions", "start": 0, "size": 1}] and sidecar["control_rate_hz"] == 50
