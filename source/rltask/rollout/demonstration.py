"""Runs a task's demonstration: a route whose steps may be skills."""

import math

import numpy as np
import torch
from isaaclab.utils import math as lab_math
from torch import Tensor

from rltask.declaration.steps import SKILLS, Step, carriers
from rltask.env.endings import Endings
from rltask.env.managers.events import to_device
from rltask.env.task import DeclaredTask
from rltask.mdp.functor import WantedPose
from rltask.rollout import skills
from rltask.rollout.route import Route
from rltask.simulation.hand import Hand
from rltask.simulation.protocol import Env

SPEED, TURN_SPEED = 1.0, 3.0
"""The most that a skill asks of the hand, in metres and radians a second."""
STALLED_STEPS = 8


class Demonstration(Route):
    """It goes back to its ``pick`` when the hand has lost the object, and a last skill stays in force to the end.

    Another policy may act in its place. :meth:`action` then says what the demonstration would do from there.
    """

    def __init__(self, env: Env, task: DeclaredTask, clip_actions: float | None) -> None:
        env, self._steps = env.unwrapped, task.deployment.demonstration or []
        super().__init__(env, task, self._steps, limit=clip_actions or math.inf)
        self._hand, self._carriers = Hand(env), carriers(self._steps)
        self._skills: dict[int, skills.Skill] = {}
        for index, step in enumerate(self._steps):
            if step.kind in SKILLS:
                self._skills[index] = self._skill(index, step)
        self._has_segments = len(self._skills) < len(self._steps)
        self._losses, self._stalled = torch.zeros(2, env.num_envs, dtype=torch.long, device=env.device)
        self._is_done, self._squeezes = torch.zeros(2, env.num_envs, dtype=torch.bool, device=env.device)
        self._last_position = env.state.position(self._hand.frame).clone()

    def strides(self) -> Tensor:
        """How much each of the action's values changes for one step at full speed, within its clip."""
        state, dt, robot = self._env.state, self._env.step_dt, self._env.layout.robot
        tcp, joints = state.pose(self._tcp), state.joint_pos()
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

    def unmet(self, env_id: int) -> list[str]:
        """The step that an environment is at, and why it has not got further."""
        index = int(self._segment[env_id])
        if index == len(self._steps) or self._is_done[env_id]:
            return ["every step was done, and the success conditions did not hold"]
        skill, why = self._skills.get(index), "it was still under way"
        if skill and (hindrance := skill.hindrance(env_id)):
            why = hindrance
        elif self._losses[env_id]:
            why = "the object slipped out of the fingers, or fell from its place"
        elif joint := self._joint_at_limit(env_id):
            why = f"the joint {joint} was at its limit"
        elif self._stalled[env_id] >= STALLED_STEPS:
            why = "the hand stood still short of its goal, which is out of reach, blocked, or beyond the action's clip"
        elif self._squeezes[env_id] and self._steps[index].pick:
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
        return f"demonstration[{index}] ({self._steps[index].kind})"

    def _skill(self, index: int, step: Step) -> skills.Skill:
        context = skills.Context(self._env, self._hand, self._entity)
        if step.pick:
            return skills.Pick(context, step.pick, any(each.place for each in self._steps[index + 1 : index + 2]))
        if step.place and (carrier := self._carriers[index]) is not None:
            return skills.Place(context, step.place, self._steps[carrier].pick, self._skills[carrier])  # pyright: ignore[reportArgumentType]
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
        for index, carrier in enumerate(self._carriers):
            lets_go = any(step.gripper == "open" for step in self._steps[index : index + 1])
            if isinstance(pick := None if carrier is None or lets_go else self._skills[carrier], skills.Pick):
                is_lost = (self._segment == index) & ~pick.is_held()
                if isinstance(place := self._skills.get(index), skills.Place):
                    is_lost &= ~place.is_placed()
                self._segment.masked_fill_(is_lost, carrier or 0)
                self._losses += is_lost
        for index, advice in advices.items():
            if index < len(self._steps) - 1:
                self._segment += (self._segment == index) & advice.is_done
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
