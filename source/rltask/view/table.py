"""The conditions and rewards of one environment at one step, as the viewer and the Isaac Sim window show them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rltask.declaration.deployment import Deployment
from rltask.env.condition_tree import VALIDATORS, Node, condition_tree
from rltask.env.task import DeclaredTask
from rltask.view.history import Frame, ShownEpisode

Tone = Literal["plain", "good", "bad"]
MAX_VALUES = 8
"""Of one metric. More would push the rest of the table out of sight."""


@dataclass(frozen=True)
class ConditionLine:
    name: str
    depth: int
    satisfied: bool | None
    """None where nothing is measured, as before an episode's first step."""
    valid: bool | None
    """None for a part too, since only the whole reports it."""
    metrics: dict[str, Any]
    limits: dict[str, Any]
    """The numbers that the file gives it, such as ``tolerance``."""
    stages: list[str]
    """Of a sequence."""
    denied: str = ""
    """The condition that a ``not`` turns round."""
    is_passed: bool = False
    """Whether it is a stage that its sequence has left behind."""

    @property
    def label(self) -> str:
        return self.name.rpartition(".")[2] if self.depth else self.name

    @property
    def state(self) -> str:
        if self.is_passed and not self.satisfied:
            return "passed"
        return "-" if self.satisfied is None else "invalid" if self.valid is False else ("no", "yes")[self.satisfied]

    @property
    def tone(self) -> Tone:
        is_unwanted = self.name.startswith(("failure.", "truncation."))
        if self.valid is False or (self.satisfied and is_unwanted):
            return "bad"
        return "good" if self.satisfied or (self.is_passed and not is_unwanted) else "plain"

    @property
    def values(self) -> str:
        """The stage and the other metrics."""
        if not self.stages or not isinstance(stage := self.metrics.get("stage"), int):
            return _listed(self.metrics)
        waiting = f", next: {self.stages[stage]}" if stage < len(self.stages) else ""
        others = _listed({key: value for key, value in self.metrics.items() if key not in ("stage", "advanced")})
        return ", ".join(filter(None, [f"stage {stage} of {len(self.stages)}{waiting}", others]))

    @property
    def asked(self) -> str:
        words = ": ".join(filter(None, [self.denied and f"not {self.denied}", _listed(self.limits)]))
        return words and f"({words})"


@dataclass(frozen=True)
class RewardLine:
    """With its weight applied."""

    name: str
    step: float
    episode: float

    @property
    def cells(self) -> list[str]:
        return [self.name, f"{self.step:z.3f}", f"{self.episode:z.2f}"]


@dataclass(frozen=True)
class Table:
    status: str
    tone: Tone
    note: str
    conditions: list[ConditionLine]
    rewards: list[RewardLine]

    @property
    def total(self) -> RewardLine:
        return RewardLine("total", sum(line.step for line in self.rewards), sum(line.episode for line in self.rewards))

    def as_text(self) -> list[tuple[str, list[str]]]:
        """Each line's tone, or ``heading``, and its cells."""
        lines: list[tuple[str, list[str]]] = [(self.tone, [f"{self.status}. {self.note}".strip()])]
        lines += [("heading", ["Condition", "Holds", "Metrics"])] if self.conditions else []
        for line in self.conditions:
            state, details = line.state + ", valid" * bool(line.valid), filter(None, [line.values, line.asked])
            lines.append((line.tone, ["  " * line.depth + line.label, state, " ".join(details)]))
        if self.rewards:
            lines.append(("heading", ["Reward", "Step", "Episode"]))
            lines += [("plain", line.cells) for line in (*self.rewards, self.total)]
        return lines


def make_table(task: DeclaredTask, episode: ShownEpisode, index: int) -> Table:
    deployment, frame, env_id = task.deployment, episode.frames[index], episode.env_id
    status, tone = f"Step {frame.steps[env_id]} of {deployment.max_episode_steps}", "plain"
    if frame.segments and frame.segments[env_id]:
        status += f", in {frame.segments[env_id]}"
    if (result := episode.result) and index == len(episode.frames) - 1:
        status = f"Ended by {result}"
        tone = "plain" if result.success is None else "good" if result.success else "bad"
    paid = zip(
        deployment.env.rewards,
        frame.rewards[env_id].tolist(),
        (frame.paid - episode.start.paid)[env_id].tolist(),
        strict=True,
    )
    conditions = _condition_lines(condition_tree(task), frame, env_id)
    notes = [episode.note, _why_not_accepted(result.cause, conditions, deployment) if result and tone == "bad" else ""]
    return Table(status, tone, " ".join(filter(None, notes)), conditions, [RewardLine(*line) for line in paid])


def _why_not_accepted(cause: str, conditions: list[ConditionLine], deployment: Deployment) -> str:
    """Where the table alone would read as a success."""
    goals = [line for line in conditions if not line.depth and line.name.startswith(("success.", VALIDATORS))]
    if cause != "time_limit" or not goals or not all(line.satisfied for line in goals):
        return ""
    if deployment.task_program:
        return "The validators hold, but the time ran out before the program's last segment was finished."
    return "The goal holds, but it came on the last step, where the time limit counts first."


def _condition_lines(nodes: list[Node], frame: Frame, env_id: int) -> list[ConditionLine]:
    metrics: dict[str, dict[str, Any]] = {node.name: {} for node in nodes}
    for name, values in frame.measured.items():
        if name not in metrics:
            owner = max((owner for owner in metrics if name.startswith(f"{owner}.")), key=len)
            metrics[owner][name.removeprefix(f"{owner}.")] = values[env_id].tolist()
    passed = {f"{node.name}.{key}" for node in nodes for key in node.stages[: int(metrics[node.name].get("stage", 0))]}
    return [
        ConditionLine(
            node.name,
            node.depth,
            bool(frame.measured[node.name][env_id].all()) if node.name in frame.measured else None,
            bool(frame.valid[node.name][env_id]) if node.name in frame.valid else None,
            metrics[node.name],
            {key: value for term in node.terms for key, value in term.params.items() if _is_limit(key, value)},
            node.stages,
            node.terms[-1].func if node.negates else "",
            node.name in passed,
        )
        for node in nodes
    ]


def _is_limit(key: str, value: Any) -> bool:
    return type(value) in (int, float) or (key == "range" and isinstance(value, list))


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(f"{key} {_text(value)}" for key, value in values.items())


def _text(value: Any) -> str:
    if isinstance(value, list):
        flat = np.ravel(value).tolist()
        return f"[{', '.join(map(_text, flat[:MAX_VALUES]))}{', ...' if len(flat) > MAX_VALUES else ''}]"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{round(value, 4):.4g}" if isinstance(value, float) else str(value)
