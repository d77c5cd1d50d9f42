import json
import shutil
from pathlib import Path

import pytest
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from rltask.rollout.saved_evaluation import save_evaluation
from rltask.rollout.scores import Evaluation, ScoredEpisode
from rltask.runs.run_folder import RunFolder

RUN_V1 = Path(__file__).parents[2] / "data" / "run_v1"


@pytest.fixture
def evaluation():
    """Episode i passes ``i % 4`` of three stages, if its cube starts left of x = 0.5. All others succeed."""

    def make(count=40, cause="time_limit", stage="grasped", entity="cube", has_success=True):
        episodes = []
        for index in range(count):
            x = index / count
            passed = index % 4 if x < 0.5 else 3
            names = [stage, "lifted", "lifted.height", "placed", "advanced"]
            metrics = {f"success.task.{name}": 0.0 for name in names} | {"success.task.stage": float(passed)}
            start, end = {entity: [x, index % 7 / 7, 0.0]}, {entity: [x + 0.3, 0.0, 0.0]}
            flags = [passed == 3 and has_success] * 3
            ending = "success" if flags[0] else cause
            episodes.append(ScoredEpisode(index, 0, 10, ending, *flags, -1.5, metrics, start, end))
        return Evaluation("Task-v0", "model_1.pt", 0, 1, 100, has_success, episodes)

    return make


@pytest.fixture
def log():
    def write(folder, started, rates):
        """``rates`` holds the success rate by update."""
        path = folder / f"events.out.tfevents.{started}"
        with path.open("wb") as file:
            for step, rate in rates.items():
                tags = {"Metrics/success_rate": rate, "Perf/total_fps": 1, "Train/mean_reward": 2}
                for tag, value in (tags | {"Train/mean_reward/time": 9}).items():
                    summary = Summary(value=[Summary.Value(tag=tag, simple_value=value)])
                    event = Event(wall_time=started, step=9000 if "time" in tag else step, summary=summary)
                    RecordWriter(file).write(event.SerializeToString())
        return path

    return write


@pytest.fixture
def make_run(tmp_path):
    def make(name, evaluation=None, **info):
        folder = Path(shutil.copytree(RUN_V1, tmp_path / "runs" / name))
        (folder / "run.json").write_text(json.dumps(json.loads((folder / "run.json").read_text()) | info))
        if evaluation:
            save_evaluation(RunFolder(folder), evaluation)
        return folder

    return make
