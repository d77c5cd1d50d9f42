"""What is kept of each step for showing it: the bodies, the goals, the conditions and the rewards."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rltask.env.condition_tree import find_goals
from rltask.env.task import DeclaredTask
from rltask.rollout.buffer import EpisodeBuffer, EpisodeFrames, to_host
from rltask.rollout.route import Script
from rltask.simulation.protocol import Env
from rltask.view.meshes import body_poses
from rltask.view.previews import pictures


@dataclass(frozen=True)
class Frame:
    """All environments at one moment, on the host. Positions are from each environment's origin."""

    steps: np.ndarray
    bodies: np.ndarray
    """``(environments, bodies, 7)``, in the order of ``scene_bodies``."""
    goals: np.ndarray
    """``(environments, goals, 7)``, in the order of ``find_goals``."""
    measured: dict[str, np.ndarray]
    """Masks and metrics by dotted name. Empty at a reset, where nothing is measured."""
    valid: dict[str, np.ndarray]
    rewards: np.ndarray
    """``(environments, terms)``."""
    paid: np.ndarray
    """What each term has paid since the history began. An episode's share is the rise since its start."""
    segments: list[str] | None
    """Where each environment's program or demonstration is."""
    shapes: list[dict[str, str]]
    """Each environment's shape of the objects that have several."""
    camera_poses: dict[str, np.ndarray]
    pictures: dict[str, np.ndarray]
    """By camera, if they are shown."""


ShownEpisode = EpisodeFrames[Frame]


class History(EpisodeBuffer[Frame]):
    """Make it before the first reset, and after the route, whose segment it reads."""

    def __init__(
        self, env: Env, task: DeclaredTask, limit: int | None, route: Script | None = None, shows_cameras: bool = False
    ) -> None:
        self._source, self._route, self._goals = env, route, find_goals(task)
        self._shown_cameras = list(env.layout.cameras) if shows_cameras else []
        self._paid = np.zeros(env.reward_manager.step_rewards.shape)
        self._shapes = [env.shape_names(env_id) for env_id in range(env.num_envs)]
        super().__init__(env, self._frame, limit)

    def _frame(self, reward: Tensor | None) -> Frame:
        env, route, measured = self._source, self._route, {}
        conditions = (
            {} if reward is None else env.outcome.conditions | (env.validators.results if env.validators else {})
        )
        for name, result in conditions.items():
            measured[name] = to_host(result.satisfied)
            measured |= {f"{name}.{key}": to_host(values) for key, values in result.metrics.items()}
        goals = [goal.poses(env) for goal in self._goals]
        rewards = to_host(env.reward_manager.step_rewards) * (reward is not None)
        self._paid = self._paid + rewards
        return Frame(
            steps=to_host(env.episode_step),
            bodies=to_host(body_poses(env)),
            goals=to_host(torch.stack(goals, dim=1)) if goals else np.zeros((env.num_envs, 0, 7)),
            measured=measured,
            valid={name: to_host(result.valid) for name, result in conditions.items()},
            rewards=rewards,
            paid=self._paid,
            segments=route.places() if route else None,
            shapes=self._shapes,
            camera_poses={uid: to_host(env.cameras.pose(uid)) for uid in env.layout.cameras},
            pictures={uid: to_host(pictures(env, uid)) for uid in self._shown_cameras},
        )
