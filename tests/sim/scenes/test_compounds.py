"""Objects that are made of primitives in the task file, against closed-form values."""

import math

import numpy as np
import pytest
from models import hold, task
from sim.demonstrations.scenes import UR5, moving, selected
from sim.terms.workbench import term
from support import running

import rltask
from rltask.env import registry

ARM = {"robot_type": "UR5", "init_pos": [-1, 0, 0]}
ACTIONS = {"RelativeJointPositionAction": {}}


def cuboid(size, pos=(0, 0, 0), **keys):
    return {"shape_type": "Cube", "size": list(size), "pos": list(pos), **keys}


BIN = {
    "shape_type": "Compound",
    "parts": [
        cuboid((0.2, 0.2, 0.02), (0, 0, 0.01)),
        *(cuboid((0.01, 0.2, 0.1), (0.1 * side, 0, 0.05)) for side in (-1, 1)),
        *(cuboid((0.01, 0.2, 0.1), (0, 0.1 * side, 0.05), rot=[0, 0, 90]) for side in (-1, 1)),
    ],
}


@pytest.mark.parametrize("body_type", ["static", "kinematic", "dynamic"])
def test_a_ball_falls_into_a_bin_and_its_turned_wall_stops_it(body_type):
    ball = {"uid": "ball", "shape": {"shape_type": "Sphere", "radius": 0.02}, "init_pos": [0.5, 0, 0.06]}
    objects = [{"uid": "bin", "shape": BIN, "body_type": body_type, "init_pos": [0.5, 0, 0]}, ball]
    push = {"push": term("push_rigid_object", entity_cfg="ball", velocity_range=[[0, 0.3, 0]] * 2)}
    signals = {"signals": {"rests": term("object_on_top_of", entity_cfg="ball", other_cfg="bin")}}
    with running(task(ARM, ACTIONS, {"events": push}, rigid_object=objects, rl_task=signals), 3) as env:
        hold(env, 0, 20)
        np.testing.assert_allclose(env.state.position("ball"), [[0.5, 0.075, 0.04]] * 3, atol=0.006)
        np.testing.assert_allclose(env.measurement("signals.rests.support"), env.state.mass("ball") * 9.81, rtol=0.05)


def test_the_mass_and_its_centre_are_those_of_the_parts():
    parts = [
        cuboid((0.1, 0.1, 0.1)),
        {"shape_type": "Cylinder", "radius": 0.02, "height": 0.2, "pos": [0.15, 0, 0], "rot": [0, 90, 0]},
    ]
    hammer = {"uid": "hammer", "shape": {"shape_type": "Compound", "parts": parts}, "init_pos": [0.5, 0, 0.05]}
    with running(task(ARM, ACTIONS, rigid_object=[hammer]), 2) as env:
        handle = 1000 * math.pi * 0.02**2 * 0.2
        np.testing.assert_allclose(env.state.mass("hammer"), 1 + handle, rtol=0.01)
        centre = env.scene["hammer"].data.body_com_pos_b.torch[-1, 0]
        np.testing.assert_allclose(centre, [0.15 * handle / (1 + handle), 0, 0], atol=5e-4)


def test_a_hinged_rod_swings_with_its_closed_form_period_and_a_slider_falls_to_its_limit():
    links = {
        "post": {"parts": [cuboid((0.02, 0.02, 0.02))]},
        "rod": {
            "pos": [0, 0.1, 0],
            "joint": {"joint_type": "hinge", "axis": [0, 1, 0]},
            "parts": [cuboid((0.02, 0.02, 0.3), (0, 0, -0.15))],
        },
        "weight": {
            "joint": {"joint_type": "slider", "axis": [0, 0, 2], "limits": [-0.2, 0]},
            "mass": 2,
            "parts": [cuboid((0.02,) * 3)],
        },
    }
    swing = {"uid": "swing", "links": links, "init_pos": [0.5, 0, 1], "init_qpos": [0.1, 0]}
    with running(task(ARM, ACTIONS, articulation=[swing]), 2) as env:
        angles = []
        for _ in range(25):
            hold(env, 0, 1)
            angles.append(float(env.state.joint_pos("swing")[-1, 0]))
        period = math.tau * math.sqrt((0.3**2 / 3 + 0.02**2 / 12) / (9.81 * 0.15))
        np.testing.assert_allclose(angles, 0.1 * np.cos(math.tau * 0.04 * np.arange(1, 26) / period), atol=0.012)
        np.testing.assert_allclose(env.state.joint_pos("swing")[:, 1], -0.2, atol=1e-3)
        np.testing.assert_allclose(env.state.mass("swing"), 0.008 + 0.12 + 2, rtol=1e-4)


def test_a_lid_without_a_urdf_is_opened_by_its_handle():
    hinge = {"joint_type": "hinge", "axis": [0, 1, 0], "limits": [0, 1.5], "damping": 0.02}
    links = {
        "body": {"parts": [cuboid((0.25, 0.2, 0.08), (0, 0, 0.04))]},
        "lid": {
            "pos": [0.125, 0, 0.085],
            "joint": hinge,
            "mass": 0.1,
            "parts": [cuboid((0.25, 0.2, 0.01), (-0.125, 0, 0))],
        },
        "knob": {"parent": "lid", "pos": [-0.22, 0, 0.03], "mass": 0.02, "parts": [cuboid((0.025, 0.025, 0.05))]},
    }
    data = task(
        UR5,
        {"RelativeEefPoseAction": {}, "ParallelGripperAction": {}},
        articulation=[{"uid": "box", "links": links, "init_pos": [0.52, 0, 0]}],
        rl_task={"success": {"open": term("joint_in_range", entity_cfg="box", range=[0.5, 1.5])}},
        demonstration=[{"move_joint": {"handle": {"uid": "box", "link_names": "knob"}, "position": 0.6}}],
        max_episode_steps=80,
    )
    assert rltask.evaluate(selected(data), 2, device="cpu", policy="demonstration").success_rate == 1


def test_a_peg_goes_into_the_shipped_socket_and_never_through_its_walls():
    from rltask.env.listener import Listener

    worst = []

    class Walls(Listener):
        def __init__(self, env):
            self.env = env
            env.listeners.append(self)

        def after_outcome(self, reward, endings):
            peg = self.env.state.transform("socket").inverse() @ self.env.state.transform("peg")
            corners = [(x, y, z, 1) for x in (-0.08, 0.08) for y in (-0.012, 0.012) for z in (-0.012, 0.012)]
            points = (peg @ peg.new_tensor(corners).T)[:, :3].mT.reshape(-1, 3).abs()
            inside = points[(points < points.new_tensor([0.028, 0.038, 0.028])).all(1)]
            worst.extend(inside[:, 1:].amax(1).tolist())

    watch = lambda env: Walls(env) and (lambda _: None)  # noqa: E731
    assert (
        rltask.evaluate("RLTask-PegInsertion-v1", 16, device="cpu", policy="demonstration", watch=watch).success_rate
        >= 0.9
    )
    assert 0.012 <= max(worst) < 0.0135 + 3e-4


def test_a_peg_goes_down_into_a_hole():
    walls = [cuboid((0.02, 0.073, 0.03), (0.0265 * side, 0, 0.015)) for side in (-1, 1)]
    walls += [cuboid((0.033, 0.02, 0.03), (0, 0.0265 * side, 0.015)) for side in (-1, 1)]
    hole = {
        "uid": "hole",
        "shape": {"shape_type": "Compound", "parts": walls},
        "body_type": "static",
        "init_pos": [0.5, 0.15, 0],
        "init_rot": [0, 0, 25],
    }
    peg = {"uid": "thing", "shape": {"shape_type": "Cube", "size": [0.03, 0.03, 0.09]}, "init_pos": [0.5, -0.1, 0.045]}
    goal = {"uid": "hole", "offset": [0, 0, 0.045]}
    there = term("object_near_object", entity_cfg="thing", other_cfg=goal, tolerance=0.003)
    data = moving(
        [peg, hole],
        [{"pick": "thing"}, {"insert": {"entity": goal, "direction": [0, 0, -1]}}],
        success={"there": there},
    )
    assert rltask.evaluate(selected(data), 8, device="cpu", policy="demonstration").success_rate >= 0.85


def test_vector_to_fit_leads_from_an_object_to_a_frame_and_gives_the_way_in():
    fit = {"entity_cfg": "peg", "frame_cfg": {"uid": "socket", "offset": [-0.1, 0, 0]}, "direction": [1, 0, 0]}
    data = registry.find("RLTask-PegInsertion-v1").portable
    data["env"] |= {"default_observations": [], "observations": {"fit": {"func": "vector_to_fit", "params": fit}}}
    with running(data, 3) as env:
        seen, socket = env.reset()[0]["policy"], env.state.transform("socket")
        inward = socket[:, :3, 0]
        offset = socket[:, :3, 3] - 0.1 * inward - env.state.position("peg")
        np.testing.assert_allclose(seen[:, :3], offset, atol=1e-5)
        np.testing.assert_allclose(seen[:, 6:9], inward, atol=1e-5)
        np.testing.assert_allclose(seen[:, 9], (offset * inward).sum(1), atol=1e-5)
