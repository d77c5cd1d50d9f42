"""Built-in actions that move a tool centre point (TCP) by inverse kinematics."""

from __future__ import annotations

import math
from typing import Any, Literal

from rltask.declaration.fields import NonNegative, Positive
from rltask.declaration.robot import Robot
from rltask.mdp.actions import Clip, JointAction, bounded, clipped
from rltask.mdp.functor import ActionInput, WantedPose
from rltask.mdp.params import Env, Part, lab_math, torch

REACH = 0.5
"""Metres to each side of the TCP's start that a slider covers."""
Rotation = Literal["full", "yaw", "fixed", "approach", "fixed_approach", "free"]
_ROTATIONS: dict[str, Any] = {
    "full": ("orientation", ["about x", "about y", "about z"]),
    "yaw": ("orientation", ["yaw"]),
    "fixed": ("orientation", []),
    "approach": ("approach", ["about x", "about y"]),
    "fixed_approach": ("approach", []),
    "free": ("position", []),
}
"""What the solver holds besides the position, and the names of the action's further values."""


class _TcpAction(JointAction):
    solves_ik = True

    @classmethod
    def check_robot(cls, robot: Robot, params: dict[str, Any], joints: list[str]) -> None:
        part = params["part_name"] or robot.default_part
        if _ROTATIONS[params["rotation"]][0] == "orientation" and not robot.holds_orientation(part):
            raise ValueError(
                f"the {len(joints)} joint(s) of '{part}' cannot hold an orientation while the TCP moves. Use "
                "`rotation: free` for the position alone, or `fixed_approach` or `approach` to aim the tool too."
            )

    @classmethod
    def turning(cls, robot: Robot, params: dict[str, Any]) -> tuple[bool, bool]:
        return params["rotation"] in ("full", "approach"), params["rotation"] in ("full", "yaw")

    @classmethod
    def export_keys(cls, robot: Robot, params: dict[str, Any]) -> dict[str, Any]:
        return {"tcp": robot.own(params["part_name"] or robot.default_part)}

    @classmethod
    def default_part(cls, robot: Robot) -> str:
        return robot.default_part

    def __init__(self, cfg: Any, env: Env) -> None:
        from rltask.simulation.inverse_kinematics import TcpSolver

        super().__init__(cfg, env)
        self._tcp, self._rotation = env.state.tcp(cfg.params["part_name"]), cfg.params["rotation"]
        held, turns = _ROTATIONS[self._rotation]
        self._solver = TcpSolver(env.state, self._tcp, self._joints, cfg.params["damping"], held)
        self._start_rotation, self._names, self.dim = (
            self._solver.start_rotation,
            ["x", "y", "z", *turns],
            3 + len(turns),
        )

    def inputs(self, name: str) -> list[ActionInput]:
        return [ActionInput(f"{name} {value}") for value in self._names]

    def _turned(self, rotation: torch.Tensor, by: torch.Tensor) -> torch.Tensor:
        """Quaternions turned about the environment's axes, about its z alone, or about their own x and y."""
        if by.shape[1] == 0:
            return rotation
        is_tilt = self._rotation == "approach"
        vector = torch.nn.functional.pad(by, (0, 1) if is_tilt else (3 - by.shape[1], 0))
        turn = lab_math.quat_from_angle_axis(torch.linalg.vector_norm(vector, dim=1), vector)
        return lab_math.quat_mul(rotation, turn) if is_tilt else lab_math.quat_mul(turn, rotation)

    def _turn_to(self, rotation: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        """The inverse of ``_turned``, as far as the action's values go."""
        if self.dim == 3:
            return wanted[:, :0]
        turn = lab_math.quat_box_minus(wanted, rotation)
        return (
            lab_math.quat_apply_inverse(rotation, turn)[:, :2]
            if self._rotation == "approach"
            else turn[:, 6 - self.dim :]
        )


class EefPoseAction(_TcpAction):
    """Moves the TCP to a pose by one step of damped least squares IK.

    The action is xyz in metres from the environment's origin, then a rotation in radians from the TCP's orientation at
    `init_qpos`: a rotation vector (`rotation: full`), an angle about z (`yaw`), or nothing (`fixed`).

    Three settings suit an arm with fewer than six joints. `free` controls the position alone. `fixed_approach` also
    keeps the direction of the TCP's z axis, and `approach` adds two angles that tilt it about the TCP's x and y. Under
    both, the position comes first and the turn about z is free.
    """

    def __call__(
        self,
        env: Env,
        action: torch.Tensor,
        part_name: Part | None = None,
        rotation: Rotation = "full",
        damping: Positive = 0.05,
        clip: Clip = None,
    ) -> None:
        action = clipped(action, clip)
        self._drive(env, self._solver.solve(action[:, :3], self._turned(self._start_rotation, action[:, 3:])))

    def encode(self, wanted: WantedPose) -> torch.Tensor:
        values = torch.cat([wanted.tcp[:, :3], self._turn_to(self._start_rotation, wanted.tcp[:, 3:])], dim=1)
        return bounded(values, self.cfg.params["clip"], wanted.limit, keeps_direction=False)

    def inputs(self, name: str) -> list[ActionInput]:
        start = self._env.state.position(self._tcp)[0].tolist()
        ranges = [(value - REACH, value + REACH, value) for value in start] + [(-math.pi, math.pi, 0.0)] * 3
        return [ActionInput(entry.name, *ends) for entry, ends in zip(super().inputs(name), ranges, strict=False)]


class RelativeEefPoseAction(_TcpAction):
    """Moves the TCP from its measured pose by one step of damped least squares IK.

    The action is xyz times `scale` metres, then a rotation times `rotation_scale` radians, all in the environment's
    axes: a rotation vector (`rotation: full`), an angle about z (`yaw`), or nothing (`fixed`). What the action does not
    turn is held as at `init_qpos`. `free`, `fixed_approach` and `approach` are as for `EefPoseAction`.
    """

    def __call__(
        self,
        env: Env,
        action: torch.Tensor,
        part_name: Part | None = None,
        scale: NonNegative = 0.05,
        rotation: Rotation = "full",
        rotation_scale: NonNegative = 0.1,
        damping: Positive = 0.05,
        clip: Clip = None,
    ) -> None:
        action, pose = clipped(action, clip), env.state.pose(self._tcp)
        turn, base = action[:, 3:] * rotation_scale, self._start_rotation
        if rotation in ("full", "approach"):
            base = pose[:, 3:]
        elif rotation == "yaw":
            away = lab_math.quat_mul(pose[:, 3:], lab_math.quat_conjugate(base))
            turn = turn + 2 * torch.atan2(away[:, 2:3], away[:, 3:])
        position = torch.add(pose[:, :3], action[:, :3], alpha=scale)
        self._drive(env, self._solver.solve(position, self._turned(base, turn)))

    def encode(self, wanted: WantedPose) -> torch.Tensor:
        params, pose = self.cfg.params, self._env.state.pose(self._tcp)
        shift = (wanted.tcp[:, :3] - pose[:, :3]) / params["scale"]
        turn = self._turn_to(pose[:, 3:], wanted.tcp[:, 3:]) / (params["rotation_scale"] or math.inf)
        return torch.cat(
            [bounded(part, params["clip"], wanted.limit, keeps_direction=True) for part in (shift, turn)], 1
        )
