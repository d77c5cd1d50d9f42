"""The examples in the guide are real."""

import re
from pathlib import Path

from ruamel.yaml import YAML
from support import deployment

from rltask.env.registry import read_task

GUIDE = (Path(__file__).parents[3] / "docs" / "writing-a-task.md").read_text()


def test_the_guides_examples_make_one_valid_deployment(tmp_path):
    (own := tmp_path / "my_terms.py").write_text(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)[0])
    data = deployment(env={}, rl_task={})
    for text in re.findall(r"```yaml\n(.*?)```", GUIDE, re.DOTALL):
        example = YAML(typ="safe").load(text) or {}
        for key, value in example.pop("env", {}).items():
            data["env"][key] = data["env"].get(key, {}) | value if isinstance(value, dict) else value
        for key, value in example.pop("rl_task", {}).items():
            data["rl_task"][key] = data["rl_task"].get(key, {}) | value
        data |= example
    data["rl_task"]["signals"]["slow"] = {"func": "is_slow", "params": {"entity_cfg": "cube"}}
    task = read_task(data, modules=[own])
    assert task.user_terms == ["is_slow"]
    assert {"carry", "follow", "bumps"} <= task.deployment.env.rewards.keys()
