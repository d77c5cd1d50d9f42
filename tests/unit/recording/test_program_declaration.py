"""Mistakes in a ``task_program`` are found at load."""

import pytest
from support import deployment

from rltask import UserError
from rltask.env.registry import read_task

NEAR = {"func": "object_near_target", "params": {"entity_cfg": "cube", "target_pose_key": "goal_pose"}}


def program(segment=None, **changes):
    data = deployment(task_program={"segments": [segment or {"wait": 1}], "validators": {"goal": NEAR}} | changes)
    del data["rl_task"], data["env"]["rewards"]
    return data


def test_the_near_target_validator_is_inclusive_over_xyz_within_3_cm():
    params = read_task(program()).deployment.task_program.validators["goal"].params
    assert (params["tolerance"], params["inclusive"], list(params["axes"])) == (0.03, True, [0, 1, 2])


def test_a_program_and_an_rl_task_exclude_each_other():
    with pytest.raises(UserError, match="not both"):
        read_task(deployment(task_program=program()["task_program"]))


def test_a_program_without_actions_gets_one_and_survives_being_saved():
    data = program({"gripper": "close"})
    del data["env"]["actions"]
    task = read_task(data).deployment
    assert task.env.actions["joints"].func == "JointPositionAction"
    assert task.task_program.segments[0].wait == 10
    assert read_task(task.resolved()).deployment.fingerprint == task.fingerprint


@pytest.mark.parametrize(
    ("segment", "message"),
    [
        ({"move": {"entity": "cub"}}, r"segments\[0\].move.entity.*Did you mean 'cube'"),
        ({"move": {"target": "goal"}}, "there is no target 'goal'"),
        ({"move": {"entity": "cube", "target": "goal_pose"}}, "not both"),
        ({"move": {"speed": 1}}, "say where to move"),
        ({"move": {"entity": "cube", "speed": 0}}, "speed"),
        ({"move": {"entity": "cube", "axes": "cube"}}, "Valid: row, reference"),
        ({"move": {"entity": "cube", "axes": {"entity": "cube"}}}, "axes.target.*required"),
        ({"move": {"entity": "cube"}, "gripper": "open"}, "Split it"),
        ({"gripper": "shut"}, "Valid: open, close"),
        ({"wait": 0}, "at least 1 step"),
        ({"wiat": 3}, "Did you mean 'wait'"),
    ],
)
def test_a_bad_segment_is_named(segment, message):
    with pytest.raises(UserError, match=message):
        read_task(program(segment))


def test_a_program_needs_a_validator_a_hand_for_the_gripper_and_joint_actions():
    with pytest.raises(UserError, match="validators"):
        read_task(program(validators={}))
    data = program({"gripper": "open"})
    del data["robot"]["urdf_cfg"], data["robot"]["init_qpos"]
    data["robot"].pop("control_parts", None)
    with pytest.raises(UserError, match="no part 'hand'"):
        read_task(data)
    data = program()
    data["env"]["actions"] = {"arm": {"func": "JointVelocityAction"}}
    with pytest.raises(UserError, match=r"cannot act through `env\.actions\.arm`"):
        read_task(data)
