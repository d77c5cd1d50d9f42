"""``rltask list``."""

from rltask.cli.options import AsJson, Terms, console, print_json
from rltask.env import gym_ids, registry


def list_tasks(as_json: AsJson = False, _terms: Terms = None) -> None:
    """List the shipped tasks, and those on RLTASK_PATH, with their files."""
    files = {task_id: str(path) for task_id, path in registry.defaults.items()} | {gym_ids.BASELINE: None}
    if as_json:
        return print_json({"tasks": [{"id": task_id, "file": file} for task_id, file in files.items()]})
    width = max(map(len, files))
    for task_id, file in files.items():
        console.print(f"{task_id:<{width}}  {file or 'written in Python, on a stock environment'}")
    return None
