"""Shows how a training is going."""

import time
from datetime import timedelta
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

LINE_EVERY_SECONDS = 10


class TrainingProgress:
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self, done: int, total: int, visible: bool) -> None:
        self._console = Console(stderr=True, quiet=not visible, highlight=False, markup=False, emoji=False)
        columns = (BarColumn(bar_width=16), TextColumn("{task.description}", markup=False))
        self._bar = Progress(
            *columns, console=self._console, disable=not self._console.is_terminal, refresh_per_second=2
        )
        self._task = self._bar.add_task("starting", total=total, completed=done)
        self._first, self._total = done, total
        self._started = self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)

    def update(self, done: int, transitions: int, per_update: int, rates: dict[str, float], phase: str = "") -> None:
        now = time.monotonic()
        seconds_each = (now - self._started) / (done - self._first)
        success = f"{rates['success']:.1%}" if rates else "-"
        stages = ", ".join(f"{name.rpartition('.')[2]} {rate:.0%}" for name, rate in rates.items() if name != "success")
        left = timedelta(seconds=round(seconds_each * (self._total - done)))
        speed = f"{per_update / seconds_each:,.0f} steps/s"
        text = f"{done}/{self._total}  {transitions / 1e6:.2f}M  success {success}  {speed}  {left} left"
        text = "  ".join(filter(None, [text, phase, stages and f"({stages})"]))
        self._bar.update(self._task, completed=done, description=text)
        if not self._console.is_terminal and (now - self._last_line >= LINE_EVERY_SECONDS or done == self._total):
            self.say(text)
            self._last_line = now
