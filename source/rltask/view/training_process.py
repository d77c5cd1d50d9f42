"""``rltask train`` in a process of its own, which neither blocks a window nor shares its simulator."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

TAIL_BYTES = 4096


class TrainingProcess:
    def __init__(self, source: str) -> None:
        descriptor, name = tempfile.mkstemp(prefix="rltask-train-", suffix=".log")
        self.log = Path(name)
        """All that it prints."""
        with os.fdopen(descriptor, "wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-m", "rltask", "train", "--", source],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                # Started in the background, a window ignores SIGINT, and its children would too.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def status(self) -> str:
        """How it stands, and the last line that it printed."""
        code = self._process.poll()
        states = {None: "Training", 0: "Training finished", 130: "Training stopped", -signal.SIGINT: "Training stopped"}
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - TAIL_BYTES))
            lines = log.read().decode(errors="replace").strip().splitlines()
        return " ".join([f"{states.get(code, 'Training failed')} ({self.log}).", *lines[-1:]])

    def stop(self) -> None:
        """As Ctrl+C: it saves a checkpoint and exits. This does not wait."""
        self._process.send_signal(signal.SIGINT)
