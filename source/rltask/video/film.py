"""Chooses episodes while an evaluation or a replay runs, and draws them afterwards."""

import logging
from collections.abc import Callable
from typing import Any

from rltask.errors import UserError
from rltask.monitor.goals import find_goals
from rltask.recording.wrapper import EpisodeReport, ReplayWrapper
from rltask.tasks.task import Task
from rltask.video.footage import Clip, Footage
from rltask.video.projector import render
from rltask.video.request import VideoRequest
from rltask.workflows.scores import Episode, is_wanted

logger = logging.getLogger(__name__)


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
        if self._request.only and not has_success:
            raise UserError("--only needs an `rl_task` here, since an evaluation does not run a task program.")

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
        request, clips = self._request, self._clips
        if not clips:
            logger.warning("No episode was a %s, so %s was not written.", request.only, request.path)
            return []
        numbers = [clip.index for clip in clips]
        logger.info("Drawing episode(s) %s into %s", ", ".join(map(str, numbers)), request.path)
        render(clips, self._deployment, self._goals, request.path, request.size)
        return numbers

    def _wants(self, index: int, success: bool | None) -> bool:
        """By number and not by time of ending, which would favour quick episodes."""
        has_room = len(self._clips) < self._request.episodes or index < self._clips[-1].index
        return has_room and is_wanted(self._request.only, success)

    def _keep(self, clip: Clip) -> None:
        self._clips = sorted([*self._clips, clip], key=lambda clip: clip.index)[: self._request.episodes]
