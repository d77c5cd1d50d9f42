"""``rltask new``, ``terms`` and ``check``, without a simulator."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import trimesh
from support import command
from unit.declaration.files import edited

from rltask import UserError
from rltask.authoring.reference import as_markdown
from rltask.authoring.scaffold import create_task
from rltask.env import registry
from rltask.runs.selection import select

ROOT = Path(__file__).parents[3]
STARTS = sorted(registry.CONFIG.glob("tasks/*/*.yaml")) + sorted(registry.CONFIG.glob("examples/*/env.yaml"))


def without_places(value):
    """A model's path and the id are all that may differ in a copy."""
    if isinstance(value, dict):
        return {
            key: Path(item).name if key == "fpath" and item else without_places(item)
            for key, item in value.items()
            if key != "id"
        }
    return [without_places(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("start", STARTS, ids=lambda path: "/".join(path.parts[-2:]))
def test_a_new_task_is_a_copy_that_stands_alone(tmp_path, start):
    source = select(start)
    create_task(tmp_path / "my task", source.task.id)
    moved = Path(shutil.move(tmp_path / "my task", tmp_path / "moved"))
    copy = select(moved / "env.yaml")
    assert copy.task.id == "MyTask-v1"
    assert without_places(copy.task.deployment.resolved()) == without_places(source.task.deployment.resolved())
    assert copy.agent.model_dump(exclude={"deployment"}) == source.agent.model_dump(exclude={"deployment"})
    for file in moved.rglob("*.yaml"):
        hint, _, body = file.read_text().partition("\n")
        assert (file.parent / hint.removeprefix("# yaml-language-server: $schema=")).is_file()
        assert str(registry.CONFIG) not in body and "../../" not in body


@pytest.mark.parametrize(
    ("folder", "arguments", "message"),
    [
        (".", ["RLTask-PushCube-v1"], "nothing is overwritten"),
        ("kept", ["RLTask-PushCube-v1"], "nothing is overwritten"),
        ("new.yaml", ["RLTask-PushCube-v1"], "Give a folder"),
        ("new", ["RLTask-PushCub-v1"], "Did you mean 'RLTask-PushCube-v1'"),
        ("new", ["RLTask-PushCube-v1", "RLTask-PushCube-v1"], "is taken"),
        ("new", ["RLTask-PushCube-v1", "my task"], "--id"),
        ("new", ["RLTask-PushCube-v1", "CartPole-v1"], "by gymnasium"),
    ],
)
def test_new_refuses_and_writes_nothing(tmp_path, folder, arguments, message):
    (tmp_path / "kept").write_text("mine")
    with pytest.raises(UserError, match=message):
        create_task(tmp_path / folder, *arguments)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept": "mine"}


def test_a_path_in_an_inline_merge_is_carried_over(tmp_path):
    trimesh.creation.box().export(tmp_path / "box.obj")
    mesh = "{<<: {shape_type: Mesh, fpath: box.obj}}"
    (tmp_path / "env.yaml").write_text(edited("{shape_type: Cube, size: [0.1, 0.1, 0.1]}", mesh))
    create_task(tmp_path / "copy", str(tmp_path / "env.yaml"))
    (cube,) = select(tmp_path / "copy" / "env.yaml").task.deployment.rigid_object
    assert Path(cube.shape.fpath).is_relative_to(tmp_path / "copy")
    assert Path(cube.shape.fpath).read_bytes() == (tmp_path / "box.obj").read_bytes()


def test_schema_replaces_only_a_schema(tmp_path):
    (task := tmp_path / "env.json").write_text('{"id": "Mine-v0"}')
    assert command("schema", "--out", task).returncode == 2 and task.read_text() == '{"id": "Mine-v0"}'
    task.write_text('{"$schema": "https://json-schema.org/draft/2020-12/schema"}')
    assert command("schema", "--out", task).returncode == 0 and len(task.read_text()) > 1000


def test_the_reference_page_is_current():
    assert (ROOT / "docs" / "terms.md").read_text() == as_markdown(), "Run: rltask terms --markdown > docs/terms.md"


def test_terms_shows_a_users_own(tmp_path):
    (own := tmp_path / "own.py").write_text('def bonus(env, entity_cfg, size: float = 2.5):\n    """Pays."""\n')
    (described,) = json.loads(command("terms", "bonus", "--kind", "reward", "--json", "--terms", own).stdout)["terms"]
    assert described["description"] == "Pays."
    assert described["parameters"] == [
        {"name": "entity_cfg", "type": "entity", "required": True},
        {"name": "size", "type": "number", "required": False, "default": 2.5},
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["terms", "held_four"], "Did you mean 'held_for'"),
        (["terms", "--kind", "rewards"], "Did you mean 'reward'"),
        (["check", "RLTask-PushCube-v1", "--gamma", "0.9"], "Add --sim"),
        (["check", "RLTask-PushCube-v1", "--sim", "--gamma", "nan"], "from 0 to 1"),
        (["eval", "RLTask-PushCube-v1", "seed=3"], "Use --seed"),
    ],
)
def test_bad_arguments(arguments, message):
    result = command(*arguments)
    assert result.returncode == 2 and message in result.stderr and "Traceback" not in result.stderr


def test_check_prints_the_control_rate_and_does_not_import_torch():
    overrides = ["physics_config.physics_dt=0.005", "env.sim_steps_per_control=10"]
    arguments = [sys.executable, "-X", "importtime", "-m", "rltask", "check", STARTS[-1], *overrides]
    result = subprocess.run(arguments, capture_output=True, text=True)
    assert "20 Hz: 10 x 0.005 s" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pydantic" in imported and "torch" not in imported
