"""The ``demonstration`` block, and the terms that a task gets without writing them."""

import pytest
from unit.declaration.files import MINIMAL, edited, load, problems, write

from rltask.runs.selection import select

PICK_PLACE, DOOR = "RLTask-PickPlace-v1", "RLTask-OpenDoor-v1"
HANDLE = "handle: {uid: cupboard, link_names: handle}"


@pytest.mark.parametrize(
    ("task", "override", "message"),
    [
        (PICK_PLACE, "demonstration=[{place: {target: goal_pose}}]", "the hand holds nothing"),
        (PICK_PLACE, "demonstration=[{pick: cube}, {pick: cube}]", "still holds 'cube'"),
        (PICK_PLACE, "demonstration=[{pick: cube}, {place: {entity: cube}}]", "Name another one"),
        (PICK_PLACE, "demonstration=[{pick: cube}, {place: {}}]", "say where"),
        (PICK_PLACE, "demonstration=[{pick: cube, place: {target: goal_pose}}]", "a step of its own"),
        (PICK_PLACE, "demonstration=[{pick: cub}]", "Did you mean 'cube'"),
        (PICK_PLACE, "demonstration=[{pick: robot}]", "cannot use 'robot'"),
        (PICK_PLACE, "demonstration=[{}]", "a step needs one of"),
        (PICK_PLACE, "rl_task=null", "judged by `rl_task.success`"),
        (PICK_PLACE, "env.actions.gripper=null", "which no action drives"),
        (PICK_PLACE, "env.actions.arm={func: JointVelocityAction}", "cannot act through `env.actions.arm`"),
        (DOOR, f"demonstration=[{{move_joint: {{{HANDLE}, position: 60}}}}]", "[0, 1.9] radians"),
        (DOOR, f"demonstration=[{{move_joint: {{{HANDLE}, position: 1, joint: hing}}}}]", "'hinge'"),
        (DOOR, "demonstration=[{move_joint: {handle: cupboard, position: 1}}]", "say which link"),
    ],
)
def test_mistakes(task, override, message):
    assert any(message in problem.message for problem in problems(task, override))


def test_a_task_without_observations_or_rewards_gets_them_and_stores_them(tmp_path):
    task = select(PICK_PLACE).task
    env = task.deployment.env
    assert list(env.rewards) == ["success"] and env.default_observations == ["robot/qpos"]
    assert {"vector_to_grasp", "vector_to_target", "outcome_value"} < {term.func for term in env.observations.values()}
    assert load(write(tmp_path / "stored.yaml", task.portable)).fingerprint == task.fingerprint and not task.blind_spots


def test_overrides_change_what_it_gets():
    noise = "env.observations.cube_to_goal_pose.noise={gaussian: 0.01}"
    env = load(PICK_PLACE, noise, "env.rewards.time={func: constant_reward}", "env.default_observations=[]").env
    assert list(env.rewards) == ["success", "time"] and list(env.entries) == list(load(PICK_PLACE).env.observations)


def test_conditions_alone_give_observations_unless_the_file_has_the_key(tmp_path):
    observed = load(write(tmp_path / "open.yaml", MINIMAL)).env.observations
    assert list(observed) == ["tcp", "tcp_to_cube", "cube_to_goal_pose"]
    assert not load(write(tmp_path / "empty.yaml", edited("env:\n", "env:\n  observations: {}\n"))).env.observations


def test_it_says_what_the_policy_cannot_see():
    seen = "env.observations={red: {func: get_rigid_object_position, params: {entity_cfg: red}}}"
    first, second = select("RLTask-Stack-v1", [seen]).task.blind_spots
    assert "where 'blue' is" in first and "how 'red' is turned" in second


def test_a_grasp_tells_no_position_and_a_position_no_orientation():
    seen = "{held: {func: is_grasped, params: {entity_cfg: cube}}, goal: {func: target_position}}"
    turning = ["env.actions.arm.params.rotation=yaw", "env.events.goal.params.rotation_range=[[0, 0, 0], [0, 0, 90]]"]
    task = select(PICK_PLACE, [f"env.observations={seen}", *turning, "demonstration.1.place.align=true"]).task
    gaps = ["where 'cube' is", "how 'cube' is turned", "how the target 'goal_pose' is turned"]
    assert [gap in warning for gap, warning in zip(gaps, task.blind_spots, strict=True)] == [True] * 3


def test_the_agent_has_the_defaults_for_cloning_where_nothing_is_written():
    agent = select(PICK_PLACE, ["agent.algorithm.gamma=0.9"]).agent
    assert (agent.algorithm.gamma, agent.algorithm.schedule) == (0.9, "fixed") and agent.cloning.updates
    assert select("RLTask-Lift-v1").agent.cloning is None
