"""Tasks on arms and objects that no default was chosen on."""

from pathlib import Path

import pytest
from models import EXAMPLES

from rltask.runs.selection import select
from rltask.training.train import train

FOLDER = Path(__file__).parents[2] / "data" / "further_tasks"
ROBOTS = {"can_in_bin": "xarm_description/urdf/xarm7.urdf", "bar_on_plinth": "z1_description/urdf/z1.urdf"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ROBOTS)
def test_it_learns_with_default_settings(name, tmp_path):
    selection = select(FOLDER / f"{name}.yaml", [f"robot.fpath={EXAMPLES / ROBOTS[name]}"])
    assert train(selection, seed=1, workers=1, device="cpu", out=tmp_path).evaluation.success_rate >= 0.9
