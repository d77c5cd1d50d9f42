"""Isaac Lab's own commands find and run the tasks."""

import importlib.util
import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch
from support import deployment

ISAACLAB = str(Path(sys.executable).with_name("isaaclab"))
SCRIPTS = Path(__file__).parents[3] / "scripts"


@pytest.fixture
def workspace(tmp_path):
    """Keywords for a process that has one good and two broken files on RLTASK_PATH."""
    (tasks := tmp_path / "my tasks").mkdir()
    (tasks / "mine.json").write_text(json.dumps(deployment(id="Mine-v0", max_episode_steps=5)))
    (tasks / "unreadable.yaml").write_text("id: [")
    (tasks / "incomplete.yaml").write_text("id: Incomplete-v0")
    variables = os.environ | {"RLTASK_PATH": str(tasks), "PYTHONUNBUFFERED": "1"}
    return {"cwd": tmp_path, "env": variables, "text": True, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


def test_list_envs_shows_shipped_and_own_tasks_beside_a_broken_file(workspace):
    listed = subprocess.run([ISAACLAB, "list_envs"], **workspace)
    assert listed.returncode == 0, listed.stdout
    for task in ("RLTask-PushCube-v1", "PushCubeConfiguredRL-v1", "PushCubeRL", "Mine-v0"):
        assert f" {task} " in listed.stdout
    assert "unreadable.yaml" in listed.stdout


def test_stock_train_runs_a_users_file_and_the_play_script_loads_its_checkpoint(workspace, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    task = ["--task", "Mine-v0", "--num_envs", "4"]
    trained = subprocess.run([ISAACLAB, "train", *task, "--max_iterations", "2", "physics=physx"], **workspace)
    assert trained.returncode == 0, trained.stdout
    (run,) = (tmp_path / "logs" / "rsl_rl" / "Mine-v0").iterdir()
    assert [event.value for event in EventAccumulator(str(run)).Reload().Scalars("Metrics/success_rate")] == [0, 0]

    with subprocess.Popen([sys.executable, SCRIPTS / "play.py", *task], **workspace) as play:
        lines = []
        for line in play.stdout:
            lines.append(line)
            if "playback is running" in line:
                break
        play.send_signal(signal.SIGINT)
    assert "playback is running" in lines[-1], lines
    assert any(str(run / "model_1.pt") in line for line in lines)


@pytest.mark.slow
def test_the_train_script_takes_an_agent_file_with_its_deployment(workspace, tmp_path):
    (tmp_path / "other.json").write_text(json.dumps(deployment(id="Other-v0")))
    (tmp_path / "quick.yaml").write_text("deployment: other.json\nactor: {hidden_dims: [7]}\n")
    arguments = ["--task", "quick.yaml", "--num_envs", "4", "--max_iterations", "1"]
    trained = subprocess.run([sys.executable, SCRIPTS / "train.py", *arguments], **workspace)
    assert trained.returncode == 0, trained.stdout
    (checkpoint,) = tmp_path.glob("logs/rsl_rl/Other-v0/*/model_0.pt")
    assert len(torch.load(checkpoint)["actor_state_dict"]["mlp.0.bias"]) == 7


def test_every_rank_of_train_multigpu_finds_the_tasks_without_importing_what_kit_forbids(workspace):
    # This is what its worker script does before it launches the simulator.
    program = """
import sys
from isaaclab.cli import load_external_tasks
load_external_tasks()
from isaaclab_tasks.utils import resolve_task_config
from rltask.env import registry
for task in set(registry.ids()) - {"Incomplete-v0"}:
    cfg, agent = resolve_task_config(task, "rsl_rl_cfg_entry_point", overrides=["physics=isaacsim_physx"])
    assert type(cfg.sim.physics).__name__ == "PhysxCfg" and agent.algorithm.class_name.endswith("PPO")
print("forbidden:", sorted({"pxr", "omni", "carb", "isaacsim", "scipy"} & set(sys.modules)))
"""
    workspace["env"] |= {"RANK": "1", "LOCAL_RANK": "1", "WORLD_SIZE": "2"}
    assert subprocess.run([sys.executable, "-c", program], **workspace).stdout.endswith("forbidden: []\n")


@pytest.mark.skipif(importlib.util.find_spec("isaacsim") is not None, reason="Isaac Sim would start")
@pytest.mark.parametrize(
    ("script", "choice"),
    [("train.py", ["physics=isaacsim_physx"]), pytest.param("play.py", ["--viz", "kit"], marks=pytest.mark.slow)],
)
def test_the_scripts_reach_kits_launcher_without_importing_what_it_forbids(workspace, script, choice):
    # Without Isaac Sim, the launcher exits at the very point at which it would start Kit.
    program = """
import atexit, runpy, sys
atexit.register(lambda: print("forbidden:", sorted({"pxr", "omni", "carb", "isaacsim", "scipy"} & set(sys.modules))))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
    arguments = [SCRIPTS / script, "--task", "RLTask-PickPlace-v1", *choice]
    printed = subprocess.run([sys.executable, "-c", program, *arguments], **workspace).stdout
    assert "Isaac Sim is not installed" in printed and printed.endswith("forbidden: []\n"), printed


@pytest.mark.slow
def test_the_train_script_runs_with_isaac_labs_viser_on_loopback(workspace):
    arguments = ["--task", "RLTask-PushCube-v1", "--num_envs", "4", "--viz", "viser"]
    with subprocess.Popen([sys.executable, SCRIPTS / "train.py", *arguments], **workspace) as train:
        try:
            lines = list(itertools.takewhile(lambda line: "Learning iteration" not in line, train.stdout))
            sockets = psutil.Process(train.pid).net_connections()
        finally:
            train.kill()
    listening = {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN}
    assert listening == {"127.0.0.1"}, "".join(lines)


@pytest.mark.slow
@pytest.mark.parametrize("library", [["skrl"], ["sb3", "--keep_all_info"]], ids=lambda words: words[0])
def test_other_libraries_train_a_users_file(workspace, tmp_path, library):
    arguments = ["--task", "Mine-v0", "--num_envs", "4", "--max_iterations", "2", "physics=physx"]
    trained = subprocess.run([ISAACLAB, "train", "--rl_library", *library, *arguments], **workspace)
    assert trained.returncode == 0, trained.stdout
    assert [path for path in (tmp_path / "logs" / library[0]).rglob("*") if path.suffix in (".pt", ".zip")]


@pytest.mark.slow
def test_stock_train_changes_the_discount_as_the_agent_says(workspace, tmp_path):
    def critic(name, change):
        (tmp_path / "agent.yaml").write_text(f"deployment: my tasks/mine.json\nlater_gamma: {change}\nrun_name: {name}")
        arguments = ["--task", "agent.yaml", "--num_envs", "4", "--max_iterations", "2", "physics=physx"]
        trained = subprocess.run([sys.executable, SCRIPTS / "train.py", *arguments], **workspace)
        assert trained.returncode == 0, trained.stdout
        saved = sorted(tmp_path.glob(f"logs/*/*/*{name}/model_*.pt"))
        return [torch.load(path)["critic_state_dict"]["mlp.0.weight"] for path in saved]

    plain, changed = critic("plain", "null"), critic("changed", "{from_iteration: 1, gamma: 0.1}")
    assert list(map(torch.equal, plain, changed)) == [True, False]
