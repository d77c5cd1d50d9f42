"""Grippers of each kind, with default settings."""

import numpy as np
import pytest
import torch
from models import BUILTIN_HAND, boxes, cube, finger, gantry, hold, linkage_hand, shape, task
from support import running

import rltask
from rltask.files import to_yaml

GRASPED = {"func": "object_grasped", "params": {"entity_cfg": "cube"}}
SIGNALS = {"signals": {"held": GRASPED, "still": {"func": "object_at_rest", "params": {"entity_cfg": "cube"}}}}
BY_JOINTS = {"JointPositionAction": {}, "ParallelGripperAction": {}}
BY_TCP = {"EefPoseAction": {"rotation": "fixed"}, "ParallelGripperAction": {}}


def hooked_palm(folder):
    """The palm and a fixed finger as one L-shaped mesh. The finger's inner face is at y = 0.018."""
    boxes(((0.02, 0.1, 0.02), (0, 0, 0)), ((0.02, 0.01, 0.09), (0, 0.023, -0.05))).export(folder / "hook.stl")
    return shape(f'<mesh filename="{folder}/hook.stl"/>')


HANDS = {
    "mirrored": lambda folder: (
        gantry(folder, finger("left", 1, 1, (0, 0.03)), finger("right", -1, 1, (-0.03, 0))),
        [0.03, -0.03],
        [0, 0],
    ),
    "closing upwards": lambda folder: (
        gantry(folder, finger("left", 1, -1, (0, 0.03), 0.03), finger("right", -1, 1, (0, 0.03), -0.03)),
        [0, 0],
        [0.03, 0.03],
    ),
    "one jaw": lambda folder: (
        gantry(folder, finger("jaw", -1, -1, (0, 0.06), 0.018), palm=hooked_palm(folder)),
        [0.06],
        [0],
    ),
}


@pytest.mark.parametrize("kind", HANDS)
def test_it_opens_closes_and_holds(tmp_path, kind):
    file, opened, closed = HANDS[kind](tmp_path)
    keys = {"rigid_object": [cube(0.03, (0.25, 0, 0.015))], "rl_task": SIGNALS}
    with running(task({"fpath": file, "init_qpos": [0, *opened]}, BY_JOINTS, **keys), 2) as env:
        hold(env, [0, 1], 15)
        # With the single jaw, the cube stands 3 mm from the fixed finger, well inside the hull of its mesh.
        np.testing.assert_allclose(env.state.position("cube"), [[0.25, 0, 0.015]] * 2, atol=2e-4)
        np.testing.assert_allclose(env.state.joint_pos()[:, 1:], [opened] * 2, atol=3e-4)
        assert not env.measurement("signals.held").any()

        env.state.place("cube", torch.tensor([1]), torch.tensor([[1, 1, 0.015, 0, 0, 0, 1]]))
        hold(env, [0, -1], 15)
        hold(env, [0.2, -1], 25)
        assert env.measurement("signals.held").tolist() == [True, False]
        assert env.state.position("cube")[0, 2] == pytest.approx(0.215, abs=0.003)
        np.testing.assert_allclose(env.state.joint_pos()[1, 1:], closed, atol=3e-4)


@pytest.mark.parametrize("kind", HANDS)
def test_a_program_works_it(tmp_path, kind):
    file, opened, _ = HANDS[kind](tmp_path)
    segments = [{"gripper": "open"}, {"gripper": "close"}, {"move": {"entity": "tcp", "offset": [0, 0, 0.1]}}]
    lifted = {"func": "object_above_height", "params": {"entity_cfg": "cube", "height": 0.1}}
    program = {"segments": segments, "validators": {"held": GRASPED, "lifted": lifted}}
    data = task({"fpath": file, "init_qpos": [0, *opened]}, {}, task_program=program, max_episode_steps=80)
    (path := tmp_path / "program.yaml").write_text(to_yaml(data | {"rigid_object": [cube(0.03, (0.25, 0, 0.015))]}))
    assert rltask.record(path, tmp_path / "out.hdf5", 1, device="cpu").successes == 1


def test_open_and_closed_positions_and_finger_links_can_be_given(tmp_path):
    file, opened, _ = HANDS["mirrored"](tmp_path)
    hand = {"open_qpos": {"left_slide": 0.02}, "closed_qpos": {"left.*": 0.005, "right.*": -0.002}}
    named = {"func": "object_grasped", "params": {"entity_cfg": "cube", "finger_links": ["left", "palm"]}}
    keys = {"rigid_object": [cube(0.03, (0.25, 0, 0.015))], "rl_task": {"signals": {"held": GRASPED, "named": named}}}
    with running(task({"fpath": file, "init_qpos": [0, *opened]}, {"ParallelGripperAction": hand}, **keys), 2) as env:
        env.state.place("cube", torch.tensor([1]), torch.tensor([[1, 1, 0.015, 0, 0, 0, 1]]))
        hold(env, 1, 10)
        np.testing.assert_allclose(env.state.joint_pos()[1, 1:], [0.02, -0.03], atol=3e-4)
        hold(env, -1, 15)
        np.testing.assert_allclose(env.state.joint_pos()[1, 1:], [0.005, -0.002], atol=3e-4)
        assert env.measurement("signals.held")[0] and not env.measurement("signals.named")[0]


@pytest.mark.parametrize(("size", "mass"), [(0.01, None), (0.03, None), (0.04, 0.1), (0.06, 0.5)])
@pytest.mark.parametrize("robot_type", ["Panda", "UR10"])
def test_closed_fingers_stop_at_the_surface_and_carry_the_object(robot_type, size, mass):
    robot = {"robot_type": robot_type} | (
        {} if robot_type == "Panda" else {"urdf_cfg": BUILTIN_HAND, "init_rot": [0, 0, 168]}
    )
    thing = cube(size, (0.55, 0, size / 2), mass_props={"mass": mass})
    with running(task(robot, BY_TCP, rigid_object=[thing], rl_task=SIGNALS), 1) as env:
        hold(env, [0.55, 0, 0.15, 1], 40)
        tcp = env.state.pose(env.state.tcp())
        # The cube is turned to face the fingers.
        env.state.place("cube", torch.tensor([0]), torch.cat([torch.tensor([[0.55, 0, size / 2]]), tcp[:, 3:]], dim=1))
        grasp = [0.55, 0, max(size / 2 - 0.008, 0.012 if robot_type == "Panda" else 0.003)]
        hold(env, [*grasp, 1], 20)
        hold(env, [*grasp, -1], 15)
        for share in np.linspace(0, 1, 20):
            hold(env, [0.55, 0.2 * share, grasp[2] + 0.2 * share, -1], 1)
        hold(env, [0.55, 0.2, grasp[2] + 0.2, -1], 15)
        assert env.state.joint_pos()[0, -2:].sum() == pytest.approx(size, abs=0.002)
        np.testing.assert_allclose(env.state.position("cube")[0], [0.55, 0.2, 0.2 + size / 2], atol=0.004)
        assert env.measurement("signals.held") and env.measurement("signals.still")


@pytest.mark.parametrize("has_wrong_limits", [False, True])
def test_a_linkage_stays_within_its_limits(tmp_path, has_wrong_limits):
    robot = {"robot_type": "UR5", "urdf_cfg": linkage_hand(tmp_path, has_wrong_limits)}
    actions = {"RelativeEefPoseAction": {}, "ParallelGripperAction": {}}
    with running(task(robot, actions), 8) as env:
        hold(env, [0] * 6 + [-1], 30)
        np.testing.assert_allclose(env.state.joint_pos()[:, 6:].abs(), 0.7, atol=0.01)
        # Half of the hands are driven into the ground.
        downwards, lowest, widest = torch.zeros(8, 7), 1.0, 0.0
        downwards[4:, 2] = -1
        for _ in range(100):
            env.step(torch.rand(8, 7) * 2 - 1 + downwards)
            lowest = min(lowest, env.state.position(env.state.tcp())[:, 2].min().item())
            widest = max(widest, env.state.joint_pos()[:, 6:].abs().max().item())
    assert 0 < lowest < 0.18
    assert widest < 0.8
