"""Default drives on models that nobody has tuned, against closed-form values."""

import math

import numpy as np
import pytest
import torch
from models import EXAMPLES, hold, joint, link, mimic, pendulum, task, urdf
from support import running

from rltask.assets.model import Model

G = 9.81
BACKENDS = ["physx", pytest.param("newton", marks=pytest.mark.slow)]


def desk_arm(folder):
    """Three level links of 0.1 m, with masses of 0.3, 0.2 and 0.1 kg."""
    elements, parent = [link("foot")], "foot"
    for index, mass in enumerate((0.3, 0.2, 0.1)):
        at = (0.1, 0, 0) if index else (0, 0, 0.5)
        elements += (
            link(f"link{index}", (0.1, 0.02, 0.02), (0.05, 0, 0), mass),
            joint(f"joint{index}", parent, f"link{index}", (0, 1, 0), (-2, 2), at, effort=3),
        )
        parent = f"link{index}"
    return urdf(folder, *elements)


DESK_ARM_TORQUES = [-G * (0.3 * 0.05 + 0.2 * 0.15 + 0.1 * 0.25), -G * (0.2 * 0.05 + 0.1 * 0.15), -G * 0.1 * 0.05]


@pytest.mark.parametrize("physics", BACKENDS)
@pytest.mark.parametrize("disable_gravity", [None, False])
def test_the_observed_effort_is_the_torque_of_gravity(tmp_path, disable_gravity, physics):
    with running(task({"fpath": desk_arm(tmp_path), "disable_gravity": disable_gravity}, physics=physics), 2) as env:
        observations, *_ = hold(env, 0, 30)
        np.testing.assert_allclose(observations["policy"][:, 6:], [DESK_ARM_TORQUES] * 2, rtol=0.02)


@pytest.mark.parametrize("physics", BACKENDS)
def test_zero_relative_actions_hold_a_small_arm_still(tmp_path, physics):
    with running(task({"fpath": desk_arm(tmp_path)}, {"RelativeJointPositionAction": {}}, physics=physics), 1) as env:
        hold(env, 0, 100)
        assert env.state.joint_pos().abs().max() < 1e-3


@pytest.mark.parametrize("robot_type", ["UR10", "Panda"])
def test_zero_relative_actions_hold_the_tcp_still(robot_type):
    with running(task({"robot_type": robot_type}, {"RelativeEefPoseAction": {"rotation": "fixed"}}), 1) as env:
        start = env.state.position(env.state.tcp())
        hold(env, 0, 100)
        assert (env.state.position(env.state.tcp()) - start).norm() < 1e-3


def test_a_continuous_joint_turns_for_ever(tmp_path):
    disc = urdf(
        tmp_path, link("foot"), link("disc"), joint("spin", "foot", "disc", (0, 0, 1), at=(0, 0, 0.2), velocity=10)
    )
    with running(task({"fpath": disc}, {"JointPositionAction": {}}), 1) as env:
        hold(env, 7, 60)
        assert (env.state.joint_pos().item(), env.state.joint_vel().item()) == pytest.approx((7, 0), abs=1e-3)
    with running(task({"fpath": disc}, {"RelativeJointPositionAction": {"scale": 0.1}}), 1) as env:
        angles = [hold(env, 1, 1)[0]["policy"][0, 0].item() for _ in range(200)]
    assert angles[-1] > 5 * math.pi
    np.testing.assert_allclose(np.diff(angles[10:]), 0.095, atol=0.008)


@pytest.mark.parametrize("physics", BACKENDS)
def test_mimic_joints_between_a_hinge_and_a_slider_have_the_models_units(tmp_path, physics):
    rack = urdf(
        tmp_path,
        *map(link, ("frame", "pinion", "rack", "rod", "dial")),
        joint("turn", "frame", "pinion", (0, 0, 1), (-2, 2)),
        joint("slide", "frame", "rack", (1, 0, 0), (-0.1, 0.1), slides=True, inside=mimic("turn", 0.03)),
        joint("push", "frame", "rod", (1, 0, 0), (-0.1, 0.1), slides=True),
        joint("show", "frame", "dial", (0, 0, 1), (-2, 2), inside=mimic("push", 20)),
    )
    robot = {"fpath": rack, "init_pos": [0, 0, 1], "control_parts": {"arm": ["turn", "push"]}}
    with running(task(robot, {"JointPositionAction": {}}, physics=physics), 1) as env:
        hold(env, [1, 0.05], 50)
        np.testing.assert_allclose(env.state.joint_pos()[0], [1, 0.03, 0.05, 1], rtol=0.01)


@pytest.mark.parametrize("physics", BACKENDS)
def test_friction_and_damping_mean_the_same_in_the_model_and_in_the_file(tmp_path, physics):
    def slider(dynamics=""):
        drop = joint("drop", "rail", "weight", (0, 0, 1), (-10, 10), slides=True, velocity=50, inside=dynamics)
        return urdf(tmp_path, link("rail", shapes=""), link("weight", mass=2), drop)

    rough, damped = slider('<dynamics friction="8"/>'), pendulum(tmp_path, inside='<dynamics damping="5"/>')
    objects = {
        "friction_in_model": (rough, {}),
        "friction_in_file": (slider(), {"friction": 8}),
        "friction_replaced": (rough, {"friction": 0}),
        "damping_in_model": (damped, {}),
        "damping_in_file": (pendulum(tmp_path), {"damping": 5}),
        "damping_replaced": (damped, {"damping": 2.5}),
    }
    articulations = [
        {"uid": uid, "fpath": file, "joint_drive_props": props, "init_pos": [index + 1, 0, 0]}
        for index, (uid, (file, props)) in enumerate(objects.items())
    ]
    keys = {"articulation": articulations, "ground": False, "physics_config": {"gravity": [0, 0, -8]}}
    with running(task({"fpath": damped}, physics=physics, **keys), 1) as env:
        hold(env, 0, 25)
        speeds = [env.state.joint_vel(uid).item() for uid in list(objects)[:3]]
        angles = [env.state.joint_pos(uid).item() for uid in list(objects)[3:]]
    # After one second, 16 N of weight against 8 N of friction, and 0.4 N m against the damping.
    np.testing.assert_allclose(speeds, [-4, -4, -8], rtol=0.03)
    np.testing.assert_allclose(angles, [0.4 / 5, 0.4 / 5, 0.4 / 2.5], rtol=0.03)


def test_a_usd_robot_keeps_its_authored_gains_unless_the_file_gives_others(tmp_path):
    from pxr import Usd, UsdPhysics

    stage = Usd.Stage.Open(Usd.Stage.Open(str(Model(desk_arm(tmp_path)).usd_file(visuals=False))).Flatten())
    for prim in stage.Traverse():
        if prim.GetName() in ("joint0", "joint1"):
            drive = UsdPhysics.DriveAPI.Apply(prim, "angular")
            # USD's gains are per degree.
            drive.CreateStiffnessAttr(math.radians(30)), drive.CreateDampingAttr(math.radians(2))
    stage.Export(file := str(tmp_path / "arm.usda"))
    robot = {"fpath": file, "disable_gravity": False, "joint_drive_props": {"stiffness": {"joint1": 10}}}
    with running(task(robot), 1) as env:
        hold(env, 0, 50)
        sag = env.state.joint_pos()[0].numpy()
        np.testing.assert_allclose(env.scene["robot"].data.joint_damping.torch[0, :2], [2, 2], rtol=1e-4)
    np.testing.assert_allclose(sag[:2], np.divide(DESK_ARM_TORQUES[:2], [-30, -10]), rtol=0.03)
    assert abs(sag[2]) < 1e-3


def test_scales_are_per_joint(tmp_path):
    with running(task({"fpath": desk_arm(tmp_path)}, {"JointPositionAction": {"scale": {"joint[01]": 0.2}}}), 1) as env:
        hold(env, [1, -1, 0.5], 30)
        np.testing.assert_allclose(env.state.joint_pos()[0], [0.2, -0.2, 0.5], atol=1e-3)


@pytest.mark.parametrize("rotation", ["free", "fixed_approach"])
def test_a_five_joint_arm_reaches_a_position(rotation):
    goal = torch.tensor([0.2, 0.1, 0.06])
    with running(task({"robot_type": "SO101"}, {"EefPoseAction": {"rotation": rotation}}), 1) as env:
        start = env.state.transform(env.state.tcp())[0]
        hold(env, goal, 40)
        end = env.state.transform(env.state.tcp())[0]
    assert (end[:3, 3] - goal).norm() < 0.002
    assert (end[:3, 2] @ start[:3, 2] > 0.9995) == (rotation == "fixed_approach")


def test_a_five_joint_arm_tilts_its_approach():
    with running(task({"robot_type": "SO101"}, {"EefPoseAction": {"rotation": "approach"}}), 1) as env:
        start = env.state.transform(env.state.tcp())[0]
        # A tilt about the environment's y axis keeps the tool in the plane of the arm.
        hold(env, [*start[:3, 3], *(-0.4 * start[1, :2])], 40)
        end = env.state.transform(env.state.tcp())[0]
    assert (end[:3, 3] - start[:3, 3]).norm() < 0.002
    assert torch.acos(end[:3, 2] @ start[:3, 2]) == pytest.approx(0.4, abs=0.02)


def test_a_joint_that_runs_away_ends_its_episode_as_invalid():
    never = {"func": "joint_in_range", "params": {"entity_cfg": "robot", "range": [8, 9]}}
    robot = {"fpath": str(EXAMPLES / "ur_description/urdf/ur3_robot.urdf")}
    with running(task(robot, rl_task={"success": {"never": never}}), 3) as env:
        env.state.place_joints(None, torch.tensor([1]), torch.full((1, 6), 1e26))
        _, _, terminated, _, info = hold(env, 0, 1)
        assert terminated.tolist() == (~info["task_outcome"]["valid"]).tolist() == [False, True, False]
        assert hold(env, 0, 2)[4]["task_outcome"]["valid"].all()
