"""The managers' configurations."""

import dataclasses
import math
from typing import Any

from isaaclab.managers import (
    CurriculumTermCfg,
    ManagerTermBaseCfg,
    ObservationGroupCfg,
    ObservationTermCfg,
    RewardTermCfg,
    TerminationTermCfg,
)
from isaaclab.utils.modifiers import ModifierCfg
from isaaclab.utils.noise import GaussianNoiseCfg, UniformNoiseCfg

from rltask.declaration.deployment import Deployment
from rltask.declaration.references import EntityRef, FrameRef, TargetKey, is_tcp
from rltask.declaration.terms import CONDITION_GROUPS, ConditionTerm, EventTerm, Noise, ObservationTerm, Term, nested
from rltask.env.managers import adapters
from rltask.env.managers.cfgs import ConditionCfg, HeldActionCfg, NamedTermsCfg, RLTaskCfg, StepEventCfg
from rltask.mdp import observations
from rltask.mdp.isaaclab_terms import IsaacLabSpec
from rltask.mdp.table import TermTable
from rltask.simulation import contacts
from rltask.simulation.entity import EntityCfg

DEFAULT_ENTRIES = {
    "robot/qpos": observations.get_joint_positions,
    "robot/qvel": observations.get_joint_velocities,
    "robot/qf": observations.get_joint_efforts,
}


class NamedTerms(dict[str, Any]):
    """Its terms are attributes too, as Isaac Lab's scripts expect of ``terminations.success``."""

    __setattr__ = dict.__setitem__  # pyright: ignore[reportAssignmentType]

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class TermAssembler:
    """Builds each manager's configuration from one task file."""

    def __init__(self, deployment: Deployment, terms: TermTable) -> None:
        self._deployment, self._env, self._terms = deployment, deployment.env, terms

    def actions(self) -> NamedTermsCfg:
        actions = NamedTermsCfg()
        for name, term in self._env.actions.items():
            call = self.call(term, "action")
            if dataclasses.is_dataclass(call["func"]):
                action = call["func"](**call["params"])  # pyright: ignore[reportCallIssue]
            else:
                # Isaac Lab fills in the defaults of every other kind of term.
                params = self._terms.find("action", term.func).with_defaults(call["params"])
                action = HeldActionCfg(
                    asset_name=self._deployment.robot_of(params).uid, func=call["func"], params=params
                )
            setattr(actions, name, action)
        return actions

    def observations(self) -> dict[str, ObservationGroupCfg]:
        """The critic, if any term is for it alone, also sees the policy's entries, without their noise."""
        groups = {group: ObservationGroupCfg(enable_corruption=True) for group in self._env.vector_groups}
        for name, terms in self._env.entries.items():
            owner = terms[0].group if terms else "policy"
            setattr(groups[owner], name, self._entry(name, terms))
            if owner == "policy" and "critic" in groups:
                setattr(groups["critic"], name, dataclasses.replace(self._entry(name, terms), noise=None))
        return groups

    def rewards(self) -> dict[str, RewardTermCfg]:
        rewards = {}
        for name, term in self._env.rewards.items():
            call = self.call(term, "reward")
            if term.when or term.unless:
                gate = {"term": ManagerTermBaseCfg(**call), **term.model_dump(include={"when", "unless", "once"})}
                call = {"func": adapters.gated_reward, "params": gate}
            rewards[name] = RewardTermCfg(weight=term.weight, **call)
        return rewards

    def events(self) -> dict[str, StepEventCfg]:
        events = {}
        for name, term in self._in_running_order():
            seconds = term.interval_step * self._deployment.step_dt
            events[name] = StepEventCfg(
                mode=term.mode,
                interval_step=term.interval_step,
                interval_range_s=(seconds, seconds) if term.mode == "interval" else None,
                **self.call(term, "event"),
            )
        return events

    def commands(self) -> NamedTermsCfg | None:
        """Isaac Lab takes no dict here either."""
        commands = NamedTermsCfg()
        for name, term in self._env.commands.items():
            call = self.call(term, "command")
            setattr(commands, name, call["func"](**call["params"]))
        return commands if self._env.commands else None

    def curriculum(self) -> dict[str, CurriculumTermCfg]:
        return {name: CurriculumTermCfg(**self.call(term, "curriculum")) for name, term in self._env.curriculum.items()}

    def rl_task(self) -> RLTaskCfg | None:
        if (task := self._deployment.rl_task) is None:
            return None
        groups = {group: self.argument(getattr(task, group)) for group in CONDITION_GROUPS}
        return RLTaskCfg(**groups, end_on_success=task.end_on_success)

    def terminations(self) -> dict[str, TerminationTermCfg]:
        def term(mask: str, time_out: bool) -> TerminationTermCfg:
            return TerminationTermCfg(func=adapters.outcome_mask, params={"name": mask}, time_out=time_out)

        terms = {}
        if (task := self._deployment.rl_task) is not None:
            terms["success"] = term("accepted", False)
            terms |= {f"failure.{name}": term(f"failure.{name}", False) for name in task.failure}
            terms["invalid"] = term("invalid", False)
            terms |= {f"truncation.{name}": term(f"truncation.{name}", True) for name in task.truncation}
        return NamedTerms(terms, time_out=term("time_limit", True))

    def call(self, term: Term, kind: str) -> dict[str, Any]:
        """A term's ``func`` and ``params`` as Isaac Lab takes them."""
        spec, params = self._terms.find(kind, term.func), self.argument(term.params)
        if not isinstance(spec, IsaacLabSpec):
            return {"func": spec.target, "params": params}
        if spec.combines_sensors_by is None:
            return {"func": spec.target, "params": spec.arguments(params)}
        sensed = params.pop("sensor_cfg")
        bodies = sensed.body_names or contacts.bodies_of(self._deployment, sensed.name)
        over_sensors = {
            "term": ManagerTermBaseCfg(func=spec.target, params=params),
            "sensors": [EntityCfg(name=contacts.sensor_name(sensed.name, body)) for body in bodies],
            "combine": spec.combines_sensors_by,
        }
        return {"func": adapters.over_sensors, "params": over_sensors}

    def argument(self, value: Any) -> Any:
        """A checked parameter as the term receives it."""
        if isinstance(value, EntityRef):
            return self._entity(value)
        if isinstance(value, ConditionTerm):
            call = self.call(value, "condition")
            if isinstance(self._terms.find("condition", value.func), IsaacLabSpec):
                call = {"func": adapters.mask_condition, "params": {"term": ManagerTermBaseCfg(**call)}}
            return ConditionCfg(**call)
        if isinstance(value, dict):
            return {key: self.argument(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return (tuple if isinstance(value, tuple) else list)(map(self.argument, value))
        return str(value) if isinstance(value, TargetKey) else value

    def _in_running_order(self) -> list[tuple[str, EventTerm]]:
        """Joints are drawn before the objects above them in the file, so that those can keep clear of the links."""
        ordered, first_free = [], 0
        for name, term in self._env.events.items():
            is_builtin = self._terms.is_builtin(term.func)
            if is_builtin and term.func == "randomize_robot_qpos" and self._deployment.physics_version > 1:
                ordered.insert(first_free, (name, term))
                first_free += 1
                continue
            ordered.append((name, term))
            reads_links = any(
                isinstance(each, FrameRef) and each.uid not in self._deployment.objects for each in nested(term)
            )
            first_free = len(ordered) if reads_links or not is_builtin else first_free
        return ordered

    def _entity(self, entity: EntityRef) -> EntityCfg:
        uid, links = entity.uid, entity.link_names
        if is_tcp(uid):
            robot, part = self._deployment.robot_of(uid), uid.rpartition("/")[0]
            is_part = "/" in part or (part in robot.parts and not self._deployment.robots)
            uid, links = robot.uid, [f"tcp/{robot.own(part) if is_part else robot.default_part}"]
        settings: dict[str, Any] = {"name": uid, "joint_names": entity.joint_names, "preserve_order": True}
        if isinstance(entity, FrameRef) and (entity.offset or entity.rotation):
            settings["offset"] = [*(entity.offset or [0.0] * 3), *map(math.radians, entity.rotation or [0.0] * 3)]
        if not links:
            return EntityCfg(**settings)
        frames = self._deployment.jointed[uid].frames
        bodies = list(dict.fromkeys(frames[link].body for link in links))
        return EntityCfg(**settings, body_names=bodies, frame=links[0])

    def _entry(self, name: str, terms: list[ObservationTerm]) -> ObservationTermCfg:
        chain = [ManagerTermBaseCfg(func=DEFAULT_ENTRIES[name])] if name in self._env.default_observations else []
        entry = ObservationTermCfg(func=adapters.observation_entry, params={"name": name})  # pyright: ignore[reportArgumentType]
        for term in terms:
            if term.func is not None:
                chain.append(ManagerTermBaseCfg(**self.call(term, "observation" if term.mode == "add" else "modifier")))
            if term.modifiers:
                entry.modifiers = (entry.modifiers or []) + [self._filter(modifier) for modifier in term.modifiers]
            if term.noise is not None:
                entry.noise = _noise(term.noise)
            if term.clip is not None:
                entry.clip = (term.clip[0], term.clip[1])
            if term.scale is not None:
                entry.scale = tuple(term.scale) if isinstance(term.scale, list) else term.scale
            entry.history_length = term.history_length or entry.history_length
        entry.params["chain"] = chain
        return entry

    def _filter(self, term: Term) -> ModifierCfg:
        call = self.call(term, "filter")
        return call["func"](**call["params"]) if dataclasses.is_dataclass(call["func"]) else ModifierCfg(**call)  # pyright: ignore


def _noise(noise: Noise) -> UniformNoiseCfg | GaussianNoiseCfg:
    if noise.uniform is not None:
        return UniformNoiseCfg(n_min=noise.uniform[0], n_max=noise.uniform[1])
    return GaussianNoiseCfg(std=noise.gaussian or 0.0)
