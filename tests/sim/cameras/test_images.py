"""What cameras show, against the pinhole model."""

import numpy as np
import pytest
import torch
from models import hold, task
from sim.terms.workbench import term
from support import running

from rltask.simulation.cameras import Cameras

ROBOT = {"robot_type": "Panda"}
RADIUS, LENS = 0.03, [70.0, 55.0, 45.0, 25.0]
EVERYTHING = {"width": 80, "height": 60, "enable_depth": True, "enable_mask": True}
SENSORS = [
    {"uid": "fixed", "intrinsics": LENS, "extrinsics": {"eye": [0.9, 0.3, 0.15], "target": [0.5, 0, 0]}, **EVERYTHING},
    {"uid": "wrist", "fov": 90, "extrinsics": {"parent": "panda_hand", "pos": [0.06, 0, 0.07]}, **EVERYTHING},
]
BALL = {
    "uid": "ball",
    "shape": {"shape_type": "Sphere", "radius": RADIUS},
    "body_type": "kinematic",
    "init_pos": [0.5, 0, 0.1],
    "color": [0.8, 0.2, 0.2],
}
SCATTER = term("randomize_rigid_object_pose", entity_cfg="ball", position_range=[[0, -0.06, 0], [0.06, 0.06, 0]])
ACTIONS = {"RelativeJointPositionAction": {"scale": 0.1}}


def scene(events=None, **keys):
    images = {kind: term("camera_image", camera="fixed", kind=kind) for kind in ("color", "depth", "mask")}
    env = {"events": {"ball": SCATTER} | (events or {}), "observations": images, "default_observations": ["robot/qpos"]}
    return task(ROBOT, ACTIONS, env, rigid_object=[BALL], sensor=SENSORS, **keys)


def check_ball(env, uid, lens, pose):
    """The ball's mask is centred on its projection, and its depth there is that of the sphere."""
    (fx, fy, cx, cy), images = lens, env.cameras.capture(uid)
    centres = (pose.inverse() @ env.state.transform("ball"))[:, :3, 3].numpy()
    for centre, mask, depth in zip(centres, images["mask"].numpy(), images["depth"].numpy(), strict=True):
        rows, columns = np.nonzero(mask == env.layout.mask_names.index("ball"))
        wanted = [fx * centre[0] / centre[2] + cx, fy * centre[1] / centre[2] + cy]
        np.testing.assert_allclose([columns.mean(), rows.mean()], wanted, atol=0.6)
        rays = np.column_stack([(columns - cx) / fx, (rows - cy) / fy, np.ones(len(rows))])
        distances = np.linalg.norm(rays * depth[rows, columns, None] - centre, axis=1)
        np.testing.assert_allclose(distances, RADIUS, atol=3e-4)


def test_a_point_lands_on_its_pixel_and_depth_in_every_environment_and_after_each_reset():
    with running(scene(max_episode_steps=3, arena_space=0.3), 7) as env:
        assert type(env.store.io).__name__ == "DirectIO"
        forward = np.array([-0.4, -0.3, -0.15]) / np.linalg.norm([0.4, 0.3, 0.15])
        right = np.cross(forward, [0, 0, 1]) / np.linalg.norm(forward[:2])
        fixed, on_hand = torch.eye(4), torch.eye(4)
        fixed[:3] = torch.tensor(np.column_stack([right, np.cross(forward, right), forward, [0.9, 0.3, 0.15]]))
        on_hand[:3, 3] = torch.tensor([0.06, 0, 0.07])
        hand = type(env.state.tcp())(name="robot", frame="panda_hand")
        for _ in range(4):
            observed, *_ = env.step(torch.rand(7, 7) * 0.6 - 0.3)
            # The environments stand within each other, so another's ball would show in the mask too.
            check_ball(env, "fixed", LENS, fixed)
            check_ball(env, "wrist", [40, 40, 39.5, 29.5], env.state.transform(hand) @ on_hand)
            now = env.cameras.capture("fixed")
            assert observed["color"].dtype == torch.uint8 and observed["color"].shape == (7, 3, 60, 80)
            assert observed["color"].equal(now["color"].permute(0, 3, 1, 2)), (
                "a reset's first image is of the new episode"
            )
            seen = (now["depth"] > 0) & (now["depth"] < 2)
            torch.testing.assert_close(
                observed["depth"][:, 0][seen] * (2 / 255), now["depth"][seen], atol=0.004, rtol=0
            )
        assert observed["mask"].unique().tolist() == [0, 1, 2, 3]
        assert env.single_observation_space["depth"].shape == (1, 60, 80)


def test_only_what_is_read_is_rendered_and_once_a_step(monkeypatch):
    rendered, render = [], Cameras._render
    monkeypatch.setattr(Cameras, "_render", lambda self, uid: rendered.append(uid) or render(self, uid))
    with running(scene(max_episode_steps=2), 2) as env:
        hold(env, 0, 3)
    assert rendered == ["fixed"] * 4


def test_each_environment_gets_its_own_look_and_camera_pose():
    events = {
        "shake": term(
            "randomize_camera_pose",
            camera="fixed",
            position_range=[[-0.03] * 3, [0.03] * 3],
            rotation_range=[[-4] * 3, [4] * 3],
        ),
        "light": term("randomize_light", intensity_range=[0.5, 1], color_range=[[1, 1, 1]] * 2),
        **{uid + "_color": term("randomize_color", uid=uid) for uid in ("ball", "ground", "background")},
    }
    with running(scene(events), 4) as env:
        assert env.cameras.pose("fixed")[:, :3, 3].std(0).min() > 0.002
        check_ball(env, "fixed", LENS, env.cameras.pose("fixed"))
        images, light = env.cameras.capture("fixed"), env.settings["light"]
        assert light[:, 0].std() > 0.02
        for uid in ("ball", "ground", "background"):
            drawn = env.settings[f"color.{uid}"] * light
            for color, image, mask in zip(drawn, images["color"], images["mask"], strict=True):
                mean = image[mask == env.layout.mask_names.index(uid)].float().mean(0) / 255
                assert torch.cosine_similarity(mean, color, 0) > 0.995 and 0.4 < mean.norm() / color.norm() < 1.25


@pytest.mark.parametrize("delayed", ["action", "observation"])
def test_a_delay_is_drawn_for_each_episode_and_shifts_by_that_many_steps(delayed):
    data = scene({"late": term(f"randomize_{delayed}_delay", steps_range=[0, 3])}, max_episode_steps=6)
    data["env"]["actions"] = {"arm": term("DefaultOffsetJointPositionAction")}
    with running(data, 12) as env:
        draws = []
        for _ in range(2):
            observed, _ = env.reset()
            draws.append(late := env.settings[f"{delayed}_delay"][:, 0].long())
            past = [(env.state.joint_pos(), observed["color"])]
            for step in range(5):
                observed, *_ = env.step(torch.full((12, 7), 0.02 * (step + 1)))
                past.append((env.state.joint_pos(), env.cameras.capture("fixed")["color"].permute(0, 3, 1, 2)))
                if delayed == "action":
                    wanted = 0.02 * ((step - late).clamp_min(0) + 1)
                    torch.testing.assert_close(env.state.joint_targets("position")[:, 0], wanted)
                for index, then in enumerate((step + 1 - late * (delayed == "observation")).clamp_min(0)):
                    assert observed["policy"][index].equal(past[then][0][index])
                    assert observed["color"][index].equal(past[then][1][index])
        assert not draws[0].equal(draws[1]) and set(torch.cat(draws).tolist()) == {0, 1, 2, 3}
