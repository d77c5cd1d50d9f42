"""A trajectory's episodes, each replayed when it is asked for, so that its conditions and rewards are measured."""

from collections import Counter
from dataclasses import replace

import numpy as np
import torch

from rltask.env.listener import Listener
from rltask.env.task import DeclaredTask
from rltask.errors import UserError
from rltask.mdp.functor import ActionInput
from rltask.recording.divergence import divergence
from rltask.recording.playback import Playback
from rltask.recording.properties import Properties
from rltask.recording.quantities import SceneQuantities
from rltask.recording.replay_envs import ReplayEnvs
from rltask.recording.trajectory import RecordedEpisode, Trajectory
from rltask.recording.wrapper import ReplayWrapper
from rltask.view.history import History, ShownEpisode


class RecordedEpisodes(Listener):
    """What is shown is what was recorded: a replay that drifts, as on another device, is put back on its states."""

    noun = "episode"

    def __init__(self, envs: ReplayEnvs, task: DeclaredTask, trajectory: Trajectory, first: int | None) -> None:
        self._envs, self._task, self._trajectory = envs, task, trajectory
        self._open(trajectory.episode(trajectory.indices[0] if first is None else first))
        self._playback: Playback | None = None
        self._drifts: list[int] = []
        self.numbers, self.actor = trajectory.indices, f"recorded in {trajectory.path.name}"
        self.measures_success = self.env.has_success
        self.causes: Counter[str] = Counter()
        self.inputs: list[ActionInput] = []
        self.action: list[float] = []

    def episode(self, number: int) -> ShownEpisode:
        self._open(recorded := self._trajectory.episode(number))
        self._playback = Playback(self.env, self._scene, self._properties, recorded, self._trajectory.path)
        self._drifts = []
        self._player.reset(options={"episode": number})
        episode = self._history.running[0]
        while not any(self._player.step()[2:4]):
            pass
        notes = []
        if self._drifts:
            notes.append(
                f"The replay drifts from the recording at step {self._drifts[0]}, so it is held on the recorded "
                "states, and contact forces may differ."
            )
        if (measured := episode.result) and measured != recorded.result:
            notes.append(
                f"The ending is the recorded one. The replay ends by {measured.cause} at step {measured.steps}."
            )
        return replace(episode, result=recorded.result, number=number, note=" ".join(notes))

    def following(self, episode: ShownEpisode) -> ShownEpisode:
        return self.episode(self._after(episode)[0])

    def failure(self, shown: ShownEpisode) -> ShownEpisode:
        for number in self._after(shown):
            if self._trajectory.episode(number).result.success is False:
                return self.episode(number)
        raise UserError(f"Every episode of {self._trajectory.path.name} is a success.")

    def restart(self, shown: ShownEpisode) -> ShownEpisode:
        return shown

    def advance(self) -> None:
        """Every episode is complete."""

    def after_interval_events(self, touched: np.ndarray | None) -> None:
        assert self._playback is not None
        steps = self.env.episode_step
        recorded = self._playback.states[steps]
        error = divergence(self.env.layout, self._scene, steps, recorded, self._scene.read())
        if recorded.isfinite().all() and error.first_divergent_step is not None:
            self._drifts.append(int(steps))
            self._playback.place(torch.zeros_like(steps), steps)
            self.env.store.flush()

    def _open(self, episode: RecordedEpisode) -> None:
        if self._envs.open_for(episode):
            self.env = env = self._envs.env
            self._player = ReplayWrapper(env, self._trajectory)
            self._scene, self._properties = SceneQuantities(env), Properties(env)
            self._history = History(env, self._task, None, shows_cameras=True)
            env.listeners.append(self)

    def _after(self, episode: ShownEpisode) -> list[int]:
        """All numbers, from the next one on and around to its own."""
        start = self.numbers.index(episode.number) + 1
        return self.numbers[start:] + self.numbers[:start]
