"""Cameras as files declare them."""

import pytest
from ruamel.yaml import YAML
from support import examples
from unit.declaration.files import MINIMAL, load, problems, write

from rltask.env import registry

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
