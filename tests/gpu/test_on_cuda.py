"""The main deployment: PhysX on a GPU, with thousands of rows."""

import pytest
import torch
from sim.contract import scenarios
from support import deployment, running
from unit.outcome.table import TABLE

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")]

ROWS, DEVICE = 4096, "cuda:0"


@pytest.mark.parametrize("setting", TABLE)
def test_outcome_table(setting):
    scenarios.check_outcome_table(setting, ROWS, DEVICE)


def test_partial_reset():
    with running(deployment(), ROWS, device=DEVICE) as env:
        scenarios.check_partial_reset(env)


def test_short_training(tmp_path):
    scenarios.check_short_training(tmp_path / "run", ROWS, DEVICE)
