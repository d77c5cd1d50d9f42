"""What stops a training early: a signal, or episodes that keep ending as invalid."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from rltask.training.ledger import Tally

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
INVALID_SHARE = 0.25
INVALID_EPISODES = 20
INVALID_UPDATES = 3


class Interrupted(KeyboardInterrupt):
    """A signal stopped the training, and its checkpoint is saved."""


class InvalidStreak:
    """The latest updates in a row in which too many episodes were invalid."""

    def __init__(self) -> None:
        self.updates = self.invalid = self.episodes = 0

    @property
    def is_too_long(self) -> bool:
        return self.updates >= INVALID_UPDATES and self.invalid >= INVALID_EPISODES

    def add(self, tally: Tally) -> None:
        if (invalid := tally.causes.get("invalid", 0)) > INVALID_SHARE * tally.episodes:
            self.updates += 1
            self.invalid += invalid
            self.episodes += tally.episodes
        elif tally.episodes:
            self.updates = self.invalid = self.episodes = 0


@contextlib.contextmanager
def on_stop_signals(handle: Callable[[], None]) -> Iterator[None]:
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: handle()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
