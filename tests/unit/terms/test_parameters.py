"""Mistakes in a term's parameters are found while the file loads."""

import json
import subprocess
import sys

import pytest
from sim.terms.workbench import ARM, term, workbench

from rltask import DeclarationError
from rltask.env.registry import read_task

HIGH = term("object_above_height", entity_cfg="cube", height=0.1)
TASK = {"success": {"high": HIGH, "task": term("sequence", conditions=[HIGH])}}
MOVE = term("randomize_rigid_object_pose", entity_cfg="cube", position_range=[[0, 0, 0], [1, 1, 1]])
FRICTION = term("randomize_friction", entity_cfg="cube", static_friction_range=[0.5, 1])
NEAR = term("distance_between_objects", source_entity_cfg="tcp", target_entity_cfg="cube", sigma=0.5) | {"weight": 2}


def ramps(value, start, count=1):
    ramp = term("ramp", value=value, start=start, num_steps=10)
    curriculum = {f"ramp{index}": ramp for index in range(count)}
    return {"curriculum": curriculum, "events": {"move": MOVE, "friction": FRICTION}, "rewards": {"near": NEAR}}


def one(section, block):
    return {section: {"it": block}}


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"actions": ARM | {"ik": term("EefPoseAction")}}, "arm and ik both drive shoulder_pan_joint"),
        (one("actions", term("JointEffortAction", part_name="arm", joint_names="elbow.*")), "not both"),
        (one("actions", term("EefPoseAction", rotation="yow")), "Did you mean 'yaw'"),
        (one("rewards", term("stage_reward", condition_name="success.high")), "is no `sequence`"),
        (one("rewards", term("object_height", entity_cfg="cube", low=1, high=1)), "must be above"),
        (one("rewards", HIGH), "It is a term of kind condition"),
        (one("observations", term("outcome_value", name="success.hihg")), "Did you mean 'success.high'"),
        (one("observations", term("get_contact_force", entity_cfg="cube", other_cfg="cube")), "two different"),
        (one("observations", term("get_contact_force", entity_cfg="table", other_cfg="cube")), "cannot use 'table'"),
        (one("events", MOVE | {"mode": "startup"}), "would undo this"),
        (one("events", term("isaaclab.reset_scene_to_default") | {"mode": "startup"}), "would undo this"),
        (one("events", term("randomize_friction", entity_cfg="table", static_friction_range=[0, 1])), "static body"),
        (ramps("rewards.near.wieght", 1), "rewards.NAME.weight"),
        (ramps("rewards.near.params.sigm", 1), "Did you mean 'sigma'"),
        (ramps("rewards.near.params.sigma", 0), "does not load with `start`.*greater than 0"),
        (ramps("rewards.near.weight", 1, count=2), "two ramps"),
        (ramps("events.move.params.position_range", [0, 1]), "same shape"),
        (ramps("events.move.params.position_range", [[1, 1, 1], [0, 0, 0]]), "reversed"),
        (ramps("events.friction.params.static_friction_range", [1, 1]), "only at start-up"),
        (one("rewards", term("isaaclab.action_rate")), "Did you mean 'isaaclab.action_rate_l2'"),
        (one("rewards", term("isaaclab.joint_pos")), "kind observation, not reward"),
        (one("rewards", term("isaaclab.joint_vel_limits", soft_ration=1)), "Did you mean 'soft_ratio'"),
        (one("rewards", term("isaaclab.joint_vel_limits", soft_ratio="1")), "soft_ratio: expected a number"),
        (one("rewards", term("isaaclab.joint_vel_l2", asset_cfg="cube")), "cannot use 'cube'"),
        (one("observations", term("isaaclab.root_pos_w", asset_cfg="table")), "cannot use 'table'"),
        (one("observations", term("isaaclab.image_rgb")), "needs a camera"),
        (one("observations", term("isaaclab.generated_commands", command_name="goal")), "no command 'goal'"),
        (one("observations", term("isaaclab.last_action", action_name="hand")), "no action 'hand'"),
        (
            one("observations", term("isaaclab.body_pose_w", asset_cfg={"uid": "ur", "link_names": "tool0"})),
            "fixed to 'wrist_3_link'",
        ),
        (one("events", term("isaaclab.push_by_setting_velocity", velocity_range={"jaw": [0, 1]})), "mean 'yaw'"),
        (one("actions", term("isaaclab.JointPositionAction", joint_names=["knee"])), "no joint matches 'knee'"),
        (one("actions", term("isaaclab.JointPositionAction", joint_names=[".*"], class_type="a:b")), "unknown key"),
        (one("curriculum", term("isaaclab.modify_term_cfg", address="a.b", modify_fn="json:loads")), "not allowed"),
        (one("curriculum", term("isaaclab.modify_reward_weight", term_name="x", weight=1, num_steps=1)), "no reward"),
    ],
)
def test_mistakes_under_env(env, message):
    with pytest.raises(DeclarationError, match=message):
        read_task(workbench(env, TASK))


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (term("at_least", count=2, conditions=[HIGH]), "only 1 conditions"),
        (term("sequence", conditions={"stage": HIGH}), "name of a combinator's metric"),
        (term("any", conditions=[]), "at least 1"),
        (term("not", condition=term("all", conditions=[HIGH, term("object_upright", entity="cube")])), "entity_cfg"),
        (term("object_grasped", entity_cfg="ur"), "cannot grasp itself"),
    ],
)
def test_mistakes_in_conditions(condition, message):
    with pytest.raises(DeclarationError, match=message):
        read_task(workbench({}, {"success": {"it": condition}}))


def test_a_gripper_action_needs_a_gripper():
    data = workbench(one("actions", term("ParallelGripperAction")), robot={"robot_type": "UR10"})
    with pytest.raises(DeclarationError, match="no part 'hand'"):
        read_task(data)


def test_newton_refuses_what_only_physx_has():
    data = workbench({}, physics="newton")
    read_task(data)
    data["rigid_object"][0]["attrs"]["rigid_props"] = {"linear_damping": 1}
    with pytest.raises(DeclarationError, match="linear_damping: only PhysX"):
        read_task(data)


@pytest.mark.parametrize("agent", ["deployment: ../evn.yaml", "max_iterations: 5"])
def test_an_agent_file_that_names_no_deployment_is_not_passed_over(tmp_path, agent):
    (tmp_path / "env.yaml").write_text(json.dumps(workbench({})))
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents" / "ppo.yaml").write_text(agent)
    with pytest.raises(DeclarationError, match=r"ppo.yaml:1: deployment: .* \.\./env.yaml"):
        read_task(tmp_path / "env.yaml").agent()


def test_every_isaaclab_term_loads_without_what_must_wait_for_kit():
    program = """
import sys
from rltask.authoring.reference import SECTIONS, describe
from rltask.mdp.table import TermTable
names = [describe(spec)["name"] for kind in SECTIONS for spec in TermTable().specs(kind)]
assert {"isaaclab.NonHolonomicAction", "isaaclab.UniformPoseCommand", "isaaclab.Integrator"} <= set(names)
assert not sys.modules.keys() & {"pxr", "omni", "carb", "isaacsim", "scipy"}
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
