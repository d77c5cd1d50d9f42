"""Records a policy or a task program."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import numpy as np

from rltask.env.physics_cfg import isolate_envs
from rltask.env.task import DeclaredTask, open_env
from rltask.errors import UserError
from rltask.recording.frames import add_frames
from rltask.recording.recorded_task import require_recordable
from rltask.recording.recorder import Recorder
from rltask.recording.writer import check_trajectory_path
from rltask.rollout.evaluation import CPU_ENVS
from rltask.rollout.loop import Quota, Rollout
from rltask.rollout.policies import make_policy
from rltask.rollout.route import Script
from rltask.rollout.scores import DEFAULT_PATIENCE, DEFAULT_SEED, EpisodeResult, Only, check_episode_count, is_wanted
from rltask.runs.overrides import refuse_outranked, refuse_unused
from rltask.runs.selection import PolicyChoice, Selection, select

logger = logging.getLogger(__name__)

DEFAULT_EPISODES = 10


@dataclass
class Recording:
    file: str
    task: str
    policy: str
    seed: int
    num_envs: int
    episodes: int = 0
    successes: int | None = None
    """Accepted episodes, by the task's outcome or by the program's validators. None if the task has neither."""
    causes: Counter[str] = field(default_factory=Counter)
    skipped: int = 0
    """Episodes that ``only`` left out."""
    success_rate: float | None = None
    """Of all episodes that ran, those that ``only`` left out too."""
    unmet: Counter[str] = field(default_factory=Counter)
    """How often each validator rejected a program, and each segment or step ended an episode without success."""

    def summary(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return vars(self) | {"causes": dict(self.causes.most_common()), "unmet": dict(self.unmet.most_common())}


class _Chooser(Quota):
    """Keeps a fixed number of wanted episodes from each environment, so that quick ones cannot crowd out slow ones."""

    def __init__(self, recording: Recording, episodes: int, only: Only | None, route: Script | None) -> None:
        super().__init__(episodes, recording.num_envs)
        self._recording, self._route = recording, route
        self._only: Only | None = only
        self.misses = self._accepted = 0

    def __call__(self, env_id: int, result: EpisodeResult) -> bool:
        recording = self._recording
        if not self.left[env_id]:
            return False
        if result.success is not None:
            self._accepted += result.success
            recording.success_rate = self._accepted / (recording.episodes + recording.skipped + 1)
        if not is_wanted(self._only, result.success):
            recording.skipped += 1
            self.misses += 1
            return False
        self.misses = 0
        self.admit(np.array([env_id]))
        recording.episodes += 1
        recording.causes[result.cause] += 1
        if result.success is not None:
            recording.successes = (recording.successes or 0) + result.success
        if self._route is not None and not result.success:
            recording.unmet.update(self._route.unmet(env_id))
        return True


def record(
    source: str | os.PathLike[str] | Selection,
    out: str | os.PathLike[str],
    episodes: int | None = None,
    *,
    overrides: Sequence[str] = (),
    num_envs: int | None = None,
    seed: int | None = None,
    device: str | None = None,
    policy: PolicyChoice = None,
    only: Only | None = None,
    patience: int = DEFAULT_PATIENCE,
    force: bool = False,
    frames: bool = True,
    on_saved: Callable[[int], None] | None = None,
) -> Recording:
    """Record a run's policy, a baseline or a task's program, without observation noise.

    Args:
        source: A run folder, a checkpoint in one, a task id or a task's file.
        only: Keep only accepted episodes, or only the others.
        patience: With ``only``, give up after this many unwanted episodes in a row.
        frames: Add the cameras' frames, once all episodes are saved.
        on_saved: Gets the number of episodes that are safely in the file, whenever it has grown.
    """
    selection = source if isinstance(source, Selection) else select(source, overrides)
    refuse_unused(selection.overrides, ("device", "agent.device", "agent.seed"))
    refuse_outranked(selection.overrides, {"num_envs": num_envs, "seed": seed, "max_episodes": episodes})
    task = _recordable_task(selection, policy, only)
    declared = task.deployment
    episodes = declared.max_episodes or DEFAULT_EPISODES if episodes is None else episodes
    check_episode_count(episodes)
    check_trajectory_path(Path(out), force)
    # Where two hands press on one object, the order of their contacts depends on the other environments.
    has_two_hands = len(declared.all_robots) > 1 or declared.robot.has_several_arms
    usual = max(1 if has_two_hands else CPU_ENVS, task.shape_count("training"))
    envs = min(episodes, declared.num_envs or usual) if num_envs is None else num_envs
    task.warn_of_unused_shapes("training", min(envs, episodes))
    if has_two_hands and envs > 1:
        logger.warning("Where two hands hold one object, only a recording in one environment replays exactly.")
    seed = next(choice for choice in (seed, declared.seed, DEFAULT_SEED) if choice is not None)
    recording = Recording(str(out), task.id, selection.policy_name(policy), seed, envs)
    cfg = selection.evaluation_cfg(device, policy)
    # Without it, an episode that ran beside others cannot be replayed alone.
    isolate_envs(cfg.sim.physics, declared.physics_config.enhanced_determinism is not False)
    with open_env(task, cfg, envs, seed) as env:
        actor, reported = make_policy(selection, policy, env), 0
        chooser = _Chooser(recording, episodes, only, actor.route)
        recorder = Recorder(env, out, force=force, keep=chooser, policy=actor.name)

        def report() -> None:
            nonlocal reported
            if on_saved is not None and recorder.saved > reported:
                on_saved(reported := recorder.saved)

        try:
            rollout = Rollout(env, actor, seed)
            while not chooser.is_met and chooser.misses < patience:
                rollout.step()
                report()
        finally:
            recorder.close()
            report()
    if not chooser.is_met:
        kept = f"{out} holds the {recording.episodes} found before" if recording.episodes else "Nothing was written"
        raise UserError(f"No {only} in {chooser.misses} episodes in a row. {kept}. --patience sets how long to try.")
    if frames and declared.sensor:
        add_frames(out, out, device=device, force=True)
    return recording


def _recordable_task(selection: Selection, policy: PolicyChoice, only: str | None) -> DeclaredTask:
    require_recordable(task := selection.task.declared("recorded and replayed"))
    runs_program = selection.policy_name(policy) == "task_program"
    if only not in (None, *get_args(Only)):
        raise UserError(f"'{only}' is not a kind of episode. Valid: success, failure.")
    if only and not (runs_program or task.deployment.rl_task):
        raise UserError(f"--only needs an `rl_task` or a running `task_program`, and {task.id} measures no success.")
    return task
