"""An object that has another shape in each environment."""

import json
import math

import numpy as np
import pytest
import torch
import trimesh
from models import boxes, hold, task
from sim.demonstrations.scenes import moving, selected
from sim.terms.workbench import term
from support import running

import rltask
from rltask.errors import UserError
from rltask.files import to_yaml
from rltask.recording.trajectory import Trajectory
from rltask.view.session import Options, Session

ARM = {"robot_type": "UR5", "init_pos": [-1, 0, 0]}
SHAPES = [
    {"shape_type": "Cube", "size": [[0.03] * 3, [0.05] * 3], "count": 3},
    {"shape_type": "Cylinder", "radius": 0.02, "height": 0.06, "name": "can"},
    {"shape_type": "Compound", "name": "tee", "parts": [
        {"shape_type": "Cube", "size": [0.1, 0.02, 0.03]},
        {"shape_type": "Cube", "size": [0.02, 0.08, 0.03], "pos": [0, 0.05, 0]},
    ]},
]  # fmt: skip
NAMES = ["cube_0", "cube_1", "cube_2", "can", "tee"]
VOLUMES = [0.03**3, 0.04**3, 0.05**3, math.pi * 0.02**2 * 0.06, 0.18 * 0.02 * 0.03]
HEIGHTS = [0.03, 0.04, 0.05, 0.06, 0.03]
TABLE = {"uid": "table", "shape": {"shape_type": "Cube", "size": [0.6, 0.6, 0.2]}, "init_pos": [0.5, 0, 0.1]}


def scene(objects, env=None, **keys):
    return task(ARM, {"RelativeJointPositionAction": {}}, env or {}, rigid_object=objects, **keys)


def test_mass_size_and_identity_follow_the_shape_and_each_rests_on_the_table():
    thing = {"uid": "thing", "shape": SHAPES, "init_pos": [0.5, 0, 0.3], "attrs": {"mass_props": {"density": 500}}}
    seen = {name: term(f"get_object_{name}", entity_cfg="thing") for name in ("size", "identity")}
    env = {"default_observations": [], "observations": seen}
    with running(scene([thing], env, background=[TABLE]), 13) as env:
        ids = np.arange(13) % 5
        assert [env.shape_names(each)["thing"] for each in range(13)] == [NAMES[each] for each in ids]
        np.testing.assert_allclose(env.state.mass("thing"), 500 * np.take(VOLUMES, ids), rtol=0.02)
        observed = env.reset()[0]["policy"]
        np.testing.assert_allclose(observed[:, 2], np.take(HEIGHTS, ids), atol=1e-6)
        np.testing.assert_array_equal(observed[:, 3:], np.eye(5)[ids])
        for _ in range(2):
            np.testing.assert_allclose(env.state.position("thing")[:, 2], 0.2 + np.take(HEIGHTS, ids) / 2, atol=5e-4)
            hold(env, 0, 10)


def test_two_objects_turned_at_random_start_on_the_ground_each_with_its_own_shape(tmp_path):
    (folder := tmp_path / "my meshes" / "kitchen").mkdir(parents=True)
    for index in range(3):
        boxes(((0.02 + 0.01 * index, 0.04, 0.06), (1, 2, 3))).export(folder / f"part.{index}.stl")
    shapes = {
        "a": {"shape_type": "Mesh", "fpath": str(folder.parent)},
        "b": {"shape_type": "Sphere", "radius": [0.01, 0.04], "count": 4},
    }
    ranges = {"position_range": [[0, 0, 0], [0.1, 0.1, 0]], "rotation_range": [[-180] * 3, [180] * 3]}
    events = {uid: term("randomize_rigid_object_pose", entity_cfg=uid, **ranges) for uid in shapes}
    with running(scene([{"uid": uid, "shape": shape} for uid, shape in shapes.items()], {"events": events}), 24) as env:
        names = [env.shape_names(each) for each in range(24)]
        assert names[1]["a"] == "kitchen_part_1" and len({tuple(each.values()) for each in names}) > 8
        radii = torch.tensor([0.01 + 0.01 * int(each["b"][-1]) for each in names])
        torch.testing.assert_close(env.state.mass("b"), 4000 / 3 * math.pi * radii**3, rtol=1e-3, atol=0)
        torch.testing.assert_close(env.state.position("b")[:, 2], radii, rtol=0, atol=3e-4)
        for index, pose in enumerate(env.state.transform("a").numpy()):
            corners = trimesh.creation.box((0.02 + 0.01 * (index % 3), 0.04, 0.06), pose).vertices
            assert 0 <= corners[:, 2].min() < 3e-4
        assert (env.state.position("a") - env.state.position("b")).norm(dim=1).min() > 0.02


def test_an_object_rests_on_a_support_that_has_several_shapes_itself():
    stands = {"shape_type": "Cylinder", "radius": 0.1, "height": [0.1, 0.2], "count": 2}
    objects = [
        {"uid": "thing", "shape": SHAPES[0], "init_pos": [0.5, 0, 0.3]},
        {"uid": "stand", "shape": stands, "body_type": "kinematic", "init_pos": [0.5, 0, 0]},
    ]
    with running(scene(objects), 6) as env:
        stand, thing = (env.state.shapes.size(uid)[:, 2] for uid in ("stand", "thing"))
        torch.testing.assert_close(env.state.position("thing")[:, 2], stand + thing / 2, rtol=0, atol=5e-4)


@pytest.fixture(scope="module")
def picking():
    events = {"friction": term("randomize_friction", entity_cfg="thing", static_friction_range=[0.8, 1])}
    thing = {"uid": "thing", "shape": SHAPES, "held_out": ["can", "cube_2"], "init_pos": [0.5, -0.1, 0]}
    return moving([thing], events=events, success={"still": None})


def test_evaluation_takes_the_held_out_shapes_and_gives_success_by_shape(picking):
    summary = rltask.evaluate(selected(picking), 8, device="cpu", policy="demonstration").summary()
    assert summary["shapes"] == {"thing": "held_out"}
    rates = {name: (own["episodes"], own["accepted"]) for name, own in summary["by_shape"]["thing"].items()}
    assert rates == {"can": (4, 4), "cube_2": (4, 4)}
    trained = rltask.evaluate(selected(picking | {"shapes": "training"}), 6, device="cpu", policy="demonstration")
    assert {each.shapes["thing"] for each in trained.episodes} == {"cube_0", "cube_1", "tee"}
    assert trained.success_rate == 1, "the T is wider than the fingers open, and is held by a limb"


@pytest.mark.slow
def test_a_replay_and_the_viewer_get_the_shape_that_was_recorded(picking, tmp_path):
    (file := tmp_path / "task.yaml").write_text(to_yaml(picking))
    rltask.record(file, out := tmp_path / "picks.hdf5", 4, device="cpu", policy="demonstration")
    replayed = rltask.replay(out).summary()
    assert (replayed["outcome_matches"], replayed["diverged"]) == (4, 0)
    trajectory = Trajectory(out)
    shapes = [trajectory.shapes(each, trajectory.task().deployment)["thing"] for each in trajectory]
    assert sorted(shapes) == ["cube_0", "cube_0", "cube_1", "tee"], "nothing that is held out is recorded"

    session = Session()
    player = session.load(str(out), Options(episode=shapes.index("tee")))
    for name in ("tee", "cube_1"):
        player.show(shapes.index(name))
        assert player.frame.shapes == [{"thing": name}] and not player.episode.note
    session.close()
    with running(picking, 1) as env, pytest.raises(UserError, match="recorded with other shapes"):
        rltask.ReplayWrapper(env, out).reset(options={"episode": shapes.index("tee")})


def test_a_run_trains_on_the_others_and_reports_and_exports_the_held_out(picking, tmp_path):
    from rltask.export.export import export
    from rltask.runs.selection import select
    from rltask.training.train import train
    from rltask.view.report.page import write_report

    with pytest.raises(UserError, match="3 shapes need that many"):
        train(selected(picking), num_envs=2, workers=1, device="cpu", out=tmp_path / "few")
    small = selected(picking | {"max_episode_steps": 10}, "agent.cloning.gradient_steps=2")
    train(small, num_envs=3, workers=1, device="cpu", max_iterations=1, eval_episodes=2, out=(run := tmp_path / "run"))
    assert json.loads((run / "evaluation.json").read_text())["by_shape"]["thing"].keys() == {"can", "cube_2"}
    write_report([run], tmp_path / "report.html", 0)
    assert "Success by held-out shape of thing" in (tmp_path / "report.html").read_text()
    export(select(run), tmp_path / "out")
    (sidecar,) = (tmp_path / "out").glob("*.json")
    assert json.loads(sidecar.read_text())["objects"]["thing"]["held_out"] == ["cube_2", "can"]
