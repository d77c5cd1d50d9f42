"""Says where the episodes of a poor policy get stuck."""

from collections.abc import Callable

from rltask.env.task import DeclaredTask, Task
from rltask.rollout.milestones import Milestones
from rltask.rollout.scores import Evaluation, ScoredEpisode
from rltask.simulation.protocol import Env

GOOD_RATE = 0.9
SHOWN = 3


class Diagnosis:
    def __init__(self, task: Task) -> None:
        self._task, self._failures = task, list[list[bool]]()
        self._milestones: Milestones | None = None

    def watch(self, env: Env) -> Callable[[ScoredEpisode], None]:
        """For :func:`rltask.evaluate`."""
        if not (isinstance(self._task, DeclaredTask) and self._task.deployment.rl_task):
            return lambda _: None
        self._milestones = milestones = Milestones(env, self._task)
        return lambda episode: None if episode.accepted else self._failures.append(milestones.reached(episode.env_id))

    def advice(self, evaluation: Evaluation) -> str:
        if not (self._milestones and self._milestones.goals and (evaluation.success_rate or 0.0) < GOOD_RATE):
            return ""
        lines = [f"Where the {len(self._failures)} episodes without success got stuck:"]
        for point, count in self._milestones.sticking_points(self._failures).most_common(SHOWN):
            lines.append(f"  in {count}, {point}")
        if self._task.has_demonstration:
            return "\n".join([*lines, "`rltask check TASK --sim` shows whether the demonstration gets further."])
        return "\n".join([*lines, "Reward the way there, or give the task a `demonstration`."])
