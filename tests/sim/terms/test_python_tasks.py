"""A DirectRLEnv task through the same command as a declared one."""

import re
from pathlib import Path

from ruamel.yaml import YAML
from support import command


def test_a_direct_task_trains_and_keeps_its_own_endings(tmp_path):
    own = ["--terms", Path(__file__).with_name("direct_task.py")]
    small = ["--num_envs", 8, "--max_iterations", 2, "--workers", 1, "--eval_episodes", 8]
    trained = command("train", "DirectPuck-v0", "--out", tmp_path / "run", *small, *own)
    assert trained.returncode == 0, trained.stderr
    assert re.search(r"accepted success +50\.0%", trained.stdout), trained.stdout
    assert re.search(r"mean steps +7\.0", trained.stdout)
    assert list((tmp_path / "run").glob("*.pt"))
    agent = YAML(typ="safe").load(tmp_path / "run" / "agent.yaml")
    assert (agent["actor"]["hidden_dims"], agent["algorithm"]["gamma"]) == ([7], 0.9)
