"""The page's buttons and sliders. Each only queues its work, since one thread alone may touch the simulator."""

import functools
import queue
from collections.abc import Callable
from typing import Any

import viser

from rltask.view.player import Player

SPEEDS = {"0.1x": 0.1, "0.25x": 0.25, "0.5x": 0.5, "1x": 1.0, "2x": 2.0, "4x": 4.0}
SLIDER_STEP = 0.01
BLUE, SLATE = (24, 90, 170), (73, 80, 87)
"""Dark enough that white text on them has a contrast above 4.5."""


class Controls:
    def __init__(self, gui: viser.GuiApi, player: Player) -> None:
        self.requests: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._player, source = player, player.source
        self._play = self._on(
            gui.add_button("Play", color=BLUE), lambda _: player.pause() if player.is_playing else player.play()
        )
        self._on(gui.add_button("Single step", color=SLATE), lambda _: player.single_step())
        self._on(gui.add_button("Reset", color=SLATE), lambda _: player.reset())
        if source.measures_success:
            self._on(gui.add_button("Next failure", color=SLATE), lambda _: player.seek_failure())
        self._scrubber = self._on(gui.add_slider("Step", 0, 1, 1, 0), self._scrub)
        first, last = source.numbers[0], source.numbers[-1]
        picker = gui.add_number(source.noun.capitalize(), player.episode.number, min=first, max=last, step=1)
        self._picker = self._on(picker, lambda number: player.show(int(number)))
        self._on(gui.add_dropdown("Speed", list(SPEEDS), initial_value="1x"), self._set_speed)
        self._on(gui.add_checkbox("Pause at endings", False), functools.partial(setattr, player, "pauses_at_endings"))
        self._sliders = []
        if source.inputs:
            with gui.add_folder("Action"):
                for column, entry in enumerate(source.inputs):
                    low, high, rest = (round(value, 2) for value in (entry.low, entry.high, entry.rest))
                    slider = gui.add_slider(entry.name, low, high, SLIDER_STEP, min(max(rest, low), high), marks=())
                    self._sliders.append(self._on(slider, functools.partial(source.action.__setitem__, column)))
                self._on(gui.add_button("Hold still", color=SLATE), lambda _: self._hold_still())

    def draw(self) -> None:
        player, episode = self._player, self._player.episode
        self._play.label = "Pause" if player.is_playing else "Play"
        first, last = (int(episode.frames[end].steps[episode.env_id]) for end in (0, -1))
        self._scrubber.min = first
        self._scrubber.max = last if episode.result else player.task.deployment.max_episode_steps
        for handle, value in ((self._scrubber, first + player.index), (self._picker, episode.number)):
            if handle.value != value:
                handle.value = value

    def _on(self, handle: Any, act: Callable[[Any], object]) -> Any:
        # viser runs a coroutine at once, and so in the order of the clicks.
        async def request(event: viser.GuiEvent) -> None:
            if event.client is not None:
                self.requests.put(functools.partial(act, event.target.value))  # pyright: ignore[reportArgumentType]

        (handle.on_click if isinstance(handle, viser.GuiButtonHandle) else handle.on_update)(request)
        return handle

    def _scrub(self, step: float) -> None:
        episode = self._player.episode
        self._player.scrub(int(step) - int(episode.frames[0].steps[episode.env_id]))

    def _set_speed(self, name: str) -> None:
        self._player.speed = SPEEDS[name]

    def _hold_still(self) -> None:
        source = self._player.source
        for column, (slider, entry) in enumerate(zip(self._sliders, source.inputs, strict=True)):
            slider.value = source.action[column] = entry.rest
