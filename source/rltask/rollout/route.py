"""Follows a list of segments in all environments at once. Each environment is at its own segment."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from isaaclab.utils import math as lab_math
from torch import Tensor

from rltask.declaration.program import Heading, Move, Segment
from rltask.env.endings import Endings
from rltask.env.listener import Listener
from rltask.env.managers.events import to_device
from rltask.env.scene_cfg import quaternion
from rltask.env.task import DeclaredTask
from rltask.env.term_cfgs import TermAssembler
from rltask.mdp.functor import WantedPose
from rltask.simulation.hand import arm_turning
from rltask.simulation.inverse_kinematics import TcpSolver
from rltask.simulation.protocol import Env

IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


class Script(Protocol):
    """A task program or a demonstration, as the tools that show and record it see it."""

    def action(self) -> Tensor: ...
    def places(self) -> list[str]: ...
    def unmet(self, env_id: int) -> list[str]: ...
    def close(self) -> None: ...


class Route(Listener):
    """The engine of task programs and demonstrations. Make it before the first reset, and step with :meth:`action`.

    Args:
        limit: As in :class:`WantedPose`.
    """

    def __init__(
        self,
        env: Env,
        task: DeclaredTask,
        segments: Sequence[Segment],
        part_name: str | None = None,
        damping: float = 0.05,
        limit: float | None = None,
    ) -> None:
        self._env, self._segments, self._limit = env, segments, limit
        self._entity, robot = TermAssembler(task.deployment, task.terms).argument, env.layout.robot_of(part_name)
        part = part_name or robot.default_part
        self._arm_names = arm = robot.driven_joints(part, None, "arm")
        fingers = robot.driven_joints(hand, None, hand) if (hand := robot.hand_of(part)) else []
        self._robot, self._tcp = robot, env.state.tcp(part_name)
        self._arm = env.state.robot_joints(arm, robot.uid)
        self._fingers = env.state.robot_joints(fingers, robot.uid) if fingers else None
        self._actions = [env.action_manager.get_term(name).action for name in task.deployment.env.actions]
        own_columns = [self._own_columns(action, [*arm, *fingers]) for action in self._actions]
        self._own_actions = [action for action, own in zip(self._actions, own_columns, strict=True) if any(own)]
        self.columns = env.state.constant([is_own for own in own_columns for is_own in own]).bool()
        """Which of the action's values move its arm and hand."""
        strokes = dict(robot.strokes(fingers)) if fingers else {}
        for action in self._own_actions:
            strokes |= action.strokes(robot, action.cfg.params) if hasattr(action, "strokes") else {}
        self._finger_targets = {
            command: env.state.constant([strokes[name][end] for name in fingers])
            for end, command in enumerate(("close", "open"))
        }
        holds_orientation, (tilts, yaws) = robot.holds_orientation(part), arm_turning(env, part)
        self._solver = TcpSolver(
            env.state, self._tcp, self._arm, damping, "orientation" if holds_orientation else "approach"
        )
        self._solves = any(
            not hasattr(action, "solves_ik") and arm[0] in action.joints(robot, action.cfg.params)
            for action in self._own_actions
        )
        start_axes = env.state.constant(env.state.declared_axes(self._tcp).ravel().tolist()).view(3, 3)
        self._start_rotation = lab_math.quat_from_matrix(start_axes)
        # A move does not wait for a turn that the action cannot make.
        self._turning = env.state.constant(
            [float(holds_orientation and free) for free in (tilts and yaws, tilts and yaws, yaws)]
        )

        # By segment, with a last entry that a finished environment never leaves.
        limits = [(each.move.tolerance, each.move.angle_tolerance) if each.move else (-1.0, -1.0) for each in segments]
        self._tolerances = torch.tensor([*limits, (-1.0, -1.0)], device=env.device)
        self._waits = torch.tensor([*(segment.wait for segment in self._segments), 1], device=env.device)
        # By environment.
        self._segment: Tensor = torch.zeros(env.num_envs, dtype=torch.long, device=env.device)
        self._elapsed, self._waited = torch.zeros(2, env.num_envs, dtype=torch.long, device=env.device)
        self._duration = torch.ones(env.num_envs, device=env.device)
        self._start, self._goal = env.state.pose(self._tcp).clone(), env.state.pose(self._tcp).clone()
        self._held = env.state.joint_targets("position", robot.uid)
        env.listeners.append(self)

    @property
    def finished(self) -> Tensor:
        """The environments whose last segment has ended. They hold still until they are reset."""
        return self._segment == len(self._segments)

    def close(self) -> None:
        self._env.listeners.remove(self)

    def places(self) -> list[str]:
        """Which segment each environment is in, as a file would name it. Empty where it has finished."""
        names = [*map(self._name, range(len(self._segments))), ""]
        return [names[index] for index in self._segment.tolist()]

    def unmet(self, env_id: int) -> list[str]:
        """What stands between an environment and acceptance."""
        raise NotImplementedError

    def action(self) -> Tensor:
        with self._env.store.caching():
            tcp = self._wanted_tcp()
            targets = self._held.clone()
            if self._solves:
                targets[:, self._arm.joint_ids] = self._solver.solve(tcp[:, :3], tcp[:, 3:])
            return self._encode(WantedPose(tcp, targets, self._limit))

    def after_reset(self, envs: np.ndarray) -> None:
        env_ids, state = to_device(envs, self._env.device), self._env.state
        self._segment[env_ids] = 0
        self._goal[env_ids] = state.pose(self._tcp)[env_ids]
        self._held[env_ids] = state.joint_targets("position", self._robot.uid)[env_ids]
        self._enter(env_ids)

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        self._elapsed += 1
        pose = self._env.state.pose(self._tcp)
        turn = lab_math.quat_box_minus(self._goal[:, 3:], pose[:, 3:]) * self._turning
        errors = torch.stack([self._goal[:, :3] - pose[:, :3], turn], dim=1).norm(dim=2)
        has_arrived = (self._elapsed >= self._duration) & (errors <= self._tolerances[self._segment]).all(dim=1)
        self._waited += has_arrived | (self._waited > 0)
        done = self._waited > self._waits[self._segment]
        if len(endings.envs):
            done[to_device(endings.envs, self._env.device)] = False
        self._segment += done
        self._enter(done.nonzero()[:, 0])

    def _name(self, index: int) -> str:
        return f"segments[{index}]"

    def _own_columns(self, action: Any, joints: list[str]) -> list[bool]:
        is_of_robot = self._env.layout.robot_of(action.cfg.params) is self._robot
        own = [name in joints for name in action.joints(self._robot, action.cfg.params)] if is_of_robot else []
        return own if len(own) == action.dim and not hasattr(action, "solves_ik") else [any(own)] * action.dim

    def _encode(self, wanted: WantedPose) -> Tensor:
        values = [each.encode(wanted if each in self._own_actions else self._still(each)) for each in self._actions]
        return torch.cat(values, dim=1).nan_to_num(0.0, 0.0, 0.0)

    def _still(self, action: Any) -> WantedPose:
        """What keeps the joints of another arm's action where they are."""
        state, params = self._env.state, action.cfg.params
        targets = state.joint_targets("position", self._env.layout.robot_of(params).uid)
        return WantedPose(state.pose(state.tcp(params.get("part_name"))), targets, self._limit)

    def _wanted_tcp(self) -> Tensor:
        start, goal = self._start, self._goal
        share = ((self._elapsed + 1) / self._duration).clamp(max=1).unsqueeze(1)
        turn = lab_math.quat_box_minus(goal[:, 3:], start[:, 3:]) * share
        return torch.cat([torch.lerp(start[:, :3], goal[:, :3], share), lab_math.quat_box_plus(start[:, 3:], turn)], 1)

    def _enter(self, entering: Tensor) -> None:
        """Begin the present segment of these environments. Its reference is measured now, once."""
        for index in self._segment[entering].unique().tolist():
            env_ids = entering[self._segment[entering] == index]
            self._start[env_ids], self._elapsed[env_ids], self._duration[env_ids] = self._goal[env_ids], 0, 1.0
            segment = self._segments[index] if index < len(self._segments) else None
            # A move's wait begins on the step after it arrives, and that of a gripper command or a pause at once.
            self._waited[env_ids] = int(bool(segment and not segment.move and (segment.gripper or segment.wait)))
            if segment and segment.move:
                self._goal[env_ids] = self._destination(segment.move)[env_ids]
                metres, radians = _distances(self._start[env_ids], self._goal[env_ids])
                seconds = torch.maximum(metres / segment.move.speed, radians / segment.move.turn_speed)
                self._duration[env_ids] = (seconds / self._env.step_dt).ceil().clamp(min=1)
            elif segment and segment.gripper and self._fingers:
                held = self._held.clone()
                held[:, self._fingers.joint_ids] = self._finger_targets[segment.gripper]
                self._held[env_ids] = held[env_ids]

    def _destination(self, move: Move) -> Tensor:
        env, state = self._env, self._env.state
        reference = origin = state.constant(IDENTITY).expand(env.num_envs, 7)
        if move.entity or move.target:
            reference = env.targets[move.target] if move.target else state.pose(self._entity(move.entity))
        axes = (reference if move.axes == "reference" else origin)[:, 3:]
        if isinstance(move.axes, Heading):
            x, y, _ = (env.targets[move.axes.target][:, :3] - state.position(self._entity(move.axes.entity))).unbind(1)
            axes = lab_math.quat_from_euler_xyz(0 * x, 0 * x, torch.atan2(y, x))
        position = reference[:, :3] + lab_math.quat_apply(axes, state.constant(move.offset).expand(env.num_envs, 3))
        rotation = self._goal[:, 3:]
        if move.rotation is not None:
            turn = lab_math.quat_mul(axes, state.constant(quaternion(move.rotation)).expand(env.num_envs, 4))
            rotation = lab_math.quat_mul(turn, self._start_rotation.expand(env.num_envs, 4))
        return torch.cat([position, rotation], dim=1)


def _distances(one: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    """Between poses, in metres and in radians."""
    return (one[:, :3] - other[:, :3]).norm(dim=1), lab_math.quat_error_magnitude(one[:, 3:], other[:, 3:])
