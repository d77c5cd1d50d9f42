"""``RLTask-PushCube-v1`` on stock Isaac Lab, as what differs from the reference task's configuration."""

# pyright: reportArgumentType=false, reportAttributeAccessIssue=false, reportIncompatibleMethodOverride=false

from typing import Any

import torch
from isaaclab.envs import mdp
from isaaclab.managers import (
    ManagerTermBase,
    ObservationGroupCfg,
    ObservationTermCfg,
    RewardTermCfg,
    SceneEntityCfg,
    TerminationTermCfg,
)
from isaaclab.utils.math import quat_apply_inverse
from torch import Tensor

from rltask.env import registry
from rltask.env.baseline import terms
from rltask.env.baseline.cfg import FLANGE, STEP_DT, PushCubeEnvCfg, push_cube_cfg
from rltask.env.factories import PUSH_CUBE

LIFTED = 0.07


def pushing_cfg() -> PushCubeEnvCfg:
    cfg: Any = push_cube_cfg(registry.read_task(PUSH_CUBE))
    cfg.commands.goal.class_type = ReachableGoal
    cfg.terminations.success.func, cfg.terminations.fallen.time_out = pushed_to_goal, False
    cfg.terminations.lifted = TerminationTermCfg(func=lifted)
    cfg.observations.policy = policy = ObservationGroupCfg()
    policy.qpos = ObservationTermCfg(func=mdp.joint_pos, params={"asset_cfg": SceneEntityCfg(terms.ROBOT)})
    shoulder = SceneEntityCfg(terms.ROBOT, body_names=["shoulder_link"])
    policy.vectors = ObservationTermCfg(func=vectors, params={**FLANGE, "shoulder": shoulder})
    policy.last_action = ObservationTermCfg(func=mdp.last_action)
    weighted = {
        "progress": (Progress, 20, {}),
        "approach": (tcp_to_cube, -0.3, FLANGE),
        "reach": (near_pushing_point, 0.1, FLANGE),
        "clear_of_base": (near_base, -0.35, {}),
        "time": (lambda env: torch.ones(env.num_envs, device=env.device), -0.07, {}),
        "success": (terms.success_bonus, 10, {}),
    }
    cfg.rewards = {
        name: RewardTermCfg(func=func, weight=weight / STEP_DT, params=params)
        for name, (func, weight, params) in weighted.items()
    }
    return cfg


class ReachableGoal(terms.GoalCommand):
    least_distance = 0.15


class Progress(ManagerTermBase):
    def __init__(self, cfg: Any, env: Any) -> None:
        super().__init__(cfg, env)
        self._previous = terms.cube_position(env)

    def reset(self, env_ids: Any = None) -> None:
        self._previous[env_ids] = terms.cube_position(self._env)[env_ids]

    def __call__(self, env: Any) -> Tensor:
        before = (_goal(env) - self._previous)[:, :2].norm(dim=1)
        self._previous = terms.cube_position(env)
        return before - terms.goal_distance(env)


def vectors(env: Any, flange: SceneEntityCfg, shoulder: SceneEntityCfg) -> Tensor:
    tcp, cube = terms.tcp_matrix(env, flange)[:, :3, 3], terms.cube_position(env)
    offsets = torch.stack(
        [_pushing_point(env) - tcp, cube - tcp, cube - terms.base_position(env), _goal(env) - cube], dim=1
    )
    axes = env.scene[terms.ROBOT].data.body_link_quat_w.torch[:, shoulder.body_ids]
    return quat_apply_inverse(axes.expand(-1, 4, -1), offsets).flatten(1)


def tcp_to_cube(env: Any, flange: SceneEntityCfg) -> Tensor:
    return (terms.cube_position(env) - terms.tcp_matrix(env, flange)[:, :3, 3]).norm(dim=1)


def near_pushing_point(env: Any, flange: SceneEntityCfg) -> Tensor:
    return 1 - torch.tanh(5 * (_pushing_point(env) - terms.tcp_matrix(env, flange)[:, :3, 3]).norm(dim=1))


def near_base(env: Any) -> Tensor:
    return torch.exp(-(terms.cube_position(env) - terms.base_position(env)).square().sum(1) / (2 * 0.12**2))


def lifted(env: Any) -> Tensor:
    return terms.cube_position(env)[:, 2] > LIFTED


def pushed_to_goal(env: Any) -> Tensor:
    return terms.cube_at_goal(env) & ~lifted(env)


def _goal(env: Any) -> Tensor:
    return env.command_manager.get_command("goal")


def _pushing_point(env: Any) -> Tensor:
    cube = terms.cube_position(env)
    return cube - 0.08 * torch.nn.functional.normalize(_goal(env) - cube, dim=1)
