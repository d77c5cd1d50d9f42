"""A demonstration solves its task through the task's own actions, judged by the task's own conditions."""

import math

import pytest
import torch
from models import boxes, hold
from sim.demonstrations.scenes import GRIPPER, MOVE_IT, block, moving, selected, thing
from sim.terms.workbench import term
from support import running

import rltask
from rltask.authoring.trial import run_trial
from rltask.env.listener import Listener
from rltask.rollout.demonstration import Demonstration
from rltask.runs.selection import select
from rltask.simulation.hand import Hand

CUBE = block(0.04, 0.04, 0.04)
CAN = {"shape_type": "Cylinder", "radius": 0.02, "height": 0.12}
HANDLE = {"uid": "cabinet", "link_names": "handle"}


def rate(source, watch=None):
    source = selected(source) if isinstance(source, dict) else source
    return rltask.evaluate(source, 16, device="cpu", policy="demonstration", watch=watch).success_rate


@pytest.mark.parametrize(
    "name", ["PickPlace", "Stack", "OpenDoor", pytest.param("SO101PickPlace", marks=pytest.mark.slow)]
)
def test_a_shipped_task_is_short_has_no_reward_or_agent_file_and_is_solved(name):
    selection = select(f"RLTask-{name}-v1")
    text = selection.task.file.read_text()
    assert (
        len(text.splitlines()) <= 40 and "rewards" not in text and not list(selection.task.file.parent.glob("agents/*"))
    )
    assert rate(selection) >= 0.9


@pytest.mark.parametrize(
    "shape",
    [
        block(0.15, 0.03, 0.03),
        block(0.05, 0.05, 0.008),
        thing(CAN, 0.06),
        thing(CAN, 0.02, init_rot=[90, 0, 0]),
        thing({"shape_type": "Sphere", "radius": 0.025}, 0.025),
    ],
    ids=["too long for the fingers", "flat", "taller than the fingers", "lying", "round"],
)
def test_the_grasp_follows_from_the_shape(shape):
    assert rate(moving([shape], success={"still": None})) >= 0.9


def test_a_mesh_is_held_at_its_middle_wherever_its_origin_is(tmp_path):
    boxes(((0.1, 0.03, 0.04), (0.06, 0.02, 0.02))).export(tmp_path / "bar.obj")
    assert rate(moving([thing({"shape_type": "Mesh", "fpath": str(tmp_path / "bar.obj")}, 0.0)])) >= 0.9


@pytest.mark.parametrize(
    "arm",
    [
        {"RelativeJointPositionAction": {"scale": 0.05}},
        {"DefaultOffsetJointPositionAction": {"scale": 3}},
        {"RelativeEefPoseAction": {"scale": 0.1, "clip": 0.2}},
        {"EefPoseAction": {"rotation": "fixed"}},
    ],
    ids=lambda arm: next(iter(arm)),
)
def test_it_acts_through_each_kind_of_action_within_the_clip(arm):
    largest = []

    class Peek(Listener):
        def before_physics(self):
            largest.append(self.env.action_manager.action[:, :-1].abs().max())

    def watch(env):
        env.listeners.append(peek := Peek())
        peek.env = env
        return lambda _: None

    assert rate(moving([CUBE], actions=arm | GRIPPER), watch) >= 0.9
    assert max(largest) <= next(iter(arm.values())).get("clip", 1) + 1e-6


def test_it_carries_the_object_over_a_wall_and_turns_it_like_the_goal():
    wall = {"uid": "wall", "shape": {"shape_type": "Cube", "size": [0.4, 0.02, 0.16]}, "init_pos": [0.5, 0.05, 0.08]}
    turned = term(
        "orientation_near_target", entity_cfg="thing", target_pose_key="goal_pose", tolerance=0.2, symmetry="box"
    )
    steps = [MOVE_IT[0], {"place": {"target": "goal_pose", "align": True}}]
    data = moving([block(0.06, 0.03, 0.03)], steps, success={"turned": turned}, background=[wall])
    data["rl_task"]["failure"] = {"bumped": term("in_contact", entity_cfg="thing", other_cfg="wall")}
    assert rate(data) >= 0.9


def test_it_picks_again_what_is_taken_out_of_the_hand():
    class Thief(Listener):
        def after_interval_events(self, _):
            is_up = (self.env.state.position("thing")[:, 2] > 0.06) & ~self.has_taken
            self.has_taken |= is_up
            self.env.state.place(
                "thing", ids := is_up.nonzero()[:, 0], self.env.state.declared_pose("thing")[ids] + self.away
            )

    def watch(env):
        thief.env, thief.has_taken, thief.away = env, torch.zeros(16, dtype=bool), torch.eye(7)[0] * -0.15
        env.listeners.append(thief)
        return lambda _: None

    thief = Thief()
    assert rate(moving([CUBE]), watch) >= 0.9 and thief.has_taken.all()


def test_skills_follow_each_other_and_mix_with_segments():
    steps = [
        {"pick": "thing"},
        {"move": {"offset": [0.45, 0, 0.3], "speed": 0.6}, "wait": 2},
        {"place": {"target": "goal_pose"}},
        {"pick": "lid"},
        {"place": {"entity": "thing"}},
    ]
    success = {
        "shown": term("ever", condition=term("object_above_height", entity_cfg="thing", height=0.27)),
        "covered": term("object_on_top_of", entity_cfg="lid", other_cfg="thing"),
    }
    objects = [CUBE, block(0.03, 0.03, 0.03, uid="lid", at=(0.35, -0.2))]
    assert rate(moving(objects, steps, success=success, max_episode_steps=250)) >= 0.9


def test_opening_the_gripper_is_no_lost_grasp():
    down, up = ({"move": {"target": "goal_pose", "offset": [0, 0, z], "speed": 0.5}} for z in (0.03, 0.2))
    left = term("not", condition=term("tcp_near_object", entity_cfg="thing", tolerance=0.15))
    assert rate(moving([CUBE], [{"pick": "thing"}, down, {"gripper": "open"}, up], success={"left": left})) >= 0.9


def test_where_the_hand_starts_does_not_depend_on_when_the_demonstration_is_made():
    with running(moving([CUBE]), 1) as env:
        start = env.state.transform(Hand(env).frame)[0, :3, :3]
        hold(env, [0, 0, 0, 1, 1], 10)
        assert not torch.allclose(env.state.transform(Hand(env).frame)[0, :3, :3], start, atol=0.1)
        torch.testing.assert_close(Hand(env).start_axes, start, atol=1e-4, rtol=0)


@pytest.mark.parametrize("shape", [block(0.1, 0.1, 0.06), thing(CAN | {"radius": 0.05, "height": 0.03}, 0.015)])
def test_it_pushes_without_lifting(shape):
    data = moving(
        [shape], [{"push": {"entity": "thing", "target": "goal_pose"}}], success={"free": None, "still": None}
    )
    data["rl_task"]["failure"] = {"lifted": term("object_above_height", entity_cfg="thing", height=0.045)}
    assert rate(data) >= 0.9


def test_the_grasp_that_is_observed_is_across_the_narrow_side_and_is_then_felt():
    data = moving([block(0.03, 0.15, 0.04, init_rot=[0, 0, 60])], robot={"robot_type": "Panda"})
    del data["env"]["events"]["thing"]
    with running(data, 1) as env:
        seen = env.observation_manager.entries
        offset, turn = seen()["thing_to_grasp"][0].split(3)
        # The Panda's fingers close along y, and the narrow side lies at 60 degrees from x.
        assert turn.tolist() == pytest.approx([0, 0, math.radians(-30)], abs=0.01)
        torch.testing.assert_close(offset, seen()["tcp_to_thing"][0], atol=0.005, rtol=0)
        route, felt = Demonstration(env, selected(data).task, 1.0), []
        env.reset()
        for _ in range(30):
            felt.append(seen()["thing_grasped"].item())
            env.step(route.action())
        assert (felt[0], max(felt)) == (0, 1)


def test_it_pulls_a_drawer_by_its_handle():
    step = f"demonstration=[{{move_joint: {{handle: {HANDLE}, position: 0.2}}}}]"
    assert rate(select("RLTask-OpenDrawer-v1", [step])) >= 0.9


@pytest.mark.parametrize(
    ("data", "finding"),
    [
        (
            moving([block(0.1, 0.1, 0.02)]),
            "demonstration[0] (pick): 'thing' is 0.100 m wide, and the fingers open to 0.080",
        ),
        (moving([CUBE], [MOVE_IT[0], {"place": {"offset": [1.5, 0, 0]}}]), "demonstration[1] (place): the hand "),
        (moving([CUBE], [MOVE_IT[0], {"place": {"offset": [0.4, 0, 0]}}]), "success.there never held"),
    ],
    ids=["too wide", "out of reach", "elsewhere"],
)
def test_the_trial_says_which_step_fails_and_why(data, finding):
    report = run_trial(selected(data | {"max_episode_steps": 80}), envs=4, device="cpu")
    assert any(finding in warning for warning in report["warnings"]), report["warnings"]


def test_the_trial_reaches_conditions_and_rewards_that_random_actions_do_not():
    policies = run_trial(select("RLTask-PickPlace-v1"), envs=4, device="cpu")["policies"]
    assert [policies[name]["conditions"]["success.task.placed"] for name in policies] == [0, 0, 1]
    assert [policies[name]["rewards"]["success"]["max"] for name in policies] == [0, 0, 1]
