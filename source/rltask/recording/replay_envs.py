"""Opens the environment in which a recorded episode can be replayed."""

import contextlib
from typing import Any

from rltask.env.task import DeclaredTask, open_env
from rltask.errors import UserError
from rltask.recording.trajectory import RecordedEpisode, Trajectory
from rltask.simulation.machine import resolve_device


class ReplayEnvs(contextlib.ExitStack):
    """An environment keeps its objects' shapes, so an episode with others gets a new one.

    Args:
        device: By default the recorded one where the machine has it, since another one rounds differently.
    """

    def __init__(
        self, trajectory: Trajectory, task: DeclaredTask, device: str | None, seed: int, num_envs: int = 1
    ) -> None:
        super().__init__()
        with contextlib.suppress(UserError):
            device = device or resolve_device(trajectory.device)
        self.cfg = task.evaluation_cfg(device)
        self.cfg.images = {}
        self.env: Any = None
        self._trajectory, self._task, self._seed, self._num_envs = trajectory, task, seed, num_envs

    def open_for(self, episode: RecordedEpisode) -> bool:
        """Returns whether ``env`` is a new one."""
        shapes = self._trajectory.shapes(episode, self._task.deployment)
        if is_new := self.env is None or shapes != self.cfg.shapes:
            self.close()
            self.env, self.cfg.shapes = None, shapes
            self.env = self.enter_context(open_env(self._task, self.cfg, self._num_envs, self._seed))
        return is_new
