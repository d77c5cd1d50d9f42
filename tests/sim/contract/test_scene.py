"""What collides with what, and which way things face."""

import math

import pytest
import torch
from isaaclab.managers import SceneEntityCfg
from sim.contract.scenarios import CUBE, INIT_QPOS, cube_position, joint_positions, put_cube, still
from support import deployment, running

from rltask.simulation import contacts

BODIES = 9


class TestRowsOnOneSpot:
    """All environments lie within a centimetre of each other. The cube and the goal are turned by 90 degrees."""

    @pytest.fixture(scope="class")
    def env(self):
        data = deployment(arena_space=0.005)
        # Contacts are those of a step's last substep, and an overlap is resolved within one.
        data["env"]["sim_steps_per_control"] = 1
        touch = {"func": "in_contact", "params": {"entity_cfg": "cube", "other_cfg": "Manipulator"}}
        data["rl_task"] = {
            "success": {"never": {"func": "object_above_height", "params": {"entity_cfg": "cube", "height": 9}}}
        }
        data["rl_task"]["signals"] = {"touch": touch}
        data["rigid_object"][0]["init_rot"] = [0, 0, 90]
        data["env"]["events"]["goal"]["params"]["rotation_range"] = [[0, 0, 90], [0, 0, 90]]
        with running(data, num_envs=BODIES) as env:
            yield env

    def test_envs_do_not_collide_with_each_other(self, env):
        env.reset()
        put_cube(env, [0.5, 0.5, 0.051])
        for _ in range(8):
            env.step(still(env))
        assert torch.allclose(cube_position(env), torch.tensor([0.5, 0.5, 0.051]), atol=1e-3)
        assert torch.allclose(joint_positions(env), torch.tensor(INIT_QPOS), atol=0.02)

    def test_the_base_every_link_and_both_fingers_collide_with_the_cube(self, env):
        env.reset()
        robot, each = env.scene["Manipulator"], torch.arange(BODIES)
        assert robot.num_bodies == BODIES
        put_cube(env, robot.data.body_com_pose_w.torch[each, each, :3] - env.scene.env_origins)
        touched = torch.zeros(BODIES, BODIES, dtype=torch.bool)
        for _ in range(2):
            env.step(still(env))
            touched |= env.state.contact_forces(SceneEntityCfg("cube"), SceneEntityCfg("Manipulator"))[:, 0].any(2)
        columns = contacts.bodies_of(env.layout, "Manipulator")
        assert [name for name in robot.body_names if not touched[:, columns.index(name)].any()] == []

        env.reset(env_ids=[0, 1])
        forces = env.state.contact_forces(SceneEntityCfg("cube"), SceneEntityCfg("Manipulator"))
        assert not forces[:2].any() and forces[2:].any()

    def test_a_quarter_turn_in_the_file_is_a_quarter_turn_about_z_everywhere(self, env):
        env.reset()
        seen = env.step(still(env))[0]["policy"][:, CUBE].view(-1, 4, 4)
        xyzw = torch.tensor([0, 0, math.sqrt(0.5), math.sqrt(0.5)])
        assert torch.allclose(seen[:, :3, :3], torch.tensor([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]), atol=1e-3)
        for pose in (env.scene["cube"].data.root_link_pose_w.torch, env.state.pose("cube"), env.targets["goal_pose"]):
            assert torch.allclose(pose[:, 3:], xyzw, atol=1e-3)


def test_the_base_of_a_loose_robot_stands_on_the_ground():
    data = deployment()
    data["robot"] |= {"fix_base": False, "init_pos": [0, 0, 0.02], "init_qpos": [0, -1.57, 0, -1.57, 0, 0, 0.04, 0.04]}
    with running(data, num_envs=1) as env:
        for _ in range(4):
            env.step(still(env))
        assert env.state.position("Manipulator")[0, 2] == pytest.approx(0, abs=0.005)
