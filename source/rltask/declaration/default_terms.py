"""The observations and the reward of a task that writes none."""

import re
from collections.abc import Iterator
from typing import Any

from rltask.declaration.cues import Arm, cues_by_arm
from rltask.declaration.deployment import IMAGE, Deployment
from rltask.declaration.documents import Table, from_python
from rltask.declaration.references import EntityRef, FrameRef, TargetKey, is_tcp, tcp_of
from rltask.declaration.scope import TermLookup
from rltask.declaration.sights import Sight, frame_of, sight, vector
from rltask.declaration.step_sights import step_sights
from rltask.declaration.survey import section
from rltask.declaration.terms import ConditionTerm


def add_success_reward(root: Table) -> None:
    is_judged = root.get("demonstration") and section(root, "rl_task", "success")
    if is_judged and isinstance(env := root.get("env"), Table) and not env.get("rewards"):
        env.put("rewards", from_python({"success": {"func": "success_reward"}}, env.place), env.place)


def leaves_observations_open(root: Table) -> bool:
    if not isinstance(env := root.get("env"), Table) or "observations" in env:
        return False
    is_judged = root.get("rl_task") and (root.get("demonstration") or "default_observations" not in env)
    return bool(is_judged or root.get("sensor"))


def add_observations(env: Table, deployment: Deployment, terms: TermLookup) -> None:
    """Write them into the ``env`` block of a task that has been checked without them."""
    env.put("observations", from_python(_observations(deployment, terms), env.place), env.place)
    if (deployment.demonstration or deployment.sensor) and "default_observations" not in env:
        # A copy would lean on its own speed and effort, and so keep doing what it did a step before.
        env.put("default_observations", from_python(["robot/qpos"], env.place), env.place)


def has_default_observations(deployment: Deployment, terms: TermLookup) -> bool:
    own = {name: term.func for name, term in deployment.env.observations.items()}
    return bool(own) and own == {name: term["func"] for name, term in _observations(deployment, terms).items()}


def _observations(deployment: Deployment, terms: TermLookup) -> dict[str, Any]:
    sights = [*step_sights(deployment.demonstration or [], deployment)]
    for group in ("success", "failure"):
        for name, condition in getattr(deployment.rl_task, group, {}).items():
            sights += _condition_sights(f"{group}.{name}", condition, deployment, terms)
    if not (sights or deployment.sensor):
        return {}
    named: dict[str, Any] = {}
    for name, term in (*(sight("tcp", "get_robot_eef_pose", part_name=arm) for arm in _arms(deployment)), *sights):
        if term not in named.values():
            named[f"{name}_{len(named)}" if name in named else name] = term
    images = {
        re.sub(r"\W|^(?![A-Za-z])", "x", f"{uid}_{kind}", flags=re.ASCII): {
            "func": IMAGE,
            "params": {"camera": uid, "kind": kind},
        }
        for uid, camera in deployment.cameras.items()
        for kind in camera.kinds
        if kind != "mask" or camera.kinds == [kind]
    }
    # With cameras the policy sees what a real robot would, and the state is for the critic and the teacher.
    return {name: term | {"group": "critic"} for name, term in named.items()} | images if images else named


def _arms(deployment: Deployment) -> list[Arm]:
    """Those that the demonstration moves, or else each robot's own."""
    robots = deployment.all_robots
    own = [f"{uid}/{robot.default_part}" if len(robots) > 1 else None for uid, robot in robots.items()]
    return list(cues_by_arm(deployment.demonstration or [], deployment)) or own


def _condition_sights(
    name: str, condition: ConditionTerm, deployment: Deployment, terms: TermLookup
) -> Iterator[Sight]:
    is_outermost, tcps = True, [FrameRef(uid=tcp_of(arm)) for arm in _arms(deployment)]
    for term in condition.unwrapped():
        known = terms.find("condition", term.func).target if terms.is_builtin(term.func) else None
        entities = [value for value in term.params.values() if isinstance(value, EntityRef)]
        others = [entity for entity in entities if not (is_tcp(entity.uid) or entity.uid in deployment.all_robots)]
        yield from (vector(tcp, frame_of(each)) for each in others if each.uid in deployment.movable for tcp in tcps)
        if hasattr(known, "observed_as") and (
            others or not entities or any(isinstance(each, FrameRef) for each in entities)
        ):
            yield from known.observed_as(term.params)  # pyright: ignore[reportOptionalMemberAccess]
        else:
            yield from (vector(tcp, key) for key in term.params.values() if isinstance(key, TargetKey) for tcp in tcps)
        # A wrapped condition has no mask of its own, but its metrics pass through.
        if (metric := getattr(known, "remembers", None)) is not None and (metric or is_outermost):
            yield sight(f"{name}{metric}".replace(".", "_"), "outcome_value", name=name + metric)
        is_outermost = False
    for key, part in condition.parts.items():
        yield from _condition_sights(f"{name}.{key}", part, deployment, terms)
