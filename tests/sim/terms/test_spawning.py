"""Objects that are placed at random overlap nothing, by PhysX's own contact points."""

import pytest
import torch
from models import cube, task
from sim.terms.workbench import term
from support import running

from rltask.authoring.overlaps import find_overlaps, sense_every_body
from rltask.env import registry
from rltask.env.task import open_env

ANY_YAW = [[0, 0, -180], [0, 0, 180]]
BALL = {"uid": "ball", "shape": {"shape_type": "Sphere", "radius": 0.04}, "init_pos": [0.3, 0, 0.04]}


def crowded(robot_keys=None, **keys):
    """Three objects at one declared place, drawn around a low hand, whose joints are drawn last in the file."""
    ranges = {"position_range": [[-0.2, -0.2, 0], [0.3, 0.2, 0]], "rotation_range": ANY_YAW}
    events = {uid: term("randomize_rigid_object_pose", entity_cfg=uid, **ranges) for uid in ("a", "b", "ball")}
    events["joints"] = term(
        "randomize_robot_qpos", entity_cfg={"uid": "robot", "joint_names": "panda_joint1"}, qpos_range=[-0.4, 0.4]
    )
    robot = {"robot_type": "Panda", "init_qpos": [0, 0.55, 0, -2.3, 0, 2.85, 0.785, 0.04, 0.04]}
    objects = [cube(0.1, (0.3, 0, 0.05), "a"), cube(0.08, (0.3, 0, 0.04), "b"), BALL]
    return task(robot, env={"events": events}, rigid_object=objects, ground=False, **keys)


def overlapping(data):
    declared = registry.read_task(data)
    sense_every_body(declared, cfg := declared.env_cfg("cpu"))
    with open_env(declared, cfg, 32, 0) as env:
        return {tuple(sorted(name.partition("/")[0] for name in each.bodies)) for each in find_overlaps(env, 8)}


def test_no_object_starts_inside_another_or_inside_the_robot():
    assert overlapping(crowded()) == set()


def test_a_stored_task_keeps_its_plain_draws():
    assert overlapping(crowded(physics_version=1)) >= {("a", "b"), ("a", "robot")}


@pytest.mark.parametrize("asking", ["a", "b"])
def test_the_least_distance_holds_whichever_event_asks_for_it(asking):
    data = crowded()
    data["env"]["events"][asking]["params"]["min_distance"] = 0.2
    with running(data, 256) as env:
        distances = (env.state.position("a") - env.state.position("b"))[:, :2].norm(dim=1)
        assert 0.2 <= distances.min() < 0.21


def test_draws_stay_uniform_where_nothing_is_in_the_way():
    events = {"a": term("randomize_rigid_object_pose", entity_cfg="a", position_range=[[0, -1, 0], [0, 1, 0]])}
    events["b"] = term("randomize_rigid_object_pose", entity_cfg="b", position_range=[[0, -1, 0], [0, 1, 0]])
    objects = [cube(0.05, (1, 0, 0.025), "a"), cube(0.05, (1.2, 0, 0.025), "b")]
    with running(task({"robot_type": "UR5"}, env={"events": events}, rigid_object=objects), 256) as env:
        quantiles = env.state.position("b")[:, 1].quantile(torch.tensor([0.25, 0.5, 0.75]))
        assert quantiles.tolist() == pytest.approx([-0.5, 0, 0.5], abs=0.15)
