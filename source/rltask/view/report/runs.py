"""What the report needs of each run folder."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, PositiveInt, ValidationError

from rltask.declaration.agent import Agent
from rltask.declaration.documents import read_document
from rltask.errors import UserError
from rltask.rollout.saved_evaluation import SUMMARY, load_evaluation
from rltask.rollout.scores import Evaluation, ScoredEpisode
from rltask.runs.run_folder import TEACHER_RUN, RunFolder, RunInfo, updates_in
from rltask.runs.selection import select
from rltask.view.report.curves import Curve, curve, read_updates

logger = logging.getLogger(__name__)

FOLDER_DEPTH = 3


class Summary(BaseModel):
    """The part of an evaluation's summary that the page shows."""

    policy: str
    train_transitions: int
    episodes: PositiveInt
    success_rate: float | None
    ci95: tuple[float, float] | None
    causes: dict[str, int]
    mean_steps: float
    mean_return: float
    shapes: dict[str, str] = {}


@dataclass
class Run:
    name: str
    folder: RunFolder
    info: RunInfo
    agent: Agent
    deployment: dict[str, Any]
    """As it is written, since loading it would need the user's terms. Empty for a task written in Python."""
    updates: dict[int, dict[str, float]]
    checkpoint: Path | None
    summary: Summary | None = None
    episodes: Sequence[ScoredEpisode] = ()

    @property
    def saved_updates(self) -> int:
        return updates_in(self.checkpoint)

    @property
    def is_finished(self) -> bool:
        return self.saved_updates >= self.agent.max_iterations

    @property
    def transitions(self) -> int:
        """The evaluation's count includes those of a teacher and of checks."""
        return self.summary.train_transitions if self.summary else self.saved_updates * self.per_update

    @property
    def per_update(self) -> int:
        return self.info.num_envs * self.agent.num_steps_per_env

    def curve(self, tag: str) -> Curve | None:
        return curve(self.updates, tag, self.per_update)

    def take(self, evaluation: Evaluation) -> None:
        self.summary, self.episodes = Summary.model_validate(evaluation.summary()), evaluation.episodes


def read_runs(paths: Sequence[str | os.PathLike[str]]) -> list[Run]:
    """A path is a run folder, or a folder with runs below it. Each run is named from the folder that holds them all."""
    found = {folder.resolve(): folder for path in paths for folder in _run_folders(Path(path))}
    if not found:
        raise UserError("Name at least one run folder.")
    root = os.path.commonpath([path.parent for path in found])
    return [_read(str(path.relative_to(root)), RunFolder(given)) for path, given in found.items()]


def evaluate_missing(runs: list[Run], episodes: int, device: str | None) -> None:
    """Evaluate the latest checkpoint of each run that does not hold its episodes. The folders are left as they are."""
    try:
        selections = [(run, select(run.checkpoint)) for run in runs if run.checkpoint and not run.episodes]
    except UserError as error:
        error.add_note("With --episodes 0, the report evaluates nothing and shows what the runs hold.")
        raise
    for run, selection in selections:
        from rltask.rollout.evaluation import evaluate

        logger.info("Evaluating %s, whose episodes the run does not hold.", run.checkpoint)
        run.take(evaluate(selection, episodes, device=device))


def _run_folders(path: Path) -> list[Path]:
    if RunFolder.is_run(path):
        return [path]
    if not path.is_dir():
        raise UserError(f"{path} is not a folder. Name the folder of a run, or one that holds runs.")
    below = [file.parent for depth in range(1, FOLDER_DEPTH + 1) for file in path.glob("*/" * depth + "run.json")]
    if not below:
        raise UserError(f"{path} is not a run folder and holds none: there is no run.json.")
    return sorted(folder for folder in below if not (folder.name == TEACHER_RUN and RunFolder.is_run(folder.parent)))


def _read(name: str, folder: RunFolder) -> Run:
    info = folder.info
    deployment = read_document(folder.path / "deployment.yaml") if info.fingerprint else {}
    run = Run(name, folder, info, folder.agent(), deployment, read_updates(folder.path), folder.latest_checkpoint())
    if evaluation := load_evaluation(folder):
        run.take(evaluation)
    elif run.checkpoint and (path := folder.path / SUMMARY).is_file():
        try:
            summary = Summary.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise UserError(f"{path} is damaged: {error.errors()[0]['msg']}. The run works without it.") from None
        run.summary = summary if summary.policy == run.checkpoint.name else None
    return run
