import shutil
from pathlib import Path

from rltask.view.report.page import write_report


def test_a_run_without_episodes_is_evaluated_and_left_as_it_is(tmp_path):
    run = Path(shutil.copytree(Path(__file__).parents[2] / "data" / "run_v1", tmp_path / "run"))
    files = sorted(run.iterdir())
    write_report([run], tmp_path / "a.html", 4, "cpu")
    assert "of 4 episodes failed" in (tmp_path / "a.html").read_text()
    assert sorted(run.iterdir()) == files
