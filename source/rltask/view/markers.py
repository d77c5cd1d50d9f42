"""Goals as Isaac Lab's markers, for ``--viz`` and the Isaac Sim window. They are plain shapes, and load no asset."""

from typing import Any

import isaaclab.sim as sim_utils
import numpy as np
import torch
from isaaclab.markers import VisualizationMarkers, VisualizationMarkersCfg
from torch import Tensor

from rltask.env.condition_tree import find_goals
from rltask.env.endings import Endings
from rltask.env.listener import Listener
from rltask.env.registry import task_of
from rltask.mdp.goals import Goal
from rltask.simulation.protocol import Env

PRIM_PATH = "/Visuals/goals"
COLOR, OPACITY = (0.1, 0.7, 0.3), 0.45


def show_goals(env: Env, env_ids: Any) -> None:
    """A startup event, which does nothing unless something draws the scene."""
    if (env.sim.has_gui or env.sim.visualizers) and (goals := find_goals(task_of(env))):
        env.listeners.append(GoalMarkers(env, goals))


class GoalMarkers(Listener):
    """Not one of Isaac Lab's drawing callbacks: those run between substeps, where ``env.state`` must not be read."""

    def __init__(self, env: Env, goals: list[Goal]) -> None:
        self._env, self._goals = env, goals
        shapes = {f"goal_{index}": _shape(goal) for index, goal in enumerate(goals)}
        self._markers = VisualizationMarkers(VisualizationMarkersCfg(prim_path=PRIM_PATH, markers=shapes))
        self._envs = env.select_envs(None).repeat_interleave(len(goals))
        self._shapes = torch.arange(len(goals), device=env.device).repeat(env.num_envs)

    def after_reset(self, envs: np.ndarray) -> None:
        self._draw()

    def after_outcome(self, reward: Tensor, endings: Endings) -> None:
        self._draw()

    def _draw(self) -> None:
        env = self._env
        poses = torch.stack([goal.poses(env) for goal in self._goals], dim=1).flatten(0, 1)
        positions = poses[:, :3] + env.scene.env_origins[self._envs]
        self._markers.visualize(positions, poses[:, 3:], marker_indices=self._shapes, environment_ids=self._envs)


def _shape(goal: Goal) -> Any:
    x, y, z = goal.size
    material = sim_utils.PreviewSurfaceCfg(diffuse_color=COLOR, opacity=OPACITY)
    if goal.shape == "sphere":
        return sim_utils.SphereCfg(radius=x / 2, visual_material=material)
    if goal.shape == "cylinder":
        return sim_utils.CylinderCfg(radius=x / 2, height=z, visual_material=material)
    return sim_utils.CuboidCfg(size=(x, y, z), visual_material=material)
