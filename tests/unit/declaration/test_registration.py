"""What a Gym id stands for in one process."""

import json
import os

import gymnasium as gym
import pytest
from support import command, deployment
from unit.declaration.files import MINIMAL, edited

import rltask
from rltask.cli.check import check
from rltask.env import registry


@pytest.fixture(autouse=True)
def restored_registries(monkeypatch):
    monkeypatch.setattr(registry, "_explicit", {})
    monkeypatch.setattr(registry, "defaults", dict(registry.defaults))
    before = set(gym.registry)
    yield
    for task_id in set(gym.registry) - before:
        del gym.registry[task_id]


def register(source, *overrides, modules=()):
    registry.register(registry.read_task(source, overrides, modules))


def test_one_file_gives_a_cfg_and_a_gym_id_for_the_common_class(file):
    from isaaclab.envs import ManagerBasedRLEnvCfg

    cfg = rltask.config_to_cfg(file())
    assert isinstance(cfg, ManagerBasedRLEnvCfg) and cfg.rl_task.end_on_success is True
    assert (list(cfg.rl_task.success), list(cfg.rl_task.failure), cfg.rl_task.truncation) == (["goal"], ["fallen"], {})
    assert gym.spec("Minimal-v0").entry_point == gym.spec("RLTask-PushCube-v1").entry_point
    cfg.rewards.clear()
    assert list(rltask.config_to_cfg(file()).rewards) == ["place", "success"]


@pytest.mark.filterwarnings("error::UserWarning")
def test_loading_the_same_declaration_again_does_nothing(file):
    register(file())
    spec = gym.spec("Minimal-v0")
    register(file("# A copy.\n" + edited("weight: 10", "weight: 10.0"), "copy.yaml"))
    register(registry.find("Minimal-v0").deployment.resolved())
    assert gym.spec("Minimal-v0") is spec


def test_run_time_choices_never_conflict(file):
    register(file(), "num_envs=2", "seed=1", "device=cpu")
    register(file(), "num_envs=4096", "seed=2", "device=cuda")
    assert registry.find("Minimal-v0").deployment.num_envs == 4096


@pytest.mark.parametrize(
    ("override", "difference"),
    [
        ("rl_task.success.goal.params.tolerance=0.2", "rl_task.success.goal.params.tolerance: 0.1 became 0.2"),
        ("rl_task.failure.fallen=null", "rl_task.failure.fallen"),
        ("rl_task.end_on_success=false", "rl_task.end_on_success"),
        ("env.rewards.time={func: constant_reward}", "time"),
        ("rigid_object.cube.attrs.mass_props.mass=3", "rigid_object[0].attrs.mass_props.mass: null became 3"),
        ("physics_config.physics_dt=0.02", "physics_config.physics_dt"),
        ("max_episode_steps=5", "max_episode_steps: 300 became 5"),
        ("env.ignore_terminations=true", "env.ignore_terminations: false became true"),
    ],
)
def test_another_task_under_the_same_id_shows_the_first_difference(file, override, difference):
    register(file())
    first = registry.find("Minimal-v0")
    with pytest.raises(rltask.UserError, match="already registered") as caught:
        register(file(), override)
    assert difference in str(caught.value) and registry.find("Minimal-v0") is first


@pytest.mark.parametrize("section", ["observations", "rewards", "events"])
def test_another_order_of_terms_is_another_task(section):
    register(data := deployment())
    data["env"][section] = dict(reversed(data["env"][section].items()))
    with pytest.raises(rltask.UserError, match=f"order of {section}"):
        register(data)


def test_another_function_under_the_same_name_is_another_task(file):
    register(file())
    with pytest.raises(rltask.UserError, match=r"terms\.success_reward.*mine\.py"):
        register(file(), modules=[file("def success_reward(env): ...", "mine.py")])


def test_an_id_of_another_package_is_refused(file):
    with pytest.raises(rltask.UserError, match="already registered, by gymnasium"):
        register(file(), "id=CartPole-v1")


@pytest.mark.parametrize(
    ("task_id", "words"),
    [
        ("CartPole-v1", "by gymnasium"),
        ("CartPole", "Gymnasium refuses"),
        ("PushCubeRL", "by rltask.env.baseline"),
        ("RLTask-PushCube-v01", "as 'RLTask-PushCube-v1'"),
    ],
)
def test_check_refuses_an_id_that_cannot_be_registered(file, task_id, words):
    with pytest.raises(rltask.DeclarationError, match=f"env.yaml:1: id: .*{words}"):
        check(str(file(edited("Minimal-v0", task_id))))


def test_check_knows_isaac_labs_ids(file):
    result = command("check", file(), "id=Isaac-Cartpole")
    assert result.returncode == 2 and "already registered, by isaaclab" in result.stderr


def test_check_accepts_a_default_id_and_registers_nothing(file):
    check(str(file()), ["id=RLTask-PushCube-v1"])
    check(str(file()))
    assert "RLTask-PushCube-v1" in gym.registry and "Minimal-v0" not in gym.registry


def test_the_first_explicit_load_replaces_a_default_and_only_the_second_conflicts():
    path = registry.find("RLTask-PushCube-v1").file
    register(path, "max_episode_steps=7")
    assert registry.find("RLTask-PushCube-v1").deployment.max_episode_steps == 7
    with pytest.raises(rltask.UserError, match="7 became 100"):
        register(path)


def test_rltask_path_gives_defaults_and_one_broken_file_spoils_no_other(file, tmp_path, monkeypatch, caplog):
    good = file(name="tasks/deep/good.yaml")
    file("id: [", "tasks/broken.yaml")
    file("id: CartPole-v1", "tasks/taken.yaml")
    file("id: Wrong-v0\nrobott: {}", "tasks/wrong.yaml")
    file(name="tasks/zcopy/env.yaml")
    monkeypatch.setenv("RLTASK_PATH", os.pathsep.join([str(tmp_path / "tasks"), str(tmp_path / "absent")]))
    registry.register_defaults()
    assert registry.find("Minimal-v0").file == good and "Minimal-v0" in gym.registry
    assert all(name in caplog.text for name in ("broken.yaml", "taken.yaml", "zcopy", "absent"))
    with pytest.raises(rltask.DeclarationError, match="robott"):
        registry.find("Wrong-v0")
    register(good, "max_episode_steps=7")


def test_registration_is_per_process(file):
    register(file())
    listed = [task["id"] for task in json.loads(command("list", "--json").stdout)["tasks"]]
    assert "RLTask-PushCube-v1" in listed and "Minimal-v0" not in listed


def test_a_file_with_a_mistake_registers_nothing(file):
    with pytest.raises(rltask.DeclarationError):
        rltask.config_to_cfg(file(MINIMAL + "seed: x\n"))
    assert "Minimal-v0" not in gym.registry
