"""Isaac Lab's own terms, named from a file, on a small mobile robot."""

from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from sim.terms.workbench import array, box, norm, term, workbench
from support import deployment, running

import rltask
from rltask.mdp.isaaclab_terms import find_isaaclab_term, isaaclab_names
from rltask.mdp.signatures import REQUIRED

ENVS, BASE = 3, np.array([0.3, -0.2, 0.0])
MAST = {"uid": "rover", "link_names": "mast"}
DRIVE = term(
    "isaaclab.NonHolonomicAction",
    body_name="chassis",
    x_joint_name="x",
    y_joint_name="y",
    yaw_joint_name="yaw",
    scale=[0.5, 1],
)
POSE_RANGES = {"pos_x": [1, 2], "pos_y": [0, 0], "pos_z": [0.5, 0.5], "roll": [0, 0], "pitch": [0, 0], "yaw": [1, 1]}
POSE = term("isaaclab.UniformPoseCommand", body_name="mast", resampling_time_range=[0.19, 0.19], ranges=POSE_RANGES)


def rover(env, rl_task=None):
    robot = {"uid": "rover", "fpath": str(Path(__file__).with_name("rover.urdf")), "init_pos": BASE.tolist()}
    robot |= {"init_rot": [0, 0, 0], "joint_drive_props": {"damping": 1000}}
    crate = box("crate", [0.1] * 3, [0, 1, 0.05], 1.0)
    return deployment(robot=robot, rigid_object=[crate], env={"actions": {"drive": DRIVE}} | env, rl_task=rl_task)


def test_one_term_of_each_kind():
    actions = {
        "drive": DRIVE,
        "lift": term(
            "isaaclab.JointPositionAction", joint_names=["lift"], scale=0.1, offset=0.2, use_default_offset=False
        ),
        "spin": term("isaaclab.JointEffortAction", joint_names=["spin"], scale=0.1),
    }
    yaw = {"uid": "rover", "joint_names": "yaw"}
    events = {
        "turn": term("isaaclab.reset_joints_by_offset", position_range=[-1, 1], velocity_range=[0, 0], asset_cfg=yaw),
        "crate": term(
            "isaaclab.reset_root_state_uniform", asset_cfg="crate", pose_range={"y": [2, 2]}, velocity_range={}
        ),
    }
    observations = {"q": term("isaaclab.joint_pos_rel"), "crate": term("isaaclab.root_pos_w", asset_cfg="crate")}
    rewards = {"effort": term("isaaclab.action_l2") | {"weight": -2}, "ended": term("isaaclab.is_terminated_term")}
    too_fast = term("isaaclab.joint_vel_out_of_manual_limit", max_velocity=0.5, asset_cfg=yaw)
    block = {"actions": actions, "events": events, "observations": observations, "rewards": rewards}
    task = {"failure": {"spinning": term("held_for", steps=2, condition=too_fast)}}
    with running(rover(block | {"default_observations": []}, task), ENVS) as env:
        heading = array(env.scene["rover"].data.joint_pos)[:, 2]
        assert np.ptp(heading) > 0.1
        action = torch.tensor([[1.0, 0, 1, 1], [-0.5, 0, 0, -1], [0.2, 0, -1, 0.5]])
        for _ in range(25):
            observations, reward, *_ = env.step(action)
        a, (q, crate) = array(action), np.split(array(observations["policy"]), [5], axis=1)
        np.testing.assert_allclose(q[:, :2], 0.5 * a[:, :1] * np.c_[np.cos(heading), np.sin(heading)], atol=0.01)
        np.testing.assert_allclose(q[:, 3], 0.2 + 0.1 * a[:, 2], atol=0.005)
        # A torque of 0.1 a for one second, on an inertia of 0.1.
        np.testing.assert_allclose(array(env.scene["rover"].data.joint_vel)[:, 4], a[:, 3], rtol=0.05)
        np.testing.assert_allclose(crate, [[0, 3, 0.05]] * ENVS, atol=1e-3)
        np.testing.assert_allclose(array(reward), -2 * (a**2).sum(1), rtol=1e-6)

        turning = torch.tensor([[0, 1.0, 0, 0], [0, 0.2, 0, 0], [0, 0, 0, 0]])
        assert not env.step(turning)[2].any()
        assert env.step(turning)[2].tolist() == [True, False, False]
        assert env.reward_manager.step_rewards[:, 1].tolist() == [1, 0, 0]


def test_a_pose_command_is_a_target_in_the_envs_frame():
    observations = {
        "command": term("isaaclab.generated_commands", command_name="goal_pose"),
        "target": term("target_pose"),
    }
    rewards = {
        "theirs": term("isaaclab.position_command_error", command_name="goal_pose", asset_cfg=MAST),
        "ours": term("distance_to_target", source_entity_cfg=MAST),
    }
    data = rover({"commands": {"goal_pose": POSE}, "observations": observations, "rewards": rewards})
    data["env"]["default_observations"], data["robot"]["init_rot"] = [], [0, 0, 90]
    quarter_turn, commands = Rotation.from_euler("z", 90, degrees=True), []
    with running(data, ENVS) as env:
        for _ in range(7):
            command, target = np.split(array(env.step(torch.ones(ENVS, 2))[0]["policy"]), 2, axis=1)
            np.testing.assert_allclose(target[:, :3], BASE + quarter_turn.apply(command[:, :3]), atol=1e-5)
            np.testing.assert_allclose(
                Rotation.from_quat(target[:, 3:]).as_rotvec(), [[0, 0, 1 + np.pi / 2]] * ENVS, atol=1e-5
            )
            theirs, ours = array(env.reward_manager.step_rewards).T
            np.testing.assert_allclose(theirs, -ours, atol=1e-5)
            commands.append(command[:, 0])
    assert (norm(np.diff(commands, axis=0)) > 0).tolist() == [False, False, False, True, False, False]


RANGE = [0.9, 1.1]
ARGUMENTS = {
    **dict.fromkeys(["limit_angle", "threshold", "max_velocity", "target_height", "target", "soft_ratio", "std"], 1.0),
    **dict.fromkeys(["force_range", "torque_range", "position_range", "mass_distribution_params"], RANGE),
    **dict.fromkeys(["static_friction_range", "dynamic_friction_range", "inertia_distribution_params"], RANGE),
    **{name: {"x": [0, 0.01]} for name in ("pose_range", "com_range", "velocity_range")},
    "minimum_height": -1.0,
    "bounds": [-1, 1],
    "restitution_range": [0, 0.1],
    "num_buckets": 4,
    "operation": "scale",
    "gravity_distribution_params": [[1, 1, 0.9], [1, 1, 1.1]],
    "sensor_cfg": "rover",
    "asset_cfg": "rover",
    "command_name": "pose",
}
SPECIAL = {
    **{name: {"command_name": "speed"} for name in ("track_ang_vel_z_exp", "track_lin_vel_xy_exp")},
    **{name: {"velocity_range": RANGE} for name in ("reset_joints_by_offset", "reset_joints_by_scale")},
    "reset_joints_within_limits_range": {"position_range": {"lift": [0, 0.5]}, "velocity_range": {"lift": [0, 0]}},
    "randomize_actuator_gains": {"stiffness_distribution_params": RANGE, "operation": "scale"},
    "randomize_joint_parameters": {"armature_distribution_params": [0, 0.1]},
}


def every(kind):
    terms = {}
    for name in isaaclab_names(kind):
        spec = find_isaaclab_term(kind, name)
        params = {
            parameter.name: ARGUMENTS[parameter.name] for parameter in spec.parameters if parameter.default is REQUIRED
        }
        terms[spec.export] = term(name, **params | SPECIAL.get(spec.export, {}))
    return terms


def test_every_usable_observation_reward_condition_event_and_command_runs():
    times, ranges = {"resampling_time_range": [1, 2]}, {"lin_vel_x": RANGE, "lin_vel_y": RANGE, "ang_vel_z": RANGE}
    flat = {"pos_x": RANGE, "pos_y": RANGE, "heading": RANGE}
    commands = {
        "pose": POSE,
        "speed": term("isaaclab.UniformVelocityCommand", ranges=ranges, **times),
        "flat": term("isaaclab.UniformPose2dCommand", simple_heading=False, ranges=flat, **times),
        "none": term("isaaclab.NullCommand", **times),
    }
    observations, events = every("observation"), every("event")
    # The wheel has no limits, and the robot has no tendon.
    observations["joint_pos_limit_normalized"]["params"]["asset_cfg"] = {"uid": "rover", "joint_names": "lift"}
    del events["randomize_fixed_tendon_parameters"]
    block = {"commands": commands, "observations": observations, "events": events, "rewards": every("reward")}
    with running(rover(block, {"signals": every("condition")}), ENVS) as env:
        for _ in range(3):
            *_, info = env.step(torch.ones(ENVS, 2))
            assert info["task_outcome"]["valid"].all(), env.faults.counts
        env.episode_length_buf[1] = env.max_episode_length
        assert env.step(torch.ones(ENVS, 2))[3].tolist() == [False, True, False]


ARM_JOINTS = {"joint_names": ["shoulder.*", "elbow.*", "wrist.*"], "body_name": "wrist_3_link"}
IK = {"command_type": "position", "use_relative_mode": True, "ik_method": "dls"}
OSC = {"target_types": ["pose_rel"], "gravity_compensation": True, "inertial_dynamics_decoupling": True}


@pytest.mark.parametrize(
    "arm",
    [
        term("isaaclab.DifferentialInverseKinematicsAction", controller=IK, scale=0.005, **ARM_JOINTS),
        term("isaaclab.OperationalSpaceControllerAction", controller_cfg=OSC, position_scale=0.02, **ARM_JOINTS),
    ],
    ids=lambda block: block["func"],
)
def test_task_space_actions_take_their_nested_controllers(arm):
    with running(workbench({"actions": {"arm": arm}}), 1) as env:
        wrist = env.scene["ur"].body_names.index("wrist_3_link")
        start, action = array(env.scene["ur"].data.body_link_pos_w)[:, wrist], torch.zeros(env.action_space.shape)
        action[:, 2] = 1
        for _ in range(10):
            env.step(action)
        moved = (array(env.scene["ur"].data.body_link_pos_w)[:, wrist] - start)[0]
        assert moved[2] > 0.01 and norm(moved[:2]) < 0.3 * moved[2]


def finger_speed(env, entity_cfg):
    return env.scene[entity_cfg.name].data.body_link_vel_w.torch[:, entity_cfg.body_ids, :3]


def nudge(env, env_ids, entity_cfg):
    asset = env.scene[entity_cfg.name]
    velocity = asset.data.root_com_vel_w.torch[env_ids] + 0.1
    asset.write_root_com_velocity_to_sim_index(root_velocity=velocity, env_ids=env_ids)


class Wandered(rltask.Functor):
    def __init__(self, cfg, env):
        super().__init__(cfg, env)
        self.path = torch.zeros(env.num_envs, device=env.device)

    def reset(self, env_ids=None):
        self.path[env_ids] = 0

    def __call__(self, env, limit: float):
        self.path += env.scene["ur"].data.joint_vel.torch[:, 0].abs() * env.step_dt
        return rltask.ConditionResult(self.path > limit, self.path.isfinite(), {"path": self.path})


def pressure(env, entity_cfg: rltask.Sensed, other_cfg):
    return env.state.contact_forces(entity_cfg, other_cfg).sum((1, 2))


class Squeeze(rltask.Action):
    dim = 1

    def __call__(self, env, action, entity_cfg, opening: float = 0.02):
        env.state.set_joint_targets("position", entity_cfg, opening * (1 + action))


def test_the_fast_path_and_the_stock_path_agree():
    own = ModuleType("own_terms")
    vars(own).update(finger_speed=finger_speed, nudge=nudge, Wandered=Wandered, pressure=pressure, Squeeze=Squeeze)
    ranges = POSE_RANGES | {"pos_x": [-0.7, -0.5]}
    block = {
        "actions": {
            "arm": term("RelativeEefPoseAction"),
            "hand": term("Squeeze", entity_cfg={"uid": "ur", "joint_names": ".*finger.*"}),
        },
        "commands": {
            "goal_pose": term(POSE["func"], **POSE["params"] | {"body_name": "wrist_3_link", "ranges": ranges})
        },
        "observations": {
            "effort": term("isaaclab.joint_effort"),
            "bodies": term("isaaclab.body_pose_w") | {"noise": {"gaussian": 0.01}, "history_length": 2},
            "own": term("finger_speed", entity_cfg={"uid": "ur", "link_names": ".*finger"}),
            "pressure": term("pressure", entity_cfg="block", other_cfg="table"),
            "goal": term("vector_to_target", source_entity_cfg="tcp"),
            "force": term("get_contact_force", entity_cfg="cube", other_cfg="table") | {"group": "critic"},
        },
        "rewards": {
            name: term(f"isaaclab.{name}")
            for name in ("joint_acc_l2", "joint_torques_l2", "body_lin_acc_l2", "is_alive")
        },
        "events": {
            "joints": term("isaaclab.reset_joints_by_scale", position_range=[0.9, 1], velocity_range=[0, 0]),
            "mass": term("randomize_rigid_object_mass", entity_cfg="cube", mass_range=[0.1, 1]),
            "cube": term("randomize_rigid_object_pose", entity_cfg="cube", position_range=[[0, 0, 0], [0.1, 0.1, 0]]),
            "nudge": term("nudge", entity_cfg="cube") | {"mode": "interval", "interval_step": 3},
            "push": term("isaaclab.push_by_setting_velocity", asset_cfg="block", velocity_range={"x": [0, 1]})
            | {"mode": "interval", "interval_step": 4},
        },
    }
    data, runs, paths = workbench(block, {"failure": {"far": term("Wandered", limit=0.2)}}), [], []
    for fast_path in (True, False):
        with running(data, ENVS, [own], fast_path=fast_path) as env:
            paths.append(type(env.store.io).__name__)
            steps = [env.step(torch.rand(ENVS, 7) * 2 - 1) for _ in range(20)]
            runs.append([[*seen.values(), reward, ended] for seen, reward, ended, *_ in steps])
    assert paths == ["DirectIO", "StockIO"]
    assert 0 < sum(step[-1].sum() for step in runs[0]) < 20
    torch.testing.assert_close(runs[0], runs[1], rtol=1e-4, atol=1e-4)
