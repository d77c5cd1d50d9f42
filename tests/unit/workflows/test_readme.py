from pathlib import Path

from rltask.env import registry


def test_the_readme_shows_the_shipped_task_whole_in_at_most_40_lines():
    task = registry.defaults["RLTask-Stack-v1"].read_text()
    assert f"```yaml\n{task}```" in (Path(__file__).parents[3] / "README.md").read_text()
    assert len(task.splitlines()) <= 40
