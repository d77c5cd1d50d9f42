"""Real worker processes, through the command line."""

import json
import os
import signal
import socket

import psutil
import pytest
from sim.training.runs import kill_and_await_children, scalars, start, wait_until
from support import command, deployment

from rltask.runs.run_folder import RunFolder, load_checkpoint

TERMS = """
import os
import torch
from rltask import ConditionResult

def second_worker_wins(env):
    wins = (env.episode_step == 3) & (os.environ.get("RANK") == "1")
    return ConditionResult(wins, torch.ones_like(wins))
"""
STEPS, ENVS = 12, 8


@pytest.fixture
def training(tmp_path):
    """Arguments of a task in which one worker succeeds at step 3 and the other times out at step 6."""
    (tmp_path / "terms.py").write_text(TERMS)
    task = deployment(max_episode_steps=6, rl_task={"success": {"wins": {"func": "second_worker_wins"}}})
    (tmp_path / "task.json").write_text(json.dumps(task))
    settings = [f"agent.num_steps_per_env={STEPS}", "agent.init_at_random_ep_len=false", "agent.save_interval=1"]
    options = {"--terms": tmp_path / "terms.py", "--num_envs": ENVS, "--device": "cpu", "--out": tmp_path / "run"}
    return ["train", str(tmp_path / "task.json"), *settings, *(str(word) for pair in options.items() for word in pair)]


def assert_combined_over_workers(folder, updates):
    rates = [rate for _, rate in scalars(folder, "Metrics/success_rate")]
    # Per environment and update, the one worker ends 4 successes and the other 2 time-outs.
    assert rates == pytest.approx([4 / 6] * updates)
    checkpoint = load_checkpoint(RunFolder(folder).latest_checkpoint())
    assert checkpoint["actor_state_dict"]["obs_normalizer.count"] == updates * STEPS * ENVS
    assert checkpoint["infos"]["transitions"] == updates * STEPS * ENVS


@pytest.mark.slow
def test_the_run_resumes_after_a_dead_worker_and_a_dead_parent_and_a_signal_saves(training, tmp_path):
    folder, terms = tmp_path / "run", ["--terms", str(tmp_path / "terms.py")]
    process = start("rltask", *training, "--workers", "2", "--max_iterations", "100000")
    try:
        wait_until((folder / "model_1.pt").exists, process)
        workers = psutil.Process(process.pid).children()
        sockets = [link for member in (psutil.Process(process.pid), *workers) for link in member.net_connections()]
        assert {link.laddr.ip for link in sockets if link.status == "LISTEN"} == {"127.0.0.1"}
        assert "still writing" in command("train", "--resume", folder, *terms).stderr
        max(workers, key=lambda worker: worker.pid).kill()
        output = process.communicate(timeout=60)[0]
    finally:
        process.kill()
    assert process.returncode == 1
    assert "Worker 1 was killed by SIGKILL" in output and "--resume" in output and "Traceback" not in output
    assert not any(worker.is_running() for worker in workers)

    def resumed():
        """Under nohup, once it has saved again."""
        reached = RunFolder(folder).latest_checkpoint()
        process = start("rltask", "train", "--resume", folder, "--workers", 2, *terms, prefix=["nohup"])
        wait_until(lambda: RunFolder(folder).latest_checkpoint() != reached, process)
        return process

    assert len(kill_and_await_children(resumed())) >= 2

    process = resumed()
    try:
        process.send_signal(signal.SIGHUP)
        reached = load_checkpoint(RunFolder(folder).latest_checkpoint())["iter"]
        wait_until((folder / f"model_{reached + 5}.pt").exists, process)
        process.send_signal(signal.SIGTERM)
        # After 30 seconds, torchrun kills workers that have not left.
        output = process.communicate(timeout=25)[0]
    finally:
        process.kill()
    last = RunFolder(folder).latest_checkpoint()
    assert process.returncode == 130 and f"{last} is saved" in output and "Traceback" not in output
    assert load_checkpoint(last)["infos"]["transitions"] == (load_checkpoint(last)["iter"] + 1) * STEPS * ENVS


def test_two_workers_write_one_run_with_combined_counts_and_it_evaluates(training, tmp_path):
    trained = command(*training, "--workers", 2, "--max_iterations", 3, "--eval_episodes", 4)
    assert trained.returncode == 0, trained.stderr
    assert "accepted success" in trained.stdout and "steps/s" in trained.stderr
    assert "[INFO]" not in trained.stdout + trained.stderr
    assert_combined_over_workers(tmp_path / "run", 3)

    evaluated = command("eval", tmp_path / "run", "--episodes", 4, "--json", "--terms", tmp_path / "terms.py")
    summary = json.loads(evaluated.stdout)
    assert (summary["episodes"], summary["accepted"], summary["success_rate"]) == (4, 0, 0)
    assert summary["ci95"] == pytest.approx([0, 0.4899], abs=1e-4)
    assert summary["train_transitions"] == 3 * STEPS * ENVS


@pytest.mark.slow
def test_two_torchrun_nodes_train_one_run(training, tmp_path, monkeypatch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    monkeypatch.setitem(os.environ, "GLOO_SOCKET_IFNAME", "lo")
    torchrun = [
        "torch.distributed.run",
        "--nnodes=2",
        "--nproc-per-node=1",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    arguments = ["-m", "rltask", *training, "--max_iterations", "2", "--eval_episodes", "0"]
    nodes = [start(*torchrun, f"--node-rank={rank}", *arguments) for rank in (0, 1)]
    try:
        outputs = [node.communicate(timeout=300)[0] for node in nodes]
    finally:
        for node in nodes:
            node.terminate()
    assert [node.returncode for node in nodes] == [0, 0], outputs
    assert RunFolder(tmp_path / "run").info.workers == 2
    assert_combined_over_workers(tmp_path / "run", 2)
