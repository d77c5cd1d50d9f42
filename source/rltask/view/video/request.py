"""What to film. It loads no simulator, so that a mistake is refused at once."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rltask.declaration.cameras import look_at
from rltask.env.task import DeclaredTask, Task
from rltask.errors import UserError
from rltask.files import check_destination
from rltask.rollout.scores import Only

DEFAULT_EPISODES, MAX_EPISODES = 5, 1000
DEFAULT_WIDTHS = {".mp4": 960, ".gif": 640}
MIN_WIDTH, MAX_WIDTH = 160, 3840


@dataclass(frozen=True)
class VideoRequest:
    path: Path
    episodes: int = DEFAULT_EPISODES
    """At most this many: those with the lowest numbers."""
    only: Only | None = None
    width: int | None = None
    force: bool = False
    camera: str | None = None
    """A camera's uid, or an eye and a target as ``X,Y,Z:X,Y,Z``."""

    def given_pose(self) -> np.ndarray:
        try:
            eye, target = np.array([point.split(",") for point in str(self.camera).split(":")], float).reshape(2, 3)
            if not np.isfinite([eye, target]).all():
                raise ValueError
            return look_at(eye, target, (0, 0, 1) if (eye != target)[:2].any() else (1, 0, 0))
        except ValueError:
            raise UserError(
                f"--video_camera takes the uid of one of the task's cameras, or an eye and a target as in "
                f"1,0.5,0.6:0.4,0,0. '{self.camera}' is neither."
            ) from None

    @property
    def size(self) -> tuple[int, int]:
        """16:9, in the even numbers that H.264 needs."""
        width = self.width or DEFAULT_WIDTHS[self.path.suffix.lower()]
        return width // 2 * 2, round(width * 9 / 32) * 2

    def check(self, task: Task) -> DeclaredTask:
        check_destination(self.path, self.force, "a video", list(DEFAULT_WIDTHS))
        task = task.declared("filmed")
        if self.camera not in (None, *task.deployment.cameras):
            self.given_pose()
        if self.only and not (task.deployment.rl_task or task.deployment.task_program):
            raise UserError(f"--only needs an `rl_task` or a `task_program`, and {task.id} measures no success.")
        return task
