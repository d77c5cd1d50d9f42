"""The main deployment: PhysX on a GPU, with thousands of environments.

A process stays on its first device, so run these apart from the other tests: ``pytest tests/gpu``.
"""

import pytest
import torch
from sim.contract import scenarios
from support import command, deployment, running
from unit.outcome.table import TABLE

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")]

ENVS, DEVICE = 4096, "cuda:0"


@pytest.mark.parametrize("setting", TABLE)
def test_outcome_table(setting):
    scenarios.check_outcome_table(setting, ENVS, DEVICE)


def test_partial_reset():
    with running(deployment(), ENVS, device=DEVICE) as env:
        scenarios.check_partial_reset(env)


def test_contacts_and_efforts_on_the_fast_and_the_stock_path():
    fast, stock = (scenarios.check_contacts_and_efforts(ENVS, DEVICE, fast_path=fast) for fast in (True, False))
    torch.testing.assert_close(fast, stock, rtol=0, atol=1e-3)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_workers_train_and_resume_over_nccl(tmp_path):
    small = ["--workers", 2, "--eval_episodes", 8]
    new = ["RLTask-PushCube-v1", "--num_envs", 128, "--out", tmp_path, "--max_iterations", 2]
    for arguments in (new, ["--resume", tmp_path, "--max_iterations", 3]):
        finished = command("train", *arguments, *small)
        assert finished.returncode == 0, finished.stderr
    assert (tmp_path / "model_2.pt").exists()


def test_short_training(tmp_path):
    scenarios.check_short_training(tmp_path / "run", ENVS, DEVICE)
