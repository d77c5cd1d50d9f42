"""Which step of which episode is shown, and how that moves with time."""

import math
from weakref import WeakSet

import torch

from rltask.env.task import DeclaredTask
from rltask.view.history import Frame, ShownEpisode
from rltask.view.live import LiveEpisodes
from rltask.view.recorded import RecordedEpisodes
from rltask.view.table import Table, make_table

ENDING_SECONDS = 1.5
"""How long an episode's last step stays in view."""
MAX_STEPS_PER_TICK = 8


class Player:
    def __init__(self, task: DeclaredTask, source: LiveEpisodes | RecordedEpisodes, first: int | None = None) -> None:
        self.task, self.source = task, source
        self.is_playing = self.pauses_at_endings = self.is_seeking = False
        self.speed = 1.0
        self._due = -math.inf
        self._watched = WeakSet[ShownEpisode]()
        """The episodes whose ending has been in view."""
        self._left: dict[int, tuple[ShownEpisode, int]] = {}
        """By number, the ended episodes from which another was picked."""
        self._open(source.numbers[0] if first is None else first)

    @property
    def frame(self) -> Frame:
        return self.episode.frames[self.index]

    @property
    def is_at_ending(self) -> bool:
        return self.episode.result is not None and self.index == len(self.episode.frames) - 1

    def table(self) -> Table:
        return make_table(self.task, self.episode, self.index)

    def show(self, number: int) -> None:
        """An environment as it is now, or the start of a trajectory's episode, unless an ended one was left there."""
        if self.episode.result and not self.is_playing:
            self._left[self.episode.number] = self.episode, self.index
        self._go(*self._left.pop(number)) if number in self._left else self._open(number)

    @torch.no_grad()
    def step(self) -> None:
        """Through the steps that are kept, then through physics, and from an ending to the next episode's start."""
        if self.is_at_ending:
            return self._go(self.source.following(self.episode), 0)
        if self.source.inputs and self.episode.result is None:
            # Physics cannot go back, and a kept step would ignore the sliders.
            self.index = len(self.episode.frames) - 1
        if self.index == len(self.episode.frames) - 1:
            self.source.advance()
        return self._go(self.episode, self.index + 1)

    @torch.no_grad()
    def reset(self) -> None:
        """New episodes in all environments, or a trajectory's episode from its start."""
        self._left.clear()
        self._go(self.source.restart(self.episode), 0)

    def single_step(self) -> None:
        self.pause()
        self.step()

    def scrub(self, index: int) -> None:
        self.pause()
        self._go(self.episode, index)

    def play(self) -> None:
        self.is_playing, self._due = True, -math.inf
        self._left.clear()

    def pause(self) -> None:
        self.is_playing = self.is_seeking = False

    def seek_failure(self) -> None:
        """From the next tick, run at full speed until an episode fails, and pause on its last step."""
        self.is_playing = self.is_seeking = True

    @torch.no_grad()
    def tick(self, now: float) -> bool:
        """Take the few steps that are due at this time in seconds. Returns whether there were any."""
        for taken in range(MAX_STEPS_PER_TICK):
            if not self.is_playing or not (self.is_seeking or now >= self._due):
                return taken > 0
            if self.is_seeking and (failure := self._failure()):
                self.pause()
                self._go(failure, len(failure.frames) - 1)
                continue
            self.step()
            interval = self.task.deployment.step_dt / self.speed
            # A late tick catches up, but a pause or a slow machine leaves no debt.
            self._due = (self._due if now - self._due < MAX_STEPS_PER_TICK * interval else now) + interval
            if self.is_seeking:
                self._due = now
            elif self.is_at_ending:
                self._due, self.is_playing = now + ENDING_SECONDS, not self.pauses_at_endings
        return True

    def _failure(self) -> ShownEpisode | None:
        shown = self.episode
        has_failed = shown.result is not None and shown.result.success is False
        if has_failed and shown not in self._watched:
            return shown
        while (failure := self.source.failure(shown)) in self._watched:
            pass
        return failure

    @torch.no_grad()
    def _open(self, number: int) -> None:
        episode = self.source.episode(number)
        self._go(episode, 0 if episode.result else len(episode.frames) - 1)

    def _go(self, episode: ShownEpisode, index: int) -> None:
        self.episode, self.index = episode, min(max(index, 0), len(episode.frames) - 1)
        if self.is_at_ending and not self.is_seeking:
            self._watched.add(episode)
