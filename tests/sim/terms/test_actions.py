"""Each built-in action's targets against its definition, and the motion that follows."""

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from sim.terms.workbench import INIT_QPOS, array, raw, term, workbench
from support import running

from rltask.mdp.table import BUILTINS

ENVS = 4
JOINT_ACTIONS = {
    "absolute": term("JointPositionAction", joint_names="shoulder_pan_joint", scale=2, clip=[-0.1, 0.3]),
    "relative": term("RelativeJointPositionAction", joint_names="shoulder_lift_joint", scale=0.1, clip=0.5),
    "offset": term("DefaultOffsetJointPositionAction", joint_names="elbow_joint", scale=4),
    "limits": term("JointPositionToLimitsAction", joint_names="wrist_1_joint", scale=0.5),
    "velocity": term("JointVelocityAction", joint_names="wrist_2_joint", scale=0.5),
    "effort": term("JointEffortAction", joint_names="wrist_3_joint", scale=0.002),
    "hand": term("ParallelGripperAction", closed_qpos=0.01),
}


def test_joint_actions():
    with running(workbench({"actions": JOINT_ACTIONS}, physics_config={"gravity": [0, 0, 0]}), ENVS) as env:
        action = torch.tensor([[-0.9], [-0.2], [0.25], [0.8]]).repeat(1, 7)
        a, before = array(action)[:, 0], raw(env)
        env.step(action)
        lower, upper = before.limits[0].T
        expected = [
            2 * np.clip(a, -0.1, 0.3),
            before.q[:, 1] + 0.1 * np.clip(a, -0.5, 0.5),
            np.clip(INIT_QPOS[2] + 4 * a, lower[2], upper[2]),
            np.interp(0.5 * a, [-1, 1], [lower[3], upper[3]]),
            *[np.interp(a, [-1, 1], [0.01, 0.04])] * 2,
        ]
        targets = env.scene["ur"].actuators.target_command
        np.testing.assert_allclose(array(targets.position)[:, [0, 1, 2, 3, 6, 7]].T, expected, atol=1e-5)
        assert expected[2][-1] == upper[2]

        env.reset()
        still = torch.tensor([0, 0, 0, INIT_QPOS[3] / upper[3] * 2, 0, 0, 1], dtype=torch.float32).repeat(ENVS, 1)
        for column in (4, 5):
            moving = still.clone()
            moving[:, column] = action[:, column]
            env.reset()
            for _ in range(10):
                env.step(moving)
            if column == 4:
                np.testing.assert_allclose(raw(env).qd[:, 4], 0.5 * a, atol=0.02)
        # A free wrist gains speed in proportion to its torque.
        np.testing.assert_allclose(array(targets.effort)[:, 5], 0.002 * a, rtol=1e-5)
        per_torque = raw(env).qd[:, 5] / (0.002 * a)
        assert per_torque.min() > 10
        np.testing.assert_allclose(per_torque, per_torque.mean(), rtol=0.1)


def test_binary_gripper():
    actions = {"hand": term("ParallelGripperAction", binary=True, open_qpos=0.03)}
    with running(workbench({"actions": actions}), ENVS) as env:
        for _ in range(12):
            env.step(torch.tensor([[-0.01], [0.01], [-5], [5]]))
        np.testing.assert_allclose(raw(env).q[:, 6:], [[0, 0], [0.03, 0.03]] * 2, atol=1e-3)


def turns(rotation, values):
    """The rotation that the last values of an action stand for."""
    return Rotation.from_rotvec({"full": values, "yaw": values[:, :1] * [0, 0, 1], "fixed": 0 * values}[rotation])


WIDTHS = [("full", 6), ("yaw", 4), ("fixed", 3)]


@pytest.mark.parametrize(("rotation", "width"), WIDTHS)
def test_absolute_ik_reaches_the_pose(rotation, width):
    data = workbench({"actions": {"arm": term("EefPoseAction", rotation=rotation)}})
    data["robot"]["disable_gravity"] = True
    with running(data, ENVS) as env:
        start = raw(env).tcp
        wanted = np.random.default_rng(0).uniform(-1, 1, (ENVS, 6)) * ([0.15] * 3 + [0.4] * 3)
        wanted[:, :3] += start.p
        for _ in range(25):
            env.step(torch.tensor(wanted[:, :width]))
        reached = raw(env).tcp
        np.testing.assert_allclose(reached.p, wanted[:, :3], atol=1e-3)
        assert (reached.r.inv() * turns(rotation, wanted[:, 3:]) * start.r).magnitude().max() < 2e-3


@pytest.mark.parametrize(("rotation", "width"), WIDTHS)
def test_relative_ik_aims_at_the_moved_pose(rotation, width):
    arm = term("RelativeEefPoseAction", rotation=rotation, scale=0.01, rotation_scale=0.02, damping=0.01)
    with running(workbench({"actions": {"arm": arm}}), ENVS) as env:
        start = raw(env).tcp
        for action in np.random.default_rng(0).uniform(-1, 1, (3, ENVS, 6)):
            before = raw(env).tcp
            env.step(torch.tensor(action[:, :width]))
            env.state.place_joints(None, env.select_envs(None), env.state.joint_targets("position"))
            env.sim.forward()
            aimed = raw(env).tcp
            np.testing.assert_allclose(aimed.p - before.p, 0.01 * action[:, :3], atol=4e-4)
            base = start.r if rotation == "fixed" else before.r
            assert (aimed.r.inv() * turns(rotation, 0.02 * action[:, 3:]) * base).magnitude().max() < 1e-3


def test_no_action_is_left_out():
    tested = {block["func"] for block in JOINT_ACTIONS.values()} | {"EefPoseAction", "RelativeEefPoseAction"}
    assert tested == set(BUILTINS["action"])
