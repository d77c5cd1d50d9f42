"""Records a policy or a task program."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import numpy as np
import torch

from rltask.errors import UserError
from rltask.programs.runner import ProgramRunner
from rltask.programs.validators import VERDICTS
from rltask.recording.format import Result
from rltask.recording.recorded_task import require_fixed_goals
from rltask.recording.recorder import Recorder
from rltask.recording.writer import check_trajectory_path
from rltask.tasks.task import DeclaredTask
from rltask.workflows.endings import Quota
from rltask.workflows.evaluation import CPU_ROWS, DEFAULT_SEED, check_episode_count
from rltask.workflows.policies import Baseline, make_policy
from rltask.workflows.scores import DEFAULT_PATIENCE, Only, is_wanted
from rltask.workflows.selection import Selection, select
from rltask.workflows.simulator import evaluation_cfg, open_env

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
    unmet: Counter[str] = field(default_factory=Counter)
    """How often each validator rejected a program, and each segment ran into the time limit."""

    def summary(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return vars(self) | {"causes": dict(self.causes.most_common()), "unmet": dict(self.unmet.most_common())}


class _Chooser(Quota):
    """Keeps a fixed number of wanted episodes from each row, so that quick episodes cannot crowd out slow ones."""

    def __init__(self, recording: Recording, episodes: int, only: Only | None) -> None:
        super().__init__(episodes, recording.num_envs)
        self._recording = recording
        self._only: Only | None = only
        self.misses = 0
        self.program: ProgramRunner | None = None

    def __call__(self, row: int, result: Result) -> bool:
        recording = self._recording
        if not self._left[row]:
            return False
        if not is_wanted(self._only, result.success):
            recording.skipped += 1
            self.misses += 1
            return False
        self.misses = 0
        self.admit(np.array([row]))
        recording.episodes += 1
        recording.causes[result.cause] += 1
        if result.success is not None:
            recording.successes = (recording.successes or 0) + result.success
        if self.program is not None and not result.success:
            recording.unmet.update(self.program.unmet(row))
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
    policy: Baseline | None = None,
    only: Only | None = None,
    patience: int = DEFAULT_PATIENCE,
    force: bool = False,
    on_saved: Callable[[int], None] | None = None,
) -> Recording:
    """Record a run's policy, a baseline or a task's program, without observation noise.

    Args:
        source: A run folder, a checkpoint in one, a task id or a task's file.
        only: Keep only accepted episodes, or only the others.
        patience: With ``only``, give up after this many unwanted episodes in a row.
        on_saved: Gets the number of episodes that are safely in the file, whenever it has grown.
    """
    selection = source if isinstance(source, Selection) else select(source, overrides)
    task = _recordable_task(selection, policy, only)
    declared = task.deployment
    episodes = declared.max_episodes or DEFAULT_EPISODES if episodes is None else episodes
    check_episode_count(episodes)
    check_trajectory_path(Path(out), force)
    rows = min(episodes, declared.num_envs or CPU_ROWS) if num_envs is None else num_envs
    seed = next(choice for choice in (seed, declared.seed, DEFAULT_SEED) if choice is not None)
    name = policy or (selection.checkpoint.name if selection.checkpoint else "task_program")
    recording = Recording(str(out), task.id, name, seed, rows)

    with open_env(task, evaluation_cfg(task, device or "auto"), rows, seed) as env, torch.no_grad():
        chooser, reported = _Chooser(recording, episodes, only), 0
        chooser.program = ProgramRunner(env) if name == "task_program" else None
        recorder = Recorder(env, out, force=force, keep=chooser, policy=name)

        def report() -> None:
            nonlocal reported
            if on_saved is not None and recorder.saved > reported:
                on_saved(reported := recorder.saved)

        try:
            step = _stepper(env, seed, selection, policy, chooser.program, recorder)
            while not chooser.is_met and chooser.misses < patience:
                step()
                report()
        finally:
            recorder.close()
            report()
    if not chooser.is_met:
        kept = f"{out} holds the {recording.episodes} found before" if recording.episodes else "Nothing was written"
        raise UserError(f"No {only} in {chooser.misses} episodes in a row. {kept}. --patience sets how long to try.")
    return recording


def _recordable_task(selection: Selection, policy: Baseline | None, only: str | None) -> DeclaredTask:
    if not isinstance(task := selection.task, DeclaredTask):
        raise UserError(f"{task.id} is written in Python, and only a declared task can be recorded and replayed.")
    require_fixed_goals(task.deployment)
    runs_program = task.deployment.task_program is not None and policy is None and selection.checkpoint is None
    if not runs_program:
        selection.require_policy(policy)
    if only not in (None, *get_args(Only)):
        raise UserError(f"'{only}' is not a kind of episode. Valid: success, failure.")
    if only and not (runs_program or task.deployment.rl_task):
        raise UserError(f"--only needs an `rl_task` or a running `task_program`, and {task.id} measures no success.")
    return task


def _stepper(
    env: Any,
    seed: int,
    selection: Selection,
    policy: Baseline | None,
    program: ProgramRunner | None,
    recorder: Recorder,
) -> Callable[[], None]:
    """Reset, and return what takes one step."""
    observations, _ = env.reset(seed=seed)
    if program is not None:
        return lambda: step_program(env, program, recorder)
    actor = make_policy(selection, policy, env, observations)

    def step() -> None:
        nonlocal observations
        observations, _, terminated, truncated, _ = env.step(actor(observations))
        actor.reset(terminated | truncated)

    return step


def step_program(env: Any, program: ProgramRunner, recorder: Recorder) -> None:
    """The environment knows nothing of a program, so rows that finish it are saved and reset from outside."""
    env.step(program.action())
    if (finished := program.finished).any():
        for accepted, cause in VERDICTS.items():
            recorder.finish(finished & (program.accepted == accepted), cause, accepted)
        env.reset(finished)
