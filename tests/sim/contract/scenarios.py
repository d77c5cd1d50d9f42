"""Checks that run on any device and at any number of environments. The CPU tests and the GPU tests both call them."""

import json
import math

import torch
from sim.terms.workbench import BLOCK_MASS, CUBE_MASS, term, workbench
from support import deployment, running
from torch.utils._pytree import tree_leaves
from unit.outcome.table import COLUMNS, TABLE

from rltask.runs.selection import select
from rltask.training.train import train

INIT_QPOS = [0, -1.57, 1.57, -1.57, -1.57, 0, 0.04, 0.04]
QPOS, QVEL, QF, TCP, CUBE, GOAL = (slice(*ends) for ends in ((0, 8), (8, 16), (16, 24), (24, 40), (40, 56), (56, 59)))
"""The reference task's observation."""
# Universal Robots' published DH parameters of the CB-series UR10: a, d, alpha.
UR10 = [
    (0, 0.1273, math.pi / 2),
    (-0.612, 0, 0),
    (-0.5723, 0, 0),
    (0, 0.163941, math.pi / 2),
    (0, 0.1157, -math.pi / 2),
    (0, 0.0922, 0),
]


def dh_tcp(qpos):
    """The TCP's 4x4 pose, without the simulator or the robot's model file."""
    pose = torch.eye(4, device=qpos.device).repeat(len(qpos), 1, 1)
    for angle, (a, d, alpha) in zip(qpos.T[:6], UR10, strict=True):
        c, s, one, ca, sa = angle.cos(), angle.sin(), torch.ones_like(angle), math.cos(alpha), math.sin(alpha)
        entries = [c, -s * ca, s * sa, a * c, s, c * ca, -c * sa, a * s]
        entries += [one * value for value in (0, sa, ca, d, 0, 0, 0, 1)]
        pose = pose @ torch.stack(entries, dim=1).view(-1, 4, 4)
    pose[:, :3, 3] += 0.16 * pose[:, :3, 2]
    return pose


def still(env):
    return torch.zeros(env.action_space.shape, device=env.device)


def put_cube(env, position, envs=None):
    """Through Isaac Lab's own writers, upright and at rest."""
    envs = torch.arange(env.num_envs, device=env.device) if envs is None else torch.tensor(envs, device=env.device)
    pose = torch.zeros(len(envs), 7, device=env.device)
    pose[:, :3], pose[:, 6] = torch.as_tensor(position, device=env.device) + env.scene.env_origins[envs], 1
    env.scene["cube"].write_root_link_pose_to_sim_index(root_pose=pose, env_ids=envs)
    env.scene["cube"].write_root_com_velocity_to_sim_index(root_velocity=torch.zeros_like(pose[:, :6]), env_ids=envs)


def spoil_arm(env, env_id):
    """PhysX refuses a NaN that is written to a rigid object, but takes one in a joint."""
    velocity, envs = torch.full((1, 8), torch.nan), torch.tensor([env_id])
    env.scene["Manipulator"].write_joint_velocity_to_sim_index(velocity=velocity, env_ids=envs)


def cube_position(env):
    return env.scene["cube"].data.root_link_pose_w.torch[:, :3] - env.scene.env_origins


def joint_positions(env):
    return env.scene["Manipulator"].data.joint_pos.torch.clone()


def table_task(setting):
    """The reference task over a pit, so that the cube's place alone decides which conditions hold."""
    data = deployment(max_episode_steps=3, ground={"height": -2})
    far_away = {"position_range": [[9, 9, 9], [9, 9, 9]], "store_key": "decoy"}
    data["env"]["events"]["decoy"] = {"func": "randomize_target_pose", "params": far_away}
    data["env"]["rewards"] = {"success": {"func": "success_reward", "weight": 10}}
    data["env"]["ignore_terminations"] = setting == "ignore_terminations"
    near_decoy = {"entity_cfg": "cube", "target_pose_key": "decoy", "tolerance": 0.1}
    data["rl_task"]["end_on_success"] = setting != "no_end_on_success"
    data["rl_task"]["truncation"] = {
        "high": {"func": "object_above_height", "params": {"entity_cfg": "cube", "height": 1}},
        "decoy": {"func": "object_near_target", "params": near_decoy},
    }
    return data


def check_outcome_table(setting, num_envs, device):
    cases = [TABLE[setting][env_id % len(TABLE[setting])] for env_id in range(num_envs)]

    def holds(word):
        return torch.tensor([word in case.holds.split() for case in cases], device=device)

    with running(table_task(setting), num_envs, device=device) as env:
        env.step(still(env))
        env.step(still(env))
        env.reset(env_ids=~holds("last"))
        env.targets["goal_pose"][:, :2] = 0.5
        env.targets["decoy"][holds("invalid")] = torch.nan
        x, z = torch.where(holds("goal"), 0.5, 0.8), 0.5 + 1.0 * holds("high") - 1.0 * holds("fallen")
        put_cube(env, torch.stack([x, torch.full_like(x, 0.5), z], dim=1))
        _, reward, terminated, truncated, info = env.step(still(env))

        outcome, manager, endings = info["task_outcome"], env.termination_manager, env.endings
        masks = {name: outcome[name].tolist() for name in COLUMNS}
        causes = {env_id: endings.cause_names[cause] for env_id, cause in zip(endings.envs, endings.cause, strict=True)}
        for env_id, case in enumerate(cases):
            assert {name: masks[name][env_id] for name in COLUMNS} == case.expected, case
            assert causes.get(env_id) == case.cause, case
        for mask, expected in (
            (terminated, outcome["terminated"]),
            (truncated, outcome["truncated"]),
            (outcome["valid"], ~holds("invalid")),
            (outcome["time_limit"], holds("last")),
            (info["success"], outcome["accepted"]),
            (info["fail"], outcome["failure"]),
            (reward, 10.0 * outcome["accepted"]),
            (env.episode_length_buf == 0, terminated | truncated),
            (manager.terminated, terminated),
            (manager.time_outs, truncated),
            (manager.get_term("success"), outcome["accepted"]),
            (manager.get_term("failure.fallen"), holds("fallen")),
            (manager.get_term("invalid"), holds("invalid")),
            (manager.get_term("truncation.high"), holds("high")),
            (manager.get_term("time_out"), holds("last")),
        ):
            assert torch.equal(mask, expected)


def check_partial_reset(env):
    """``env`` runs the reference task. Odd environments are reset by a call, and then by reaching the goal."""
    odd = torch.arange(env.num_envs, device=env.device) % 2 == 1
    start = torch.tensor(INIT_QPOS, device=env.device)
    for by_ending in (False, True):
        env.reset(seed=1)
        for _ in range(4):
            before, *_ = env.step(still(env) - 0.5)
        if by_ending:
            env.targets["goal_pose"][odd, :3] = cube_position(env)[odd]
        goals, cubes, joints = env.targets["goal_pose"].clone(), cube_position(env), joint_positions(env)
        if by_ending:
            after, _, terminated, _, _ = env.step(still(env) - 0.5)
            assert torch.equal(terminated, odd)
            assert (joint_positions(env)[~odd, 0] < joints[~odd, 0]).all()
        else:
            after, _ = env.reset(env_ids=odd.nonzero()[:, 0])
            assert torch.equal(after["policy"][~odd], before["policy"][~odd])

        fresh = after["policy"][odd]
        assert torch.allclose(joint_positions(env)[odd], start, atol=1e-6)
        assert torch.allclose(after["policy"][:, TCP].view(-1, 4, 4), dh_tcp(joint_positions(env)), atol=1e-3)
        assert not fresh[:, QVEL].any() and not fresh[:, QF].any()
        assert not env.action_manager.action[odd].any() and env.action_manager.action[~odd].all()
        assert torch.equal(env.episode_length_buf, ~odd * (4 + by_ending))
        assert torch.equal((env.targets["goal_pose"] != goals).any(1), odd)
        assert torch.equal(fresh[:, GOAL], env.targets["goal_pose"][odd, :3])
        assert torch.allclose(cube_position(env)[~odd], cubes[~odd], atol=1e-3)
        assert torch.allclose(fresh[:, CUBE].view(-1, 4, 4)[:, :3, 3], cube_position(env)[odd], atol=1e-4)

        _, _, terminated, truncated, _ = env.step(still(env))
        assert not (terminated | truncated).any()
        assert torch.allclose(joint_positions(env)[odd], start, atol=0.01)


def check_contacts_and_efforts(num_envs, device, **cfg_changes):
    """Boxes rest on a static table and on a kinematic post, while a constant effort turns the wrist.

    Returns the joint positions.
    """
    actions = {"wrist": term("JointEffortAction", joint_names=["wrist_3_joint"], scale=0.001)}
    signals = {
        "cube": term("object_on_top_of", entity_cfg="cube", other_cfg="table"),
        "block": term("object_on_top_of", entity_cfg="block", other_cfg="post"),
    }
    data = workbench({"actions": actions}, {"signals": signals})
    data["rigid_object"][1]["init_pos"] = [0.5, 0.5, 0.15]
    with running(data, num_envs, device=device, **cfg_changes) as env:
        for _ in range(10):
            metrics = env.step(still(env) + 1)[4]["metrics"]
        for name, mass in (("cube", CUBE_MASS), ("block", BLOCK_MASS)):
            assert (metrics[f"signals.{name}.support"] / (9.81 * mass) - 1).abs().max() < 0.02
        joints = env.state.joint_pos()
        assert joints[:, 5].min() > 0.005
        return joints


def check_short_training(folder, num_envs, device):
    """Ten-step episodes, so that each update sees endings."""
    selection = select("RLTask-PushCube-v1", ["max_episode_steps=10"])
    result = train(
        selection, num_envs=num_envs, device=device, max_iterations=2, out=folder, workers=1, eval_episodes=8
    )
    checkpoint = torch.load(result.run.latest_checkpoint(), weights_only=True)
    assert {leaf.device.type for leaf in tree_leaves(checkpoint) if torch.is_tensor(leaf)} == {"cpu"}
    assert all(weights.isfinite().all() for weights in checkpoint["actor_state_dict"].values())
    assert json.loads((folder / "run.json").read_text())["device"] == device
    summary = result.evaluation.summary()
    assert summary["train_transitions"] == 2 * num_envs * selection.agent.num_steps_per_env
    assert summary["episodes"] == 8 and "invalid" not in summary["causes"]
