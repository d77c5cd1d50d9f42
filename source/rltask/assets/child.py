"""Calls a function in a new process.

``pxr`` and ``scipy`` may not be imported before Kit starts, and the readers of model files need them.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rltask.errors import UserError, WorkerError


def in_child[T](function: Callable[..., T], *arguments: Any) -> T:
    """What a module-level function returns. A ``UserError`` that it raises is raised here."""
    with tempfile.TemporaryDirectory() as folder:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, answer := Path(folder, "answer")],
            input=pickle.dumps((function, arguments)),
            capture_output=True,
            env=os.environ | {"RLTASK_PATH": ""},
        )
        if child.returncode:
            last_line = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise WorkerError(f"Reading a model failed with status {child.returncode}: {last_line}")
        result = pickle.loads(answer.read_bytes())
    if isinstance(result, UserError):
        raise result
    return result


def _serve(answer: Path) -> None:
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        result = function(*arguments)
    except UserError as error:
        result = error
    answer.write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
