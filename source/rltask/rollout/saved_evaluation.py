"""The closing evaluation that a run folder keeps: its summary for people, and its episodes for the report."""

import contextlib
import json
import logging

from pydantic import ConfigDict, RootModel, ValidationError

from rltask.errors import UserError
from rltask.files import write_atomically
from rltask.rollout.scores import Evaluation
from rltask.runs.run_folder import RunFolder

logger = logging.getLogger(__name__)

SUMMARY, EPISODES = "evaluation.json", "episodes.json"


class _Stored(RootModel[Evaluation]):
    # An invalid episode ends with numbers that JSON has no word for.
    model_config = ConfigDict(ser_json_inf_nan="strings", defer_build=True)


def save_evaluation(run: RunFolder, evaluation: Evaluation) -> None:
    """A longer evaluation of the same checkpoint stays."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        earlier = json.loads((run.path / SUMMARY).read_bytes())
        if earlier["policy"] == evaluation.policy and earlier["episodes"] > len(evaluation.episodes):
            logger.info("The run keeps its evaluation of this checkpoint over %d episodes.", earlier["episodes"])
            return
    write_atomically(run.path / EPISODES, _Stored(evaluation).model_dump_json(by_alias=True) + "\n")
    write_atomically(run.path / SUMMARY, json.dumps(evaluation.summary(), indent=2) + "\n")


def load_evaluation(run: RunFolder) -> Evaluation | None:
    """None unless the run holds the episodes of its latest checkpoint."""
    path, checkpoint = run.path / EPISODES, run.latest_checkpoint()
    if checkpoint is None or not path.is_file():
        return None
    try:
        evaluation = _Stored.model_validate_json(path.read_bytes()).root
    except ValidationError as error:
        raise UserError(f"{path} is damaged: {error.errors()[0]['msg']}. The run works without it.") from None
    return evaluation if evaluation.policy == checkpoint.name else None
