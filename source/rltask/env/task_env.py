"""The one environment class of all declared tasks."""

# It narrows the types of Isaac Lab's attributes and methods.
# pyright: reportIncompatibleVariableOverride=false, reportIncompatibleMethodOverride=false

import json
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
import torch
from isaaclab.envs import ManagerBasedRLEnv
from isaaclab.managers import ActionManager, CurriculumManager, RecorderManager
from torch import Tensor

from rltask.declaration.loader import stored_scene
from rltask.env.camera_cfg import use_rtx_in_kit
from rltask.env.endings import Endings
from rltask.env.env_cfg import TaskEnvCfg
from rltask.env.faults import FaultLog
from rltask.env.judge import Judge
from rltask.env.listener import Listener
from rltask.env.managers.cfgs import HeldActionCfg, RLTaskCfg, has_custom_terms, term_functions
from rltask.env.managers.commands import TargetCommandManager
from rltask.env.managers.conditions import ConditionManager
from rltask.env.managers.events import StepEventManager
from rltask.env.managers.observations import EntryObservationManager, Observations
from rltask.env.managers.rewards import SumRewardManager
from rltask.env.managers.targets import Targets
from rltask.env.managers.terminations import OutcomeTerminationManager
from rltask.env.outcome import Outcome
from rltask.env.physics_cfg import size_gpu_buffers
from rltask.env.resets import Resetter
from rltask.env.run_options import prepare_cfg
from rltask.env.shape_choice import assign_shapes, cloning_with, shape_cycles
from rltask.errors import UserError
from rltask.simulation.backend import fitted_runtime, make_io
from rltask.simulation.cameras import Cameras
from rltask.simulation.internals import EnvHooks
from rltask.simulation.settings import Settings
from rltask.simulation.state import SceneState
from rltask.simulation.stock_io import StockIO
from rltask.simulation.store import StateStore


class TaskEnv(EnvHooks, ManagerBasedRLEnv):
    """Steps as: action, physics, interval events, conditions, rewards, outcome, reset of ended environments,
    observations.
    """

    cfg: TaskEnvCfg
    obs_buf: Observations
    episode_length_buf: Tensor
    episode_step: Tensor
    event_manager: StepEventManager
    observation_manager: EntryObservationManager
    reward_manager: SumRewardManager

    if TYPE_CHECKING:
        # As the protocol has it, for the attributes that Isaac Lab makes while it starts.
        def __getattr__(self, name: str, /) -> Any: ...

    def __init__(
        self,
        cfg: TaskEnvCfg | None = None,
        render_mode: str | None = None,
        *,
        num_envs: int | None = None,
        device: str | None = None,
        seed: int | None = None,
        **registered: Any,
    ) -> None:
        cfg = prepare_cfg(cfg, num_envs, device, seed, **registered)
        assert cfg is not None
        declared = json.loads(cfg.deployment)
        self.layout = stored_scene(declared)
        self.extensions: dict[str, Any] = declared["env"]["extensions"]
        self.listeners: list[Listener] = []
        self.validators: Any = None
        """Those of a task program, while they are measured."""
        self.endings: Endings | None = None
        """The episodes that the last step ended."""
        bodies = sum(len(entity.description.body_paths) for entity in self.layout.jointed.values())
        size_gpu_buffers(cfg.sim.physics, cfg.scene.num_envs * (bodies + len(self.layout.objects)))
        use_rtx_in_kit(cfg.scene, list(self.layout.cameras))
        self.shape_ids = assign_shapes(shape_cycles(self.layout, cfg.shapes), cfg.scene.num_envs, cfg.first_env)
        """For each object with several shapes, the index of each environment's."""
        with cloning_with(cfg.scene, self.layout, self.shape_ids):
            super().__init__(cfg, render_mode)

    @property
    def max_episode_length(self) -> int:
        """Rounded, since Isaac Lab's ceiling gains a step for some counts."""
        return round(self.max_episode_length_s / self.step_dt)

    @property
    def outcome(self) -> Outcome:
        """The live outcome, for terms.

        An environment that was just reset sees it cleared. Callers use :meth:`evaluate`.
        """
        return self._judge.outcome

    @property
    def faults(self) -> FaultLog:
        return self._judge.faults

    @property
    def has_success(self) -> bool:
        """Whether an episode can be accepted: by ``rl_task``, or by a task program that runs or is replayed."""
        return self.cfg.rl_task is not None or self.validators is not None

    def positions(self) -> dict[str, Tensor]:
        """Where each moving object and each target is. A target may share its name with an object, which has no dot."""
        objects = {
            each.uid: self.state.position(each.uid) for each in (*self.layout.rigid_object, *self.layout.articulation)
        }
        return objects | {f"targets.{key}": self.targets[key][:, :3] for key in self.targets.read}

    def shape_names(self, env_id: int) -> dict[str, str]:
        """Which shape an environment has of each object that has several."""
        return {uid: str(self.layout.objects[uid].shapes[ids[env_id]].name) for uid, ids in self.shape_ids.items()}

    def evaluate(self) -> dict[str, Any]:
        """The last step's ``task_outcome``. It measures nothing."""
        self._require_rl_task()
        return self.outcome.report()

    def is_task_success(self) -> Tensor:
        """The last step's ``accepted``. It measures nothing."""
        self._require_rl_task()
        return self.outcome.accepted.clone()

    def measurement(self, name: str) -> Tensor:
        """A condition's mask or a metric of this step, such as ``success.goal`` or ``success.goal.distance``."""
        return self._judge.measurement(name)

    def select_envs(self, env_ids: Any) -> Tensor:
        """Any selection of environments as a tensor of their indices. None selects all."""
        if env_ids is None or isinstance(env_ids, slice):
            return torch.arange(self.num_envs, device=self.device)[env_ids or slice(None)]
        return self._listed_envs(env_ids).unique()

    def reset(
        self, env_ids: Any = None, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start new episodes in all environments, or in ``env_ids``."""
        return self._resetter.on_request(self.select_envs(env_ids), seed), self.extras

    def reset_to(
        self, state: Any, env_ids: Any = None, seed: int | None = None, is_relative: bool = False
    ) -> tuple[Observations, dict[str, Any]]:
        """Reset, then put the scene in a state from ``scene.get_state``. Targets are sampled anew."""
        # Unsorted, since the state's lines are in the caller's order.
        ids = self.select_envs(env_ids) if env_ids is None or isinstance(env_ids, slice) else self._listed_envs(env_ids)

        def restore() -> None:
            self.store.forget()
            self.scene.reset_to(state, ids, is_relative=is_relative)  # pyright: ignore[reportArgumentType]

        return self._resetter.on_request(ids, seed, restore), self.extras

    def step(self, action: Tensor) -> tuple[Observations, Tensor, Tensor, Tensor, dict[str, Any]]:
        action = self._checked(action)
        with self.store.caching():
            self.action_manager.process_action(action.nan_to_num(0.0, 0.0, 0.0))
            self._run_physics()
            reward, self.reset_buf, endings, bad_action = self._judge.measure(action)
            flags, self.reward_buf, self.endings = self.termination_manager, reward, endings
            self.reset_terminated, self.reset_time_outs = flags.terminated, flags.time_outs
            self.extras = self._judge.info()
            for listener in self.listeners:
                listener.after_outcome(reward, endings)
            if self.recorder_manager.active_terms or (self.cfg.compute_final_obs and len(endings.envs)):
                self.extras["final_obs"] = self.obs_buf = self.observation_manager.peek()
                self.recorder_manager.record_post_step()
            observations = self._resetter.after_step(endings)
        if len(bad_action):
            raise UserError(
                f"The action is NaN or infinite in environment(s) {bad_action[:10]}. The step took 0 in its place."
            )
        return observations, reward.clone(), self.reset_terminated.clone(), self.reset_time_outs.clone(), self.extras

    def starting_physics(self) -> AbstractContextManager[None]:
        # Isaac Lab would build the events before physics starts, but they use env.state. So load_managers builds them.
        self._events, self.cfg.events = self.cfg.events, {}
        return fitted_runtime(self)

    def load_managers(self) -> None:
        cfg, task = self.cfg, self.cfg.rl_task or RLTaskCfg()
        cfg.events = self._events
        self.episode_step = torch.zeros_like(self.episode_length_buf)
        """Each environment's steps so far.

        ``episode_length_buf`` is ahead of it where training staggers the environments.
        """
        self.targets = Targets(cfg.targets_read, self.num_envs, self.episode_step.device)
        self.store = StateStore(self._make_io(), self.scene.env_origins)
        self.state = SceneState(self, self.layout, self.store)
        self.state.settle(self.select_envs(None))
        self.settings = Settings(self)
        self.cameras = Cameras(self, cfg.camera_mounts)
        self._judge = Judge(self)
        self._resetter = Resetter(self, self._judge, has_custom_terms(cfg.events))

        self.event_manager = StepEventManager(cfg.events, self)
        self.command_manager = TargetCommandManager(cfg.commands, self)
        self.recorder_manager = RecorderManager(cfg.recorders, self)
        self.action_manager = ActionManager(cfg.actions, self)
        self.condition_manager = ConditionManager(task.named_conditions(), self)
        self.termination_manager = OutcomeTerminationManager(cfg.terminations, self)
        self.observation_manager = EntryObservationManager(cfg.observations, self)
        self.reward_manager = SumRewardManager(cfg.rewards, self)
        self.curriculum_manager = CurriculumManager(cfg.curriculum, self)
        self._configure_gym_env_spaces()
        self._add_image_spaces()
        self.event_manager.apply("startup")

    def _add_image_spaces(self) -> None:
        for group, params in self.cfg.images.items():
            camera = self.layout.cameras[params["camera"]]
            shape = (3 if params["kind"] == "color" else 1, camera.height, camera.width)
            spaces: Any = self.single_observation_space, self.observation_space
            spaces[0][group] = gym.spaces.Box(0, 255, shape, np.uint8)
            spaces[1][group] = gym.vector.utils.batch_space(spaces[0][group], self.num_envs)

    def _make_io(self) -> StockIO:
        cfg = self.cfg
        holds_targets = all(isinstance(term, HeldActionCfg) for term in vars(cfg.actions).values())
        managed = [cfg.actions, cfg.observations, cfg.rewards, cfg.events, cfg.commands, cfg.curriculum, cfg.rl_task]
        acts_on_substeps = not holds_targets or any(term_functions(cfg.recorders))
        return make_io(self, acts_on_substeps, has_custom_terms(managed))

    def _require_rl_task(self) -> None:
        if self.cfg.rl_task is None:
            raise UserError("This task has no `rl_task` block, so it measures no outcome.")

    def _listed_envs(self, env_ids: Any) -> Tensor:
        selection = torch.as_tensor(env_ids, device=self.device).reshape(-1)
        ids = selection.nonzero()[:, 0] if selection.dtype == torch.bool else selection.long()
        if ((ids < 0) | (ids >= self.num_envs)).any():
            raise UserError(f"env_ids must lie from 0 to {self.num_envs - 1}, not {ids.tolist()}.")
        return ids

    def _checked(self, action: Any) -> Tensor:
        if self.is_closed or not self._resetter.has_reset:
            raise gym.error.ResetNeeded(
                "The environment is closed." if self.is_closed else "Call reset() before step()."
            )
        action = torch.as_tensor(action, dtype=torch.float32, device=self.device).detach()
        if action.shape != (expected := (self.num_envs, self.action_manager.total_action_dim)):
            raise UserError(f"The action has shape {tuple(action.shape)}, not (num_envs, actions) = {expected}.")
        return action

    def _run_physics(self) -> None:
        for listener in self.listeners:
            listener.before_physics()
        self.recorder_manager.record_pre_step()
        self.store.forget()
        with self.state.watching_motion():
            self.store.io.advance()
        self.episode_length_buf.add_(1)
        self.episode_step.add_(1)
        self.common_step_counter += 1
        self._judge.episodes.advance()
        for listener in self.listeners:
            listener.before_interval_events()
        touched = self.event_manager.run_due(self._judge.episodes.steps)
        for listener in self.listeners:
            listener.after_interval_events(touched)
