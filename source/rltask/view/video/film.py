"""Chooses episodes while an evaluation or a replay runs, and draws them afterwards."""

import logging
from collections.abc import Callable

import numpy as np

from rltask.env.condition_tree import find_goals
from rltask.env.task import Task
from rltask.errors import UserError
from rltask.recording.wrapper import EpisodeReport, ReplayWrapper
from rltask.rollout.scores import EpisodeResult, ScoredEpisode, is_wanted
from rltask.simulation.protocol import Env
from rltask.view.history import History, ShownEpisode
from rltask.view.video.camera import Viewpoint
from rltask.view.video.clip import Clip
from rltask.view.video.projector import render
from rltask.view.video.request import VideoRequest

logger = logging.getLogger(__name__)

GIVEN_HALF_HEIGHT = 0.4


class Film:
    """Give one of its ``watch`` methods to ``evaluate`` or ``replay``, and then call :meth:`write`."""

    def __init__(self, request: VideoRequest, task: Task) -> None:
        self._request, task = request, request.check(task)
        self._task, goals = task, find_goals(task)
        # A height that is only a stage on the way to a place would hide the object.
        self._goals = [goal for goal in goals if goal.kind != "height"] or goals
        self._shown = [goals.index(goal) for goal in self._goals]
        self._clips: list[Clip] = []

    def watch_evaluation(self, env: Env) -> Callable[[ScoredEpisode], None]:
        history = History(env, self._task, None)
        if self._request.only and not env.has_success:
            raise UserError("--only needs an `rl_task`, or a task program that acts.")

        def consider(episode: ScoredEpisode) -> None:
            frames = history.ended[episode.env_id]
            assert frames.result is not None
            self._consider(episode.index, frames.result, "", frames)

        return consider

    def watch_replay(self, player: ReplayWrapper) -> Callable[[EpisodeReport], None]:
        """The outcome that is drawn is the measured one, and says so where it is only the recorded one."""
        history = History(player.base, self._task, None)

        def consider(report: EpisodeReport) -> None:
            remark = "as recorded, not measured"
            if report.measured is not None:
                remark = "" if report.outcome_match else f"mismatch: recorded {report.recorded.cause}"
            self._consider(
                report.episode, report.measured or report.recorded, remark, (history.running | history.ended)[0]
            )

        return consider

    def write(self) -> list[int]:
        """The numbers of the episodes in the video. Without any, no file is written."""
        request, clips = self._request, self._clips
        if not clips:
            logger.warning("No episode was a %s, so %s was not written.", request.only, request.path)
            return []
        numbers = [clip.index for clip in clips]
        logger.info("Drawing episode(s) %s into %s", ", ".join(map(str, numbers)), request.path)
        render(clips, self._task.deployment, self._goals, request)
        return numbers

    def _viewpoints(self, episode: ShownEpisode) -> list[Viewpoint]:
        if (name := self._request.camera) is None:
            return []
        if (camera := self._task.deployment.cameras.get(name)) is None:
            return [Viewpoint(self._request.given_pose(), GIVEN_HALF_HEIGHT)] * len(episode.frames)
        poses = (np.nan_to_num(frame.camera_poses[name][episode.env_id]) for frame in episode.frames)
        return [Viewpoint(pose, camera.height / 2 / camera.lens[1]) for pose in poses]

    def _consider(self, index: int, result: EpisodeResult, remark: str, episode: ShownEpisode) -> None:
        """Episodes are chosen by number and not by time of ending, which would favour quick ones."""
        has_room = len(self._clips) < self._request.episodes or index < self._clips[-1].index
        if not (has_room and is_wanted(self._request.only, result.success)):
            return
        env_id = episode.env_id
        poses = [np.vstack([frame.bodies[env_id], frame.goals[env_id, self._shown]]) for frame in episode.frames]
        readings = [
            {
                name: float(values[env_id])
                for name, values in frame.measured.items()
                if name.startswith("success.") and values.ndim == 1
            }
            for frame in episode.frames
        ]
        clip = Clip(
            index,
            result.cause,
            result.success,
            remark,
            np.array(poses, np.float32),
            readings,
            episode.start.shapes[env_id],
            self._viewpoints(episode),
        )
        self._clips = sorted([*self._clips, clip], key=lambda clip: clip.index)[: self._request.episodes]
