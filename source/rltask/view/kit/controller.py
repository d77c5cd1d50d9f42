"""Does what the window asks for, between Kit's frames."""

# pyright: reportMissingImports=false

import time
import traceback
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

import carb

from rltask.errors import UserError
from rltask.view.kit import stage
from rltask.view.kit.configuration import configure
from rltask.view.session import Options, Session

if TYPE_CHECKING:
    from rltask.view.player import Player


class Controller:
    """Each request waits for :meth:`update`: Isaac Lab runs frames while it loads, which a click's handler may not."""

    def __init__(self) -> None:
        self.session = Session(configure)
        self.message = ""
        self._requests: deque[Callable[[], object]] = deque()

    def load(self, source: str) -> None:
        # In a frame of its own, so that the message is on the screen during the wait.
        self._requests.append(lambda: setattr(self, "message", f"Loading {source}..."))
        self._requests.append(lambda: stage.load(self.session, source, Options(num_envs=1, device="cpu")))

    def play_or_pause(self) -> None:
        self._with_player(lambda player: player.pause() if player.is_playing else player.play())

    def step(self) -> None:
        self._with_player(lambda player: player.single_step())

    def reset(self) -> None:
        self._with_player(lambda player: player.reset())

    def train(self, source: str) -> None:
        self._requests.append(lambda: self.session.start_training(source))

    def stop_training(self) -> None:
        self._requests.append(self.session.stop_training)

    def update(self) -> None:
        """One request, or the steps that are due. An error becomes the message, and Kit runs on."""
        try:
            if self._requests:
                self.message = ""
                self._requests.popleft()()
            elif self.session.player is not None and self.session.player.is_playing:
                stage.require_simulating(self.session)
                self.session.player.tick(time.monotonic())
        except Exception as error:
            self.message = str(error)
            if self.session.player is not None:
                self.session.player.pause()
            if not isinstance(error, UserError):
                carb.log_error(traceback.format_exc())

    def _with_player(self, act: Callable[["Player"], None]) -> None:
        def request() -> None:
            if self.session.player is None:
                raise UserError("Load a task first.")
            stage.require_simulating(self.session)
            act(self.session.player)

        self._requests.append(request)
