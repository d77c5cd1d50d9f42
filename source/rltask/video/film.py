"""Chooses episodes while an evaluation or a replay runs, and draws them afterwards."""

import itertools
import logging
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import Any

import numpy as np

from rltask.monitor.goals import find_goals
from rltask.recording.wrapper import EpisodeReport, ReplayWrapper
from rltask.simulation.machine import own_cores
from rltask.tasks.task import Task
from rltask.video.captions import Captions
from rltask.video.encoding import write_video
from rltask.video.footage import Clip, Footage
from rltask.video.framing import choose_camera
from rltask.video.renderer import Renderer
from rltask.video.request import VideoRequest
from rltask.workflows.scores import Episode, is_wanted
from rltask.workflows.simulator import quiet

logger = logging.getLogger(__name__)

MAX_RATE = 30
"""Pictures a second. A task that is controlled faster skips steps."""
PAUSE_AT_START, PAUSE_AT_END = 0.2, 1.0


class Film:
    """Give one of its ``watch`` methods to ``evaluate`` or ``replay``, and then call :meth:`write`."""

    def __init__(self, request: VideoRequest, task: Task) -> None:
        self._request, task = request, request.check(task)
        self._deployment, goals = task.deployment, find_goals(task)
        # A height that is only a stage on the way to a place would hide the object.
        self._goals = [goal for goal in goals if goal.kind != "height"] or goals
        self._clips: list[Clip] = []

    def watch_evaluation(self, env: Any) -> Callable[[Episode], None]:
        footage, has_success = Footage(env, self._goals), self._deployment.rl_task is not None

        def consider(episode: Episode) -> None:
            success = episode.accepted if has_success else None
            if self._wants(episode.index, success):
                self._keep(Clip(episode.index, episode.cause, success, "", *footage.cut(episode.row, episode.steps)))

        return consider

    def watch_replay(self, player: ReplayWrapper) -> Callable[[EpisodeReport], None]:
        """The outcome that is drawn is the measured one, and says so where it is only the recorded one."""
        footage = Footage(player.unwrapped, self._goals)
        player.on_unmeasured_step = footage.add_step

        def consider(report: EpisodeReport) -> None:
            result, remark = report.measured or report.recorded, ""
            if report.measured is None:
                remark = "as recorded, not measured"
            elif not report.outcome_match:
                remark = f"mismatch: recorded {report.recorded.cause}"
            if self._wants(report.episode, result.success):
                self._keep(Clip(report.episode, result.cause, result.success, remark, *footage.cut(0, player.steps)))

        return consider

    def write(self) -> list[int]:
        """The numbers of the episodes in the video. Without any, no file is written."""
        request, deployment, clips = self._request, self._deployment, self._clips
        if not clips:
            logger.warning("No episode was a %s, so %s was not written.", request.only, request.path)
            return []
        numbers = [clip.index for clip in clips]
        logger.info("Drawing episode(s) %s into %s", ", ".join(map(str, numbers)), request.path)
        with quiet():
            renderer = Renderer(deployment, self._goals)
        camera = choose_camera(renderer, deployment, clips, request.size[0] / request.size[1])
        captions = Captions(deployment.id, deployment.max_episode_steps, self._goals, request.size[1])
        stride = math.ceil(round(1 / deployment.step_dt / MAX_RATE, 6))
        rate = Fraction(1 / (stride * deployment.step_dt)).limit_denominator(1000)

        def pictures(clip: Clip, steps: list[int]) -> Iterator[np.ndarray]:
            # In batches, since the pool would otherwise draw far ahead of the encoder.
            for batch in itertools.batched(steps, 4 * own_cores()):
                drawn = pool.map(lambda step: renderer.picture(clip.poses[step], camera, request.size), batch)
                yield from map(captions.draw, drawn, itertools.repeat(clip), batch)

        def played(clip: Clip) -> Iterator[np.ndarray]:
            steps = [*range(0, len(clip.poses) - 1, stride), len(clip.poses) - 1]
            seconds = [PAUSE_AT_START, *[0] * (len(steps) - 2), PAUSE_AT_END]
            for picture, pause in zip(pictures(clip, steps), seconds, strict=True):
                yield from itertools.repeat(picture, max(1, round(pause * rate)))

        # One of each outcome, since those have colours of their own.
        varied = {clip.success: clip for clip in clips}.values()
        samples = (
            picture for clip in varied for picture in pictures(clip, [len(clip.poses) // 2, len(clip.poses) - 1])
        )
        with ThreadPoolExecutor(own_cores()) as pool:
            write_video(request.path, itertools.chain.from_iterable(map(played, clips)), samples, request.size, rate)
        return numbers

    def _wants(self, index: int, success: bool | None) -> bool:
        """By number and not by time of ending, which would favour quick episodes."""
        has_room = len(self._clips) < self._request.episodes or index < self._clips[-1].index
        return has_room and is_wanted(self._request.only, success)

    def _keep(self, clip: Clip) -> None:
        self._clips = sorted([*self._clips, clip], key=lambda clip: clip.index)[: self._request.episodes]
