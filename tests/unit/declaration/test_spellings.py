"""Files as people write them load like the clean file."""

import json
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML
from unit.declaration.files import MINIMAL, edited, load

from rltask.env import registry
from rltask.runs.selection import select

DATA = YAML(typ="safe", pure=True).load(MINIMAL)
ANCHORED = edited(
    "{entity_cfg: cube, height",
    "{<<: *cube, height",
    edited("{entity_cfg: cube, t", "{<<: &cube {entity_cfg: cube}, t"),
)

SAME = {
    "byte-order mark": "\ufeff" + MINIMAL,
    "CRLF": MINIMAL.replace("\n", "\r\n"),
    "UTF-16": MINIMAL.encode("utf-16"),
    "comments in other scripts": "# Würfel schieben, 推方块, толкать куб\n" + MINIMAL,
    "document markers": f"%YAML 1.2\n---\n{MINIMAL}...\n",
    "no last newline": MINIMAL.rstrip(),
    "exponent": edited("0.0001", "1e-4"),
    "1.0 for 1": edited("axes: [0, 1]", "axes: [0.0, 1.0]", edited("weight: 10", "weight: 10.0")),
    "anchors and merge keys": ANCHORED,
    "block style": edited(" [-0.6, -0.4, 0.05]", "\n      - -0.6\n      - -0.4\n      - .05"),
    "entity as a mapping": edited("source_entity_cfg: cube", "source_entity_cfg: {uid: cube}"),
    "defaults written out": edited("physx", "default\nmax_episode_steps: 300\nground: true\nsensor: []\nlight:"),
    "empty blocks": MINIMAL + "  truncation:\nground:\narticulation:\n",
    "run-time choices": MINIMAL + "num_envs: 7\nseed: 3\ndevice: cuda:1\n",
    "root keys in another order": dict(reversed(DATA.items())),
    "JSON": json.dumps(DATA, indent=2),
    "JSON on one line": json.dumps(DATA, separators=(",", ":")),
    "JSON with tabs, a mark and CRLF": "\ufeff" + json.dumps(DATA, indent="\t").replace("\n", "\r\n"),
}


@pytest.mark.parametrize("spelling", SAME)
def test_the_fingerprint_ignores_spelling(file, spelling):
    name = "mes tâches/任务 1.json" if "JSON" in spelling else "mes tâches/任务 1.yaml"
    assert load(file(SAME[spelling], name)).fingerprint == load(file()).fingerprint


@pytest.mark.parametrize("change", [("0.0001", "0.0002"), ("[0, 1]", "[0]"), ("physx", "physx\nground: false")])
def test_the_fingerprint_follows_meaning(file, change):
    assert load(file(edited(*change))).fingerprint != load(file()).fingerprint


@pytest.mark.parametrize("name", ["on", "no", "2024-01-01", "würfel", "方块", "𠮷"])
def test_a_name_stays_a_name_in_yaml_json_and_the_resolved_form(file, name):
    text = MINIMAL.replace("cube", name).replace("fallen", name)
    deployment = load(file(text))
    assert list(deployment.objects) == list(deployment.rl_task.failure) == [name]
    assert load(file(json.dumps(deployment.resolved()))).fingerprint == deployment.fingerprint
    assert load(file(deployment.resolved())).fingerprint == deployment.fingerprint


def test_a_mapping_loads_like_its_file_and_is_left_unchanged(file):
    data = json.loads(json.dumps(DATA))
    assert registry.read_task(data).deployment.fingerprint == load(file()).fingerprint and data == DATA
    data["rigid_object"][0]["init_pos"] = np.array([-0.6, -0.4, 0.05])
    data["max_episode_steps"] = np.int64(300)
    assert registry.read_task(data).deployment.fingerprint == load(file()).fingerprint


@pytest.mark.parametrize("path", sorted(registry.CONFIG.glob("tasks/*/*.yaml")), ids=lambda path: path.parent.name)
def test_a_shipped_task_survives_its_resolved_form(file, path):
    deployment = load(path)
    again = load(file(deployment.resolved()))
    assert again.fingerprint == deployment.fingerprint and again.resolved() == deployment.resolved()


def test_no_ground_and_null_constants_survive_the_resolved_form(file):
    deployment = load(file(edited("env:\n", "ground: false\nenv:\n  extensions: {unset: null, gain: 1e-4}\n")))
    again = load(file(deployment.resolved()))
    assert again.ground is None and again.env.extensions == {"unset": None, "gain": 1e-4}


def test_a_released_run_keeps_its_fingerprint():
    run = Path(__file__).parents[2] / "data" / "run_v1"
    assert select(run).task.fingerprint == json.loads((run / "run.json").read_text())["fingerprint"]
