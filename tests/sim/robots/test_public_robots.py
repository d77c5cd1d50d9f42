"""The arms in example-robot-data, each from the block that `rltask inspect` prints and with nothing else set."""

import contextlib
import io

import numpy as np
import pytest
import torch
from models import EXAMPLES, cube, hold, task
from ruamel.yaml import YAML
from support import running

import rltask
from rltask.cli.inspection import inspect
from rltask.files import to_yaml

ARMS = {
    "so100": ("so_arm_description/urdf/so100.urdf", 5, 1),
    "so101": ("so_arm_description/urdf/so101.urdf", 5, 1),
    "z1": ("z1_description/urdf/z1.urdf", 6, 1),
    "xarm7": ("xarm_description/urdf/xarm7.urdf", 7, 0),
    "kinova": ("kinova_description/robots/kinova.urdf", 6, 0),
    "panda": ("panda_description/urdf/panda.urdf", 7, 2),
    "ur3": ("ur_description/urdf/ur3_robot.urdf", 6, 0),
    "ur5": ("ur_description/urdf/ur5_robot.urdf", 6, 0),
    "ur10": ("ur_description/urdf/ur10_robot.urdf", 6, 0),
}
"""Each file, with its numbers of arm joints and of hand joints."""


def marked(names):
    """Splitting these arms' meshes takes half a minute each on a fresh machine."""
    slow = ("so100", "z1", "xarm7", "kinova")
    return [pytest.param(name, marks=[pytest.mark.slow] * (name in slow)) for name in names]


@pytest.fixture(scope="module")
def blocks():
    return {}


@pytest.fixture
def robot(name, blocks):
    if name not in blocks:
        with contextlib.redirect_stdout(printed := io.StringIO()):
            inspect(name if name == "SO101" else str(EXAMPLES / ARMS[name][0]))
        text = printed.getvalue()
        blocks[name] = YAML(typ="safe").load(text[text.index("# At this start pose") :])["robot"]
    return blocks[name]


@pytest.mark.parametrize("name", marked(ARMS))
def test_it_holds_still_tracks_targets_and_stays_within_its_limits(name, robot):
    parts = robot["control_parts"]
    assert (len(parts["arm"]), len(parts.get("hand", ()))) == ARMS[name][1:]
    actions = {"RelativeJointPositionAction": {}} | ({"ParallelGripperAction": {}} if "hand" in parts else {})
    with running(task(robot, actions), 8, seed=7) as env:
        state, arm = env.state, slice(len(parts["arm"]))
        start, tcp = state.joint_pos()[:, arm], state.transform(state.tcp())[0]
        assert tcp[2, 2] < -0.98 and tcp[2, 3] > 0.05, "the tool points down, above the ground"
        hold(env, 0, 25)
        np.testing.assert_allclose(state.joint_pos()[:, arm], start, atol=1e-3)

        lower, upper = state.joint_limits()
        goal, action = (
            (start + torch.rand_like(start) * 0.3 - 0.15).clamp(lower[:, arm], upper[:, arm]),
            torch.zeros(env.action_space.shape),
        )
        overshoot = 0.0
        for _ in range(15):
            action[:, arm] = goal - state.joint_pos()[:, arm]
            env.step(action)
            overshoot = max(overshoot, ((state.joint_pos()[:, arm] - goal) * (goal - start).sign()).max().item())
        np.testing.assert_allclose(state.joint_pos()[:, arm], goal, atol=2e-3)
        assert overshoot < 0.03

        # Each environment leans one way, so that it meets its limits and the ground.
        lean, beyond = torch.randn_like(action).sign() * 0.5, 0.0
        for _ in range(80):
            _, _, terminated, *_ = env.step(torch.rand_like(action) * 2 - 1 + lean)
            beyond = max(beyond, (state.joint_pos() - state.joint_pos().clamp(lower, upper)).abs().max().item())
            assert not terminated.any()
        assert beyond < 0.03


@pytest.mark.parametrize("name", marked(["SO101", *(name for name, (_, _, fingers) in ARMS.items() if fingers)]))
def test_its_gripper_lifts_a_cube(name, robot, tmp_path):
    from rltask.assets.kinematics import body_poses, link_pose
    from rltask.declaration.robot import Robot

    model = Robot.model_validate(robot)
    x, y, _ = link_pose(body_poses(model.description, model.start_qpos), model.frames["tcp/arm"])[:3, 3].tolist()
    segments = [
        {"move": {"entity": "cube", "offset": [0, 0, 0.005], "tolerance": 0.004}},
        {"gripper": "close", "wait": 35},
        {"move": {"entity": "tcp", "offset": [0, 0, 0.06]}, "wait": 10},
    ]
    of_cube = {"object_grasped": {}, "object_at_rest": {}, "object_above_height": {"height": 0.06}}
    validators = {func: {"func": func, "params": {"entity_cfg": "cube", **params}} for func, params in of_cube.items()}
    spread = {"entity_cfg": "cube", "position_range": [[-0.02, -0.02, 0], [0.02, 0.02, 0]]}
    data = task(
        robot,
        {},
        {"events": {"cube": {"func": "randomize_rigid_object_pose", "params": spread}}},
        rigid_object=[cube(0.03, (x, y, 0.015))],
        task_program={"segments": segments, "validators": validators},
        max_episode_steps=120,
    )
    (path := tmp_path / "lift.yaml").write_text(to_yaml(data))
    assert rltask.record(path, tmp_path / "lifts.hdf5", 8, device="cpu", seed=7).successes == 8
