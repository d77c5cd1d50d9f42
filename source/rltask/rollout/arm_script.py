"""One arm's share of a demonstration: a route whose steps may be skills."""

from collections.abc import Mapping

import numpy as np
import torch
from isaaclab.utils import math as lab_math
from torch import Tensor

from rltask.declaration.cues import Arm, Cue
from rltask.declaration.steps import Step
from rltask.env.endings import Endings
from rltask.env.managers.events import to_device
from rltask.env.task import DeclaredTask
from rltask.mdp.functor import WantedPose
from rltask.rollout import cooperation, skills
from rltask.rollout.insertion import Insert
from rltask.rollout.route import Route
from rltask.simulation.hand import Hand
from rltask.simulation.protocol import Env

SPEED, TURN_SPEED = 1.0, 3.0
"""The most that a skill asks of the hand, in metres and radians a second."""
STALLED_STEPS = 8


class ArmScript(Route):
    """It goes back to its ``pick`` when the hand has lost the object, and a last skill stays in force to the end.

    Args:
        arms: The scripts of all arms, which need not be there until the first action.
    """

    def __init__(
        self, env: Env, task: DeclaredTask, arm: Arm, cues: list[Cue], arms: Mapping[Arm, "ArmScript"], limit: float
    ) -> None:
        self._cues, self._arms, self._part = cues, arms, arm or task.deployment.robot.default_part
        # What is added between the steps has no move, command or wait of its own.
        self._steps = [cue.step if cue.kind == cue.step.kind else Step.model_construct() for cue in cues]
        super().__init__(env, task, self._steps, arm, limit=limit)
        self._hand, self._skills = Hand(env, arm), dict[int, skills.Skill]()
        for index, cue in enumerate(cues):
            if cue.kind not in ("move", "gripper", "wait"):
                self._skills[index] = self._skill(index, cue)
        self._has_segments = len(self._skills) < len(self._steps)
        self._losses, self._stalled = torch.zeros(2, env.num_envs, dtype=torch.long, device=env.device)
        self._is_done, self._squeezes = torch.zeros(2, env.num_envs, dtype=torch.bool, device=env.device)
        self._last_position = env.state.position(self._hand.frame).clone()

    def strides(self) -> Tensor:
        state, dt, robot = self._env.state, self._env.step_dt, self._robot
        tcp, joints = state.pose(self._tcp), state.joint_pos(robot.uid)
        turn = state.constant([TURN_SPEED * dt] * 3).expand(len(tcp), 3)
        moved = torch.cat([tcp[:, :3] + SPEED * dt, lab_math.quat_box_plus(tcp[:, 3:], turn)], dim=1)
        further = joints + state.constant(
            [dt * (SPEED if each.kind == "prismatic" else TURN_SPEED / 2) for each in robot.description.joints]
        )
        if self._fingers is not None:
            fingers, closed, opened = self._fingers.joint_ids, *(self._finger_targets[end] for end in ("close", "open"))
            joints = joints.clone()
            joints[:, fingers], further[:, fingers] = closed, (closed + opened) / 2
        change = self._encode(WantedPose(moved, further)) - self._encode(WantedPose(tcp, joints))
        return change[0].abs().clamp(1e-3, self._limit)

    def has_done(self, count: int) -> Tensor:
        """The environments in which it has done this many of its cues."""
        return self._segment >= count

    def is_waiting(self, env_id: int) -> bool:
        """Whether it has done its share, or waits for another arm."""
        index = int(self._segment[env_id])
        return index == len(self._cues) or bool(self._is_done[env_id]) or self._cues[index].kind in ("rest", "idle")

    def handover(self, step: int) -> tuple[int, skills.Pick]:
        """Its cue in a step that is a handover, and the skill with which it holds the object there."""
        index = next(i for i, cue in enumerate(self._cues) if cue.index == step and cue.kind in ("take", "hand_over"))
        return index, self._picking(index if self._cues[index].kind == "take" else self._cues[index].carrier)

    def unmet(self, env_id: int) -> list[str]:
        """The step that an environment is at, and why it has not got further."""
        index = int(self._segment[env_id])
        skill, why = self._skills.get(index), "it was still under way"
        if skill and (hindrance := skill.hindrance(env_id)):
            why = hindrance
        elif self._losses[env_id]:
            why = "the object slipped out of the fingers, or fell from its place"
        elif joint := self._joint_at_limit(env_id):
            why = f"the joint {joint} was at its limit"
        elif self._stalled[env_id] >= STALLED_STEPS:
            why = "the hand stood still short of its goal, which is out of reach, blocked, or beyond the action's clip"
        elif self._squeezes[env_id] and self._cues[index].kind in ("pick", "take"):
            why = "the fingers closed and did not lift the object"
        return [f"{self._name(index)}: {why}"]

    def after_reset(self, envs: np.ndarray) -> None:
        super().after_reset(envs)
        for count in (self._losses, self._stalled):
            count.index_fill_(0, to_device(envs, self._env.device), 0)

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        if self._has_segments:
            super().after_outcome(reward, endings)

    def _joint_at_limit(self, env_id: int) -> str | None:
        state = self._env.state
        position, (lower, upper) = state.joint_pos(self._arm), state.joint_limits(self._arm)
        rooms = torch.minimum(position - lower, upper - position)[env_id].tolist()
        return next((name for name, room in zip(self._arm_names, rooms, strict=True) if room < 0.005), None)

    def _name(self, index: int) -> str:
        cue = self._cues[index]
        whose = f"{self._part}: " if len(self._arms) > 1 else ""
        return f"demonstration[{cue.index}] ({whose}{cue.kind})"

    def _picking(self, index: int | None) -> skills.Pick:
        skill = self._skills[index or 0]
        assert isinstance(skill, skills.Pick)
        return skill

    def _skill(self, index: int, cue: Cue) -> skills.Skill:
        env, step, context = self._env, cue.step, skills.Context(self._env, self._hand, self._entity)
        if cue.kind in ("rest", "idle"):
            return cooperation.Wait(context, cue, self._arms)
        if cue.kind in ("pick", "take") and cue.pick:
            partner = Hand(env, cue.partner) if cue.is_shared else None
            if cue.kind == "take":
                return cooperation.Take(context, cue, partner, self._arms)
            is_carried_next = any(
                each.kind in ("place", "insert", "hand_over") for each in self._cues[index + 1 : index + 2]
            )
            return skills.Pick(context, cue.pick, is_carried_next, partner)
        if step.hand_over:
            return cooperation.Offer(context, cue, self._picking(cue.carrier), self._arms)
        if step.insert:
            return Insert(context, step.insert, self._picking(cue.carrier))
        if step.place:
            return skills.Place(context, step.place, self._picking(cue.carrier))
        return skills.Push(context, step.push) if step.push else skills.MoveJoint(context, step.move_joint)  # pyright: ignore[reportArgumentType]

    def _wanted_tcp(self) -> Tensor:
        if not self._skills:
            return super()._wanted_tcp()
        advices = {index: skill.advise() for index, skill in self._skills.items()}
        self._change_steps(advices)
        advice, is_skilled = next(iter(advices.values())), torch.zeros_like(self._is_done)
        for index, other in advices.items():
            is_here = self._segment.eq(index)
            advice = skills.either(is_here, other, advice)
            is_skilled |= is_here
        self._is_done, self._squeezes = advice.is_done & is_skilled, advice.gap == 0
        if self._fingers is not None:
            ids, closed = self._fingers.joint_ids, self._finger_targets["close"]
            fingers = torch.where(self._squeezes.unsqueeze(1), closed, self._hand.finger_targets(advice.gap))
            self._held[:, ids] = torch.where(is_skilled.unsqueeze(1), fingers, self._held[:, ids])
        tcp = self._tcp_after(advice)
        tcp = torch.where(is_skilled.unsqueeze(1), tcp, super()._wanted_tcp()) if self._has_segments else tcp
        self._note_stalls(tcp)
        return tcp

    def _change_steps(self, advices: dict[int, skills.Advice]) -> None:
        before = self._segment.clone()
        carriers = [
            None if step.gripper == "open" else cue.carrier for cue, step in zip(self._cues, self._steps, strict=True)
        ]
        # After a last segment the hand still holds its object. A last skill is never left.
        for index, carrier in enumerate([*carriers, carriers[-1]][: len(carriers) + self._has_segments]):
            if carrier is not None:
                is_lost = (self._segment == index) & ~self._picking(carrier).is_held()
                if isinstance(skill := self._skills.get(index), skills.Delivery):
                    is_lost &= ~skill.is_delivered()
                self._segment.masked_fill_(is_lost, carrier)
                self._losses += is_lost
        for index, advice in advices.items():
            if index < len(self._steps) - 1:
                self._segment.add_((self._segment == index) & advice.is_done)
        if self._has_segments:
            changed = (self._segment != before).nonzero()[:, 0]
            self._goal[changed] = self._env.state.pose(self._tcp)[changed]
            self._enter(changed)

    def _tcp_after(self, advice: skills.Advice) -> Tensor:
        state, dt = self._env.state, self._env.step_dt
        shift, turn, tcp = (
            advice.shift.renorm(2, 0, SPEED * dt),
            advice.turn.renorm(2, 0, TURN_SPEED * dt),
            state.pose(self._tcp),
        )
        position = tcp[:, :3] + shift + torch.linalg.cross(turn, tcp[:, :3] - state.position(self._hand.frame))
        return torch.cat([position, lab_math.quat_box_plus(tcp[:, 3:], turn)], dim=1)

    def _note_stalls(self, wanted: Tensor) -> None:
        position = self._env.state.position(self._tcp)
        asked, made = ((position - other).norm(dim=1) for other in (wanted[:, :3], self._last_position))
        self._stalled.add_(1).mul_((asked > 0.004) & (made < 0.1 * asked))
        self._last_position = position
