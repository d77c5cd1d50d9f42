"""The JSON Schema, through the real jsonschema."""

import json

import jsonschema
import pytest
from ruamel.yaml import YAML
from sim.terms.workbench import term, workbench
from support import command

from rltask.env import registry

EXAMPLE = registry.CONFIG / "examples" / "pick_and_place" / "env.yaml"


def load(path):
    return YAML(typ="safe").load(path)


def with_causes(errors):
    for error in errors:
        yield error
        yield from with_causes(error.context)


@pytest.fixture(scope="module")
def validator(tmp_path_factory):
    (own := tmp_path_factory.mktemp("schema") / "own.py").write_text("def bonus(env, size: float): ...")
    result = command("schema", "--terms", own)
    assert result.returncode == 0, result.stderr
    return jsonschema.Draft202012Validator(json.loads(result.stdout))


def test_it_is_a_valid_schema(validator):
    validator.check_schema(validator.schema)


@pytest.mark.parametrize("path", sorted(registry.CONFIG.rglob("*.yaml")), ids=lambda path: "/".join(path.parts[-3:]))
def test_accepts_every_shipped_file(validator, path):
    validator.validate(load(path))


def test_accepts_a_saved_deployment_and_empty_keys(validator):
    validator.validate(registry.read_task(EXAMPLE).deployment.resolved())
    rewards = {"time": {"func": "constant_reward", "params": None}, "own": term("bonus", size=1)}
    data = workbench({"rewards": rewards, "events": None}, sensor=None, light=None)
    validator.validate(data)


STAGES = "rl_task.success.task.params.conditions"


@pytest.mark.parametrize(
    ("file", "dotted"),
    [
        (EXAMPLE, "env.actions.arm.params.rotation"),
        (EXAMPLE, "env.rewards.reach.params.target_entity_cfg"),
        (EXAMPLE, "env.observations.tcp_to_cube.noise.uniform"),
        (EXAMPLE, "env.events.cube.params.rotation_range"),
        (EXAMPLE, "env.curriculum.spread.params.num_steps"),
        (EXAMPLE, f"{STAGES}.placed.params.condition.params.tolerance"),
        (EXAMPLE, "robot.init_qpos"),
        (EXAMPLE.parent / "agents" / "ppo.yaml", "algorithm.gamma"),
        (registry.CONFIG / "components" / "cube_on_table.yaml", "simulation.rigid_object"),
        (registry.CONFIG / "components" / "ur10_gripper.yaml", "simulation.urdf_cfg"),
    ],
)
def test_rejects_a_misspelt_key(validator, file, dotted):
    data = node = load(file)
    *parents, key = dotted.split(".")
    for parent in parents:
        node = node[parent]
    node[key + "x"] = node[key]
    assert any(f"'{key}x' was unexpected" in error.message for error in with_causes(validator.iter_errors(data)))


@pytest.mark.parametrize(
    "env",
    [
        {"rewards": {"it": term("constant_rewards")}},
        {"rewards": {"it": term("bonus", sise=1)}},
        {"rewards": {"it": {"func": "object_height"}}},
        {"rewards": {"it": term("distance_to_target", source_entity_cfg="cube", sigma=-1)}},
        {"rewards": {"it": term("isaaclab.joint_vel_limits", soft_ratio=1, soft=2)}},
        {"observations": {"it": term("normalize_robot_joint_data", joint_ids=[0])}},
        {"observations": {"it": term("last_action") | {"modifiers": [term("isaaclab.bias", valve=1)]}}},
    ],
)
def test_rejects_wrong_terms(validator, env):
    assert not validator.is_valid(workbench(env))


def test_checks_conditions_in_a_list(validator):
    def task(**params):
        return workbench({}, {"success": {"it": term("any", conditions=[term("object_upright", **params)])}})

    validator.validate(task(entity_cfg={"uid": "cube"}, tolerance=1))
    assert not validator.is_valid(task(entity_cfg={"uid": "cube"}, tolerence=1))
