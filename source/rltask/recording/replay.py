"""Replays a file, and says whether each episode was reproduced."""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from rltask.recording.replay_envs import ReplayEnvs
from rltask.recording.trajectory import Trajectory
from rltask.recording.wrapper import EpisodeReport, Mode, ReplayWrapper, check_mode


@dataclass(frozen=True)
class Replay:
    file: str
    task: str
    mode: Mode
    reports: list[EpisodeReport]

    @property
    def mismatches(self) -> list[int]:
        return [report.episode for report in self.reports if report.outcome_match is False]

    def summary(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        matches = [report.outcome_match for report in self.reports if report.outcome_match is not None]
        errors = [report.divergence.max_state_error for report in self.reports]
        return {
            "file": self.file,
            "task": self.task,
            "mode": self.mode,
            "episodes": len(self.reports),
            "outcome_matches": sum(matches) if matches else None,
            "mismatches": self.mismatches,
            "diverged": sum(report.divergence.first_divergent_step is not None for report in self.reports),
            "max_state_error": None if None in errors else max(error or 0.0 for error in errors),
            "results": [report.summary() for report in self.reports],
        }


def replay(
    file: str | os.PathLike[str],
    episode: int | None = None,
    mode: Mode = "dynamic",
    *,
    seed: int = 0,
    device: str | None = None,
    task: str | os.PathLike[str] | None = None,
    on_episode: Callable[[EpisodeReport], None] | None = None,
    watch: Callable[[ReplayWrapper], Callable[[EpisodeReport], None]] | None = None,
) -> Replay:
    """Replay every episode of a trajectory, or one, alone in a new environment. Those with the same shapes go together.

    Args:
        task: Your own copy of the recorded task. Only a trajectory that does not hold its assets needs it.
        on_episode: Gets each report as soon as it is made.
        watch: Gets each player before its first reset. What it returns gets each report too.
    """
    check_mode(mode)
    trajectory = Trajectory(file)
    recorded, indices = trajectory.task(task), trajectory.indices if episode is None else [episode]
    # Refuse a bad file now, and not after minutes of replay.
    shapes = {}
    for found in map(trajectory.episode, indices):
        shapes[found.index] = [*trajectory.shapes(found, recorded.deployment).values()]
        if mode == "dynamic":
            trajectory.require_goals(found, recorded.deployment)
    reports = []
    with ReplayEnvs(trajectory, recorded, device, seed) as envs, torch.no_grad():
        for _, alike in itertools.groupby(sorted(indices, key=shapes.__getitem__), shapes.get):
            envs.open_for(trajectory.episode((group := list(alike))[0]))
            player = ReplayWrapper(envs.env, trajectory, mode)
            readers = [watch(player) if watch else None, on_episode]
            for index in group:
                reports.append(play_episode(player, index))
                for reader in filter(None, readers):
                    reader(reports[-1])
    return Replay(str(file), recorded.id, mode, sorted(reports, key=lambda report: report.episode))


def play_episode(player: ReplayWrapper, index: int) -> EpisodeReport:
    player.reset(options={"episode": index})
    while True:
        _, _, terminated, truncated, _ = player.step()
        if (terminated | truncated).any():
            return player.report()
