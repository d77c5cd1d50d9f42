"""The stock configuration. Only the scene comes from the reference task's file, so that both have the same assets."""

# Isaac Lab takes terms as strings and classes too, though its annotations do not say so.
# pyright: reportArgumentType=false

from dataclasses import field

from isaaclab.envs import ManagerBasedRLEnvCfg, mdp
from isaaclab.managers import (
    CommandTermCfg,
    EventTermCfg,
    ObservationGroupCfg,
    ObservationTermCfg,
    RewardTermCfg,
    SceneEntityCfg,
    TerminationTermCfg,
)
from isaaclab.utils import configclass

from rltask.env.factories import reference_task
from rltask.env.task import DeclaredTask

TERMS = "rltask.env.baseline.terms"
ROBOT, CUBE = SceneEntityCfg("Manipulator"), SceneEntityCfg("cube")
FLANGE = {"flange": SceneEntityCfg("Manipulator", body_names=["wrist_3_link"])}
STEP_DT = 0.04
"""Isaac Lab multiplies each reward by this, so the weights are divided by it."""
NEVER = (1e9, 1e9)


@configclass
class Actions:
    arm = mdp.JointPositionActionCfg(
        class_type=f"{TERMS}:HeldRelativeAction",
        asset_name=ROBOT.name,
        joint_names=["shoulder.*", "elbow.*", "wrist.*"],
        scale=0.1,
        use_default_offset=False,
    )


@configclass
class Commands:
    goal = CommandTermCfg(class_type=f"{TERMS}:GoalCommand", resampling_time_range=NEVER)


@configclass
class Observations:
    @configclass
    class Policy(ObservationGroupCfg):
        qpos = ObservationTermCfg(func=f"{TERMS}:joint_positions")
        qvel = ObservationTermCfg(func=mdp.joint_vel, params={"asset_cfg": ROBOT})
        qf = ObservationTermCfg(func=mdp.joint_effort, params={"asset_cfg": ROBOT})
        tcp = ObservationTermCfg(func=f"{TERMS}:tcp_pose", params=FLANGE)
        cube = ObservationTermCfg(func=f"{TERMS}:cube_pose")
        goal = ObservationTermCfg(func=mdp.generated_commands, params={"command_name": "goal"})

    policy = Policy()


@configclass
class Rewards:
    reach = RewardTermCfg(func=f"{TERMS}:reaching_behind_cube", params=FLANGE, weight=0.03 / STEP_DT)
    place = RewardTermCfg(func=f"{TERMS}:cube_near_goal", weight=0.8 / STEP_DT)
    smooth = RewardTermCfg(func=f"{TERMS}:action_change", weight=0.01 / STEP_DT)
    success = RewardTermCfg(func=f"{TERMS}:success_bonus", weight=10 / STEP_DT)


@configclass
class Events:
    restore = EventTermCfg(func=mdp.reset_scene_to_default, mode="reset", params={"reset_joint_targets": True})
    cube = EventTermCfg(
        func=mdp.reset_root_state_uniform,
        mode="reset",
        params={"pose_range": {"x": (-0.2, 0.2), "y": (-0.2, 0.2)}, "velocity_range": {}, "asset_cfg": CUBE},
    )


@configclass
class Terminations:
    success = TerminationTermCfg(func=f"{TERMS}:cube_at_goal")
    fallen = TerminationTermCfg(
        func=mdp.root_height_below_minimum, params={"minimum_height": -0.1, "asset_cfg": CUBE}, time_out=True
    )
    time_out = TerminationTermCfg(func=mdp.time_out, time_out=True)


@configclass
class PushCubeEnvCfg(ManagerBasedRLEnvCfg):
    decimation = 4
    episode_length_s = 4.0
    actions = Actions()
    commands = Commands()
    observations = Observations()
    rewards = Rewards()
    events = Events()
    terminations = Terminations()
    tcp_offset: list[list[float]] = field(default_factory=list)


def push_cube_cfg(scene_of: DeclaredTask | None = None) -> PushCubeEnvCfg:
    task = scene_of or reference_task()
    declared = task.env_cfg()
    tcp = task.deployment.robot.frames["tcp/arm"]
    return PushCubeEnvCfg(sim=declared.sim, scene=declared.scene, tcp_offset=tcp.offset)
