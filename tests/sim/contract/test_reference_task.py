"""PushCubeConfiguredRL-v1 against its published values, as PhysX holds them."""

import math

import pytest
import torch
from isaaclab.utils.math import matrix_from_quat
from sim.contract.scenarios import (
    CUBE,
    GOAL,
    INIT_QPOS,
    QF,
    QPOS,
    QVEL,
    TCP,
    cube_position,
    dh_tcp,
    joint_positions,
    put_cube,
    still,
)


def held(env, uid, attribute):
    """A property of the first environment, read back from PhysX."""
    return env.scene[uid].root_view.get_attribute(attribute).numpy()[0].ravel().tolist()


def test_timing_and_sizes(env):
    assert (env.physics_dt, env.cfg.decimation, env.max_episode_length) == (0.01, 4, 100)
    assert env.single_action_space.shape == (6,)
    assert env.single_observation_space["policy"].shape == (59,)


def test_the_tool_starts_pointing_down_on_the_cubes_side(env):
    tcp = env.reset()[0]["policy"][:, TCP].view(-1, 4, 4)
    assert torch.allclose(joint_positions(env), torch.tensor(INIT_QPOS), atol=1e-6)
    assert torch.allclose(tcp[:, :2, 3], torch.tensor([-0.69, -0.16]), atol=0.01)
    assert torch.allclose(tcp[:, :3, 2], torch.tensor([0.0, 0.0, -1.0]), atol=0.01)


def test_the_observation_holds_what_it_says(env):
    for _ in range(5):
        seen = env.step(torch.linspace(-1, 1, 36).view(6, 6))[0]["policy"]
    robot, cube = env.scene["Manipulator"].data, env.scene["cube"].data
    q, (low, high) = joint_positions(env), robot.joint_pos_limits.torch.unbind(2)
    assert robot.joint_names[:6] == [
        f"{name}_joint" for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
    ]
    assert torch.allclose(seen[:, QPOS], torch.cat([((q - low) / (high - low))[:, :6], q[:, 6:]], dim=1), atol=1e-6)
    assert torch.equal(seen[:, QVEL], robot.joint_vel.torch) and seen[:, QVEL].abs().max() > 0.5
    assert 0 < seen[:, QF].abs().max() <= 500
    assert torch.allclose(seen[:, TCP].view(-1, 4, 4), dh_tcp(q), atol=1e-3)
    pose = seen[:, CUBE].view(-1, 4, 4)
    assert torch.allclose(pose[:, :3, 3], cube_position(env), atol=1e-6)
    assert torch.allclose(pose[:, :3, :3], matrix_from_quat(cube.root_link_pose_w.torch[:, 3:]), atol=1e-6)
    assert torch.equal(seen[:, GOAL], env.targets["goal_pose"][:, :3])


def test_the_robots_masses_and_drives(env):
    """The arm's masses are those of ROS-Industrial's UR10. The last link also carries the 0.9 kg gripper."""
    masses = [4.0, 7.778, 12.93, 3.87, 1.96, 1.96, 0.202 + 0.9, 0.05, 0.05]
    assert held(env, "Manipulator", "articulation_body_mass") == pytest.approx(masses, rel=1e-4)
    for quantity, value in {"stiffness": 1e5, "damping": 1e3, "max_velocity": 2, "max_force": 500}.items():
        assert held(env, "Manipulator", f"articulation_dof_{quantity}") == pytest.approx([value] * 8, rel=1e-4)
    assert not any(held(env, "Manipulator", "articulation_body_disable_gravity"))
    assert held(env, "Manipulator", "articulation_dof_limit")[12:] == pytest.approx([0, 0.04, 0, 0.04])


def test_the_cubes_mass_material_and_offsets(env):
    assert held(env, "cube", "rigid_body_mass") == pytest.approx([2])
    assert held(env, "cube", "rigid_body_inertia")[::4] == pytest.approx([2 * 0.1**2 / 6] * 3, rel=1e-3)
    assert held(env, "cube", "rigid_body_shape_friction_and_restitution") == pytest.approx([1, 0.8, 0.1])
    assert held(env, "cube", "rigid_body_contact_offset") == pytest.approx([0.003])
    assert held(env, "cube", "rigid_body_rest_offset") == pytest.approx([0.001])


def test_the_cubes_damping_and_speed_limits_in_flight(env):
    put_cube(env, [1.0, 1.0, 1.0])
    thrown = torch.zeros(6, 6)
    thrown[0, 0], thrown[1, 5], thrown[2, 0], thrown[3, 5] = 0.5, 0.5, 9.0, 9.0
    env.scene["cube"].write_root_com_velocity_to_sim_index(root_velocity=thrown)
    env.step(still(env))
    velocity, decay = env.scene["cube"].data.root_com_vel_w.torch, math.exp(-2 * 0.04)
    assert [velocity[0, 0], velocity[1, 5]] == pytest.approx([0.5 * decay] * 2, rel=0.01)
    assert 0.9 < velocity[2, 0] <= 1.001 and 0.9 < velocity[3, 5] <= 1.001
    assert velocity[4, 2] == pytest.approx(-9.81 * 0.04, rel=0.06)


def test_resets_cover_the_declared_ranges(env):
    """The goal is a live (num_envs, 7) tensor of local xyz and xyzw."""
    live = env.targets["goal_pose"]
    samples = [(env.reset(), cube_position(env), live.clone())[1:] for _ in range(60)]
    cubes, goals = (torch.cat(column) for column in zip(*samples, strict=True))
    assert env.targets["goal_pose"] is live and live.shape == (6, 7)
    for values, low, high in (
        (cubes, [-0.8, -0.6, 0.05], [-0.4, -0.2, 0.05]),
        (goals, [-0.3, -0.3, 0.05], [0.3, 0.3, 0.05]),
    ):
        inside = torch.stack([values[:, :3].amin(0) - torch.tensor(low), torch.tensor(high) - values[:, :3].amax(0)])
        assert inside.min() > -1e-5 and inside.max() < 0.02
    assert (goals[:, 3:] == torch.tensor([0.0, 0.0, 0.0, 1.0])).all()


def test_a_relative_action_is_added_once_per_control_step(env):
    action = still(env)
    action[:, 5] = 0.3
    env.step(action)
    assert torch.allclose(joint_positions(env)[:, 5], torch.tensor(0.03), atol=0.002)


def test_rewards_are_the_sum_of_weight_times_value(env):
    """The cube lies under the tool and near the goal, so that every term is large enough to see."""
    put_cube(env, [-0.69, -0.16, 0.05])
    gaps = torch.tensor([0.3, 0.2, 0.15, 0.12, 0.11, 0.105])
    env.targets["goal_pose"][:, :3] = torch.stack([gaps - 0.69, 0 * gaps - 0.16, 0 * gaps + 0.3], dim=1)
    previous = None
    for action in torch.rand(3, 6, 6, generator=torch.Generator().manual_seed(0)) - 0.5:
        reward = env.step(action)[1]
        cube, goal, tcp = cube_position(env), env.targets["goal_pose"][:, :3], dh_tcp(joint_positions(env))[:, :3, 3]
        point = cube - 0.03 * (goal - cube) / (goal - cube).norm(dim=1, keepdim=True) + torch.tensor([0, 0, 0.015])
        reach = 0.03 * (1 - torch.tanh(8 * (point - tcp).norm(dim=1)))
        place = 0.8 * torch.exp(-((goal - cube)[:, :2].norm(dim=1) ** 2) / (2 * 0.12**2))
        smooth = 0 if previous is None else -0.01 * (action - previous).norm(dim=1)
        assert torch.allclose(reward, reach + place + smooth, atol=3e-6)
        assert torch.allclose(env.reward_manager.step_rewards[:, 0], reach, rtol=0.01)
        previous = action
    env.targets["goal_pose"][:, :3] = cube_position(env)
    assert torch.allclose(env.step(previous)[1], torch.tensor(10.8), atol=0.002)


def test_the_goal_is_within_ten_centimetres_in_the_plane(env):
    put_cube(env, [0.6, 0.6, 0.051])
    env.targets["goal_pose"][:, :3] = torch.tensor([0.6, 0.6, 5.0])
    env.targets["goal_pose"][:, 0] += torch.tensor([0, 0.098, 0.102, -0.098, -0.102, 1])
    assert env.step(still(env))[4]["success"].tolist() == [True, True, False, True, False, False]


@pytest.mark.parametrize(
    ("pose", "lowest"),
    [([0, -1.0, 1.57, -2.14, -1.57, 0], "fingertips"), ([0, -0.3, 0, -3.14, 1.57, 0], "links")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_ground_stops_the_arm(env, pose, lowest):
    put_cube(env, [1.0, 1.0, 0.05])
    robot, action = env.scene["Manipulator"], still(env)
    robot.write_joint_position_to_sim_index(position=torch.tensor([[*pose, 0.04, 0.04]]).repeat(6, 1))
    action[:, 1] = 0.2
    for _ in range(40):
        env.step(action)
    tips = dh_tcp(joint_positions(env))[:, 2, 3]
    links = robot.data.body_link_pose_w.torch[:, 1:, 2].amin(1)
    assert (joint_positions(env)[:, 1] < pose[1] + 0.5).all()
    assert ((tips.abs() < 0.03) if lowest == "fingertips" else (tips > 0.05) & (links > 0.02) & (links < 0.08)).all()
