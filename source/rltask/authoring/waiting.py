"""Estimates whether waiting beside the goal pays more than finishing."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from rltask.declaration.deployment import Deployment
from rltask.env.listener import Listener
from rltask.simulation.protocol import Env

SAMPLED_ROUNDS, REFINED_ROUNDS = 8, 24
HELD_STEPS = 4
"""The least reward of these steps counts, which leaves out what is paid for progress or only once."""
REACH = 0.5
"""The widest spread of a sample, in metres or radians. The narrowest is a hundredth of it."""

State = dict[tuple[str, str], Tensor]
"""Poses of objects and targets and positions of joints, by kind and name."""


@dataclass(frozen=True)
class Waiting:
    reward: float
    """The best per-step reward of a sampled state that is no success and ends nothing."""
    bonus: float
    gamma: float

    @property
    def pays_more(self) -> bool:
        return self.reward > max(self.bonus, 0.0) * (1 - self.gamma)

    def summary(self) -> dict[str, Any]:
        has_break_even = self.reward > 0
        return {
            "flagged": self.pays_more,
            "reward": self.reward,
            "bonus": self.bonus,
            "gamma": self.gamma,
            "value": self.reward / (1 - self.gamma) if self.gamma < 1 else None,
            "break_even_gamma": 1 - self.reward / max(self.bonus, self.reward) if has_break_even else None,
        }


class _Holder(Listener):
    """Puts the scene in one state, at rest, just before each step is measured."""

    def __init__(self, env: Env) -> None:
        self._env, self._envs = env, env.select_envs(None)
        self.state: State = {}

    def read(self) -> State:
        env, layout = self._env, self._env.layout
        state = {("object", uid): env.state.pose(uid) for uid in layout.objects_of_type("dynamic")}
        state |= {("target", key): env.targets[key] for key in env.targets.read}
        state |= {("joints", uid): env.state.joint_pos(uid) for uid in layout.jointed}
        return {key: values.clone() for key, values in state.items()}

    def after_interval_events(self, touched: Any) -> None:
        for (kind, name), values in self.state.items():
            if kind == "object":
                self._env.state.place(name, self._envs, values)
            elif kind == "joints":
                self._env.state.place_joints(name, self._envs, values.clone())
            else:
                self._env.targets[name].copy_(values)


def estimate_waiting(env: Env, deployment: Deployment, gamma: float) -> Waiting | None:
    """Samples states with objects and targets near each other, then refines the best. None if nothing can wait."""
    task = deployment.rl_task
    if task is None or not task.success or not task.end_on_success or deployment.env.ignore_terminations:
        return None
    holder, best, best_reward, finish = _Holder(env), {}, -torch.inf, -torch.inf
    env.listeners.append(holder)
    for index in range(SAMPLED_ROUNDS + REFINED_ROUNDS):
        env.reset()
        start = holder.read()
        if index >= SAMPLED_ROUNDS and best:
            holder.state = _jittered(env, {key: values.expand_as(start[key]) for key, values in best.items()})
        else:
            holder.state = _gathered(env, start) if index else start
        rewards, accepted_reward = _hold(env)
        finish = max(finish, accepted_reward)
        if (reward := rewards.max().item()) > best_reward:
            best, best_reward = {key: values[rewards.argmax()] for key, values in holder.state.items()}, reward
    env.listeners.remove(holder)
    if not best:
        return None
    bonuses = [term.weight for term in deployment.env.rewards.values() if term.func == "success_reward"]
    return Waiting(best_reward, sum(bonuses) if bonuses else max(finish - best_reward, 0.0), gamma)


def _hold(env: Env) -> tuple[Tensor, float]:
    """Each environment's lasting reward, which is minus infinity if it cannot wait there, and the best of an accepted
    step.
    """
    action = torch.zeros(env.num_envs, env.action_manager.total_action_dim, device=env.device)
    lasting, finish = torch.full((env.num_envs,), torch.inf, device=env.device), -torch.inf
    for step in range(HELD_STEPS + 1):
        _, reward, terminated, truncated, info = env.step(action)
        if step:
            lasting = torch.minimum(lasting, reward)
            finish = max(finish, reward.masked_fill(~info["success"], -torch.inf).max().item())
        lasting = lasting.masked_fill(terminated | truncated, -torch.inf)
    return lasting, finish


def _noise(like: Tensor) -> Tensor:
    """Gaussian, with a spread of its own in each environment, and none in half of the environments."""
    spread = REACH * 0.01 ** torch.rand_like(like[:, :1])
    return torch.randn_like(like) * spread * (torch.rand_like(spread) < 0.5)


def _jittered(env: Env, state: State) -> State:
    moved = {}
    for (kind, name), values in state.items():
        if kind == "joints":
            moved[kind, name] = (values + _noise(values)).clamp(*env.state.joint_limits(name))
        else:
            rotation = torch.nn.functional.normalize(values[:, 3:] + _noise(values[:, 3:]))
            moved[kind, name] = torch.cat([values[:, :3] + _noise(values[:, :3]), rotation], dim=1)
    return moved


def _gathered(env: Env, state: State) -> State:
    """Each object and target stays, or moves to about where another one, a fixed object or the TCP is."""
    poses = {key: values for key, values in state.items() if key[0] != "joints"}
    others = [uid for uid in env.layout.objects if ("object", uid) not in state]
    anchors = torch.stack([*poses.values(), *map(env.state.pose, [*others, env.state.tcp()])])
    envs = env.select_envs(None)
    for key, values in poses.items():
        chosen = anchors[torch.randint_like(envs, len(anchors)), envs]
        poses[key] = torch.where(torch.rand_like(values[:, :1]) < 0.5, values, chosen)
    return _jittered(env, state | poses)
