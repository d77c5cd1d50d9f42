"""Two robots in one task, and two arms on one robot."""

import contextlib
import io
import json

import numpy as np
import pytest
import torch
from models import BUILTIN_HAND, EXAMPLES, hold
from ruamel.yaml import YAML
from sim.demonstrations.scenes import block, selected
from sim.terms.workbench import term
from support import running

import rltask
from rltask.cli.inspection import inspect
from rltask.env.listener import Listener
from rltask.files import to_yaml

ROBOTS = [
    {"uid": "near", "robot_type": "UR5", "urdf_cfg": BUILTIN_HAND, "init_rot": [0, 0, 168]},
    {"uid": "far", "robot_type": "Panda", "init_pos": [0.5, 0.85, 0], "init_rot": [0, 0, -90]},
]


def actions_of(*owners, separator="/"):
    kinds = {"arm": ("RelativeEefPoseAction", {"rotation": "yaw"}), "hand": ("ParallelGripperAction", {})}
    return {
        f"{owner}_{part}": term(func, part_name=f"{owner}{separator}{part}", **params)
        for owner in owners
        for part, (func, params) in kinds.items()
    }


def two(name, env=None, **keys):
    env = {"actions": actions_of("near", "far")} | (env or {})
    return {"id": f"Two{name}-v0", "physics": "physx", "robots": ROBOTS, "env": env, "max_episode_steps": 200} | keys


def lies_at(uid, x, y):
    region = [[x - 0.02, y - 0.02, 0], [x + 0.02, y + 0.02, 0.022]]
    return term("object_in_region", entity_cfg=uid, region=region)


def test_each_action_moves_its_own_robot_and_the_defaults_observe_both():
    seen = {"gap": term("vector_between_objects", source_entity_cfg="near/tcp", target_entity_cfg="far/tcp")}
    with running(two("Moves", {"observations": seen, "default_observations": ["robot/qpos"]}), 2) as env:
        near, far = (env.state.joint_pos(uid) for uid in ("near", "far"))
        tcps = [env.state.position(env.state.tcp(f"{uid}/arm")) for uid in ("near", "far")]
        torch.testing.assert_close(env.reset()[0]["policy"], torch.cat([near, far, tcps[1] - tcps[0]], 1))
        for _ in range(8):
            env.step(torch.tensor([[0, 0, 0, 0, 1, 0, 0, 0.3, 0, -1]] * 2))
        torch.testing.assert_close(env.state.joint_pos("near"), near, atol=1e-3, rtol=0)
        assert (env.state.position(env.state.tcp("far/arm")) - tcps[1])[:, 2].min() > 0.05
        assert env.state.joint_pos("far")[:, -2:].max() < 0.005


@pytest.mark.parametrize("together", [False, True])
def test_steps_wait_for_each_other_unless_they_run_together(together):
    steps = [
        {"robot": "near", "pick": "a"},
        {"robot": "far", "pick": "b", "together": together},
        {"robot": "near", "place": {"offset": [0.4, -0.2, 0]}},
        {"robot": "far", "place": {"offset": [0.3, 0.5, 0]}, "together": together},
    ]
    objects = [block(0.04, 0.04, 0.04, uid="a"), block(0.04, 0.04, 0.04, uid="b", at=(0.6, 0.5))]
    success = {"a": lies_at("a", 0.4, -0.2), "b": lies_at("b", 0.3, 0.5)}
    data, speeds = two(f"Order{together}", rigid_object=objects, demonstration=steps, rl_task={"success": success}), []

    class Speeds(Listener):
        def __init__(self, env):
            self.env = env
            env.listeners.append(self)

        def after_outcome(self, reward, endings):
            speeds.append(min(float(self.env.state.velocity(uid)[0, :2].norm()) for uid in "ab"))

    watch = lambda env: Speeds(env) and (lambda _: None)  # noqa: E731
    assert rltask.evaluate(selected(data), 1, device="cpu", policy="demonstration", watch=watch).success_rate == 1
    assert (max(speeds) > 0.1) == together, "both cubes travel at once"


def test_a_program_moves_one_robot_and_the_other_holds_still(tmp_path):
    segments = [{"move": {"entity": "far/tcp", "offset": [0, 0, 0.1]}}, {"gripper": "close"}]
    still = {"uid": "near", "joint_names": "elbow_joint"}
    validators = {
        "up": term("object_above_height", entity_cfg="far/tcp", height=0.38),
        "still": term("joint_in_range", entity_cfg=still, range=[1.569, 1.571]),
    }
    data = two(
        "Program",
        {"actions": None},
        task_program={"part_name": "far/arm", "segments": segments, "validators": validators},
    )
    (file := tmp_path / "task.yaml").write_text(to_yaml(data))
    assert rltask.record(file, tmp_path / "out.hdf5", 1, device="cpu").successes == 1


@pytest.mark.slow
def test_the_shipped_handover_records_replays_trains_reports_and_exports(tmp_path):
    from rltask.export.export import export
    from rltask.runs.selection import select
    from rltask.training.train import train
    from rltask.view.report.page import write_report

    recording = rltask.record(
        "RLTask-Handover-v1", out := tmp_path / "out.hdf5", 3, device="cpu", policy="demonstration"
    )
    assert recording.successes == 3
    assert rltask.replay(out, 2).summary()["diverged"] == 0
    small = select("RLTask-Handover-v1", ["agent.cloning.gradient_steps=2", "max_episode_steps=10"])
    train(small, num_envs=4, workers=1, device="cpu", max_iterations=1, eval_episodes=4, out=(run := tmp_path / "run"))
    write_report([run], tmp_path / "report.html", 0)
    export(select(run), tmp_path / "policy")
    sidecar = json.loads(next((tmp_path / "policy").glob("*.json")).read_text())
    assert [action["robot"] for action in sidecar["actions"]] == ["left", "left", "right", "right"]
    assert sidecar["observations"][0]["joints"][9] == "right/panda_joint1"
    assert sidecar["robots"]["right"]["tcp"]["arm"]["init_pose"][1] < 0


@pytest.mark.slow
def test_inspect_gives_each_arm_of_a_model_its_parts_and_each_moves_alone():
    with contextlib.redirect_stdout(printed := io.StringIO()):
        inspect(str(EXAMPLES / "baxter_description/urdf/baxter.urdf"))
    text = printed.getvalue()
    robot = YAML(typ="safe").load(text[text.index("# At this start pose") :])["robot"]
    sizes = {part: len(joints) for part, joints in robot["control_parts"].items()}
    assert sizes == {"left_arm": 7, "left_hand": 2, "right_arm": 7, "right_hand": 2, "body": 1}
    data = {"id": "Baxter-v0", "physics": "physx", "robot": robot, "ground": False}
    with running(data | {"env": {"actions": actions_of("left", "right", separator="_")}}, 1) as env:
        tcps = [env.state.tcp(f"{side}_arm") for side in ("left", "right")]
        starts = np.array([env.state.transform(tcp)[0] for tcp in tcps])
        assert (starts[:, 2, 2] < -0.98).all() and starts[0, 1, 3] > 0 > starts[1, 1, 3]
        hold(env, 0, 5)
        for _ in range(8):
            env.step(torch.tensor([[0, 0, 0.3, 0, 0, 0, 0, 0, 0, 0]]))
        left, right = np.array([env.state.position(tcp)[0] for tcp in tcps]) - starts[:, :3, 3]
        assert left[2] > 0.04 and np.abs(right).max() < 1e-3
