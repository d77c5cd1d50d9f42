"""What a window can do: list tasks, load one, play it, and start its training.

The simulator is imported only when a task is loaded, so that Isaac Sim starts no slower with the extension on.
"""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltask.env import gym_ids, registry
from rltask.env.task import DeclaredTask, open_env
from rltask.errors import UserError
from rltask.recording.format import SUFFIXES
from rltask.recording.trajectory import Trajectory
from rltask.rollout.scores import DEFAULT_SEED
from rltask.runs.overrides import refuse_training_only, refuse_unused
from rltask.runs.selection import Selection, select
from rltask.view.training_process import TrainingProcess

if TYPE_CHECKING:
    from rltask.view.player import Player

DEFAULT_ENVS, MAX_ENVS = 8, 64


@dataclass(frozen=True)
class Options:
    """How to load. ``episode`` and ``task`` are for a trajectory, which takes no other but ``device``."""

    overrides: Sequence[str] = ()
    num_envs: int | None = None
    seed: int | None = None
    device: str | None = None
    policy: str | None = None
    episode: int | None = None
    task: str | None = None


class Session:
    """``configure`` may change each environment's configuration before it is built."""

    def __init__(self, configure: Callable[[Any], None] = lambda cfg: None) -> None:
        self._configure = configure
        self._opened = contextlib.ExitStack()
        self.player: Player | None = None
        self.training: TrainingProcess | None = None

    @property
    def env(self) -> Any:
        return self.player and self.player.source.env

    def tasks(self) -> list[str]:
        """The declared tasks: the shipped ones, those on ``RLTASK_PATH``, and those registered in this process."""
        return [task_id for task_id in registry.ids() if task_id != gym_ids.BASELINE]

    def load(self, source: str, options: Options = Options()) -> "Player":
        """A task, a run or a trajectory, in place of what is loaded. One that cannot be read leaves that as it is."""
        task, origin = _read(source, options)
        from rltask.recording.replay_envs import ReplayEnvs
        from rltask.view.live import LiveEpisodes
        from rltask.view.player import Player
        from rltask.view.recorded import RecordedEpisodes

        seed = DEFAULT_SEED if options.seed is None else options.seed
        with contextlib.ExitStack() as stack:
            if isinstance(origin, Trajectory):
                self._configure((envs := stack.enter_context(ReplayEnvs(origin, task, options.device, seed))).cfg)
                self.unload()
                player = Player(task, RecordedEpisodes(envs, task, origin, options.episode), options.episode)
            else:
                self._configure(cfg := origin.evaluation_cfg(options.device, options.policy))
                self.unload()
                count = options.num_envs or min(MAX_ENVS, max(DEFAULT_ENVS, task.shape_count("training")))
                task.warn_of_unused_shapes("training", count)
                env = stack.enter_context(open_env(task, cfg, count, seed))
                player = Player(task, LiveEpisodes(env, origin, options.policy))
            self.player, self._opened = player, stack.pop_all()
        return player

    def unload(self) -> None:
        self.player = None
        self._opened.close()

    def start_training(self, source: str) -> TrainingProcess:
        if self.training is not None and self.training.is_running:
            raise UserError("A training is still running. Stop it first.")
        self.training = TrainingProcess(source)
        return self.training

    def stop_training(self) -> None:
        if self.training is not None:
            self.training.stop()

    def close(self) -> None:
        self.stop_training()
        self.unload()


def _read(source: str, options: Options) -> tuple[DeclaredTask, Selection | Trajectory]:
    """Everything that can be refused without a simulator."""
    if Path(source).suffix.lower() in SUFFIXES:
        if options.overrides or any(value is not None for value in (options.num_envs, options.seed, options.policy)):
            raise UserError(
                "A trajectory is shown as it was recorded. Leave out overrides, environments, seed and policy."
            )
        trajectory = Trajectory(source)
        task = trajectory.task(options.task)
        first = trajectory.indices[0] if options.episode is None else options.episode
        trajectory.require_goals(trajectory.episode(first), task.deployment)
        return task, trajectory
    if options.episode is not None or options.task is not None:
        raise UserError(f"--episode and --task are for a trajectory (FILE.hdf5), and {source} is not one.")
    if not 1 <= (DEFAULT_ENVS if options.num_envs is None else options.num_envs) <= MAX_ENVS:
        raise UserError(f"Every step of every environment is kept, so from 1 to {MAX_ENVS} environments can be shown.")
    refuse_unused(options.overrides)
    selection = select(source, options.overrides)
    refuse_training_only(selection.overrides, options.policy, selection.checkpoint is not None)
    task = selection.task.declared("viewed")
    if selection.run is not None or options.policy is not None:
        selection.policy_name(options.policy)
    return task, selection
