"""Cameras as files declare them."""

import pytest
from ruamel.yaml import YAML
from support import examples
from unit.declaration.files import MINIMAL, load, problems, write

from rltask.authoring.scaffold import create_task
from rltask.env import registry
from rltask.runs.selection import select

LIFT = registry.CONFIG / "tasks" / "lift_camera" / "env.yaml"
IMAGE = "env.observations.seen={func: camera_image, params: {camera: wrist"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("sensor.0.extrinsics.parent=panda_hnd", "panda_hand"),
        ("sensor.0.extrinsics={}", "either `eye` and `target`"),
        ("sensor.0.extrinsics={eye: [0, 0, 1], target: [0, 0, 0]}", "give another `up`"),
        ("sensor.0.extrinsics={quat: [1, 1, 0, 0]}", "length 1"),
        ("sensor.0.intrinsics=[40, 40, 24, 24]", "not both"),
        ("sensor.0={uid: a, intrinsics: [600, 600, 320, 240], extrinsics: {pos: [0, 0, 1]}}", "Scale them"),
        ("sensor.0.width=5000", "4096"),
        ("sensor.0.uid=cube", "used twice"),
        ("sensor.0.enable_color=false", "gives nothing"),
        (IMAGE + "s}}", "Did you mean 'wrist'"),
        (IMAGE + ", kind: depth}}", "enable_depth"),
        (IMAGE + "}, history_length: 3}", "takes only `params`"),
        ("env.events.paint={func: randomize_color, params: {uid: robot}}", "a rigid object"),
        ("env.events.light={func: randomize_light, mode: interval}", "once for an episode"),
        ("env.events.late={func: randomize_action_delay, params: {steps_range: [3, 1]}}", "reversed"),
    ],
)
def test_a_mistake_is_named(override, message):
    assert any(message in str(problem) for problem in problems(LIFT, override))


FRONT = "sensor=[{uid: front, extrinsics: {eye: [1, 0, 0.6], target: [0.4, 0, 0]}}]"


@pytest.mark.parametrize("source", ["RLTask-LiftCamera-v1", "RLTask-Lift-v1"])
def test_a_camera_that_is_added_to_a_copy_reaches_the_actor(tmp_path, source):
    create_task(tmp_path / "copy", source)
    seeing = [FRONT, "env.observations.front_color={func: camera_image, params: {camera: front}}"]
    agent = select(tmp_path / "copy" / "env.yaml", seeing).agent
    assert agent.actor.class_name == "CNNModel" and agent.obs_groups["actor"] == ["policy", "front_color"]


def test_a_camera_is_observed_without_a_success_rule_and_noted_if_nothing_reads_it(tmp_path):
    file = write(tmp_path / "env.yaml", MINIMAL)
    plain = [FRONT, "env.default_observations=[robot/qpos]", "rl_task=null", "env.rewards={}"]
    assert list(load(file, *plain).env.images) == ["front_color"]
    assert "No observation reads the camera 'front'" in select("RLTask-Lift-v1", [FRONT]).task.unread_cameras[0]


def test_the_description_is_no_part_of_the_fingerprint():
    assert (
        load(LIFT, "description=Lift it.").fingerprint
        == load(LIFT).fingerprint
        != load(LIFT, "sensor.0.fov=70").fingerprint
    )


def test_the_examples_in_the_docs_make_one_valid_task(tmp_path):
    data = YAML(typ="safe").load(MINIMAL)
    for example in map(YAML(typ="safe").load, examples("cameras.md", "yaml")):
        for key, terms in example.pop("env", {}).items():
            data["env"][key] = data["env"].get(key, {}) | terms if isinstance(terms, dict) else terms
        data |= example
    task = load(write(tmp_path / "env.yaml", data))
    assert list(task.cameras) == ["front", "wrist"] and task.env.observation_groups == [
        "policy",
        "critic",
        "front",
        "reach",
    ]
