"""rsl_rl's runner, made to work on gloo, to save safely and to resume exactly."""

import contextlib
import copy
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from isaaclab_rl.rsl_rl.vecenv_wrapper import RslRlVecEnvWrapper
from rsl_rl.runners import OnPolicyRunner

from rltask.declaration.agent import Cloning
from rltask.env.agent_cfg import LATER_GAMMA_PPO
from rltask.env.task import DeclaredTask, Task
from rltask.errors import UserError, suggest
from rltask.quiet import quiet
from rltask.rollout.demonstration import Demonstration
from rltask.rollout.milestones import Milestones
from rltask.runs.run_folder import fitting_checkpoint, load_demos, load_teacher, save_checkpoint
from rltask.simulation.internals import term_cfgs
from rltask.simulation.protocol import Env
from rltask.training.cloning import CloningPPO
from rltask.training.initial_weights import load_initial_weights
from rltask.training.ledger import Tally
from rltask.training.logger import EpisodeLogger
from rltask.training.teacher import Teacher
from rltask.training.tuning import tune_algorithm


class Runner(OnPolicyRunner):
    """Trains on an unwrapped environment. With several workers, the process group must already exist."""

    logger: EpisodeLogger

    def __init__(
        self, env: Any, task: Task, settings: dict[str, Any], log_dir: Path, checkpoint: dict[str, Any] | None = None
    ) -> None:
        self.task_env, settings = env, copy.deepcopy(settings)
        infos = checkpoint["infos"] if checkpoint else {}
        self.transitions: int = infos.get("transitions", 0)
        self._first_update: int = checkpoint["iter"] + 1 if checkpoint else 0
        self.updates_done = self._first_update
        # The curriculum follows from these, so they come before the first reset.
        env.unwrapped.common_step_counter = infos.get("control_steps", 0)
        for name, state in infos.get("curriculum", {}).items():
            term = self._stateful_curricula()[name]
            term.set_state(state[torch.arange(env.num_envs) % len(state)].to(env.device))
        if hasattr(env, "faults"):
            # A declared task never returns a value that is not finite, and the check waits for the device.
            settings["check_for_nan"] = False
        if settings["logger"] == "wandb":
            settings["logger"] = {"class_name": "WandbLogWriter", "project_name": settings["wandb_project"]}
        cloning = Cloning(**settings["cloning"]) if settings["cloning"] and settings["cloning"]["updates"] else None
        demos = load_demos(log_dir) if cloning and self._first_update < cloning.updates else None
        self.transitions += demos["transitions"] if demos and not self._first_update else 0
        teacher = milestones = None
        if isinstance(task, DeclaredTask):
            milestones = Milestones(env, task)
            if cloning and not demos and self._first_update < cloning.updates:
                kept = load_teacher(log_dir)
                teacher = Teacher(env, kept) if kept else Demonstration(env, task, settings["clip_actions"])
                self.transitions += kept["transitions"] if kept and not self._first_update else 0
        algorithm = "rltask.training.cloning:CloningPPO" if cloning else LATER_GAMMA_PPO
        settings["algorithm"] |= {"class_name": algorithm, "later_gamma": settings["later_gamma"]}
        wrapped = RslRlVecEnvWrapper(env, settings["clip_actions"])
        _check_sizes(settings, list(env.obs_buf), env.num_envs)
        with quiet():
            super().__init__(wrapped, settings, str(log_dir), settings["device"])
        self.per_update = settings["num_steps_per_env"] * env.num_envs * self.gpu_world_size
        tune_algorithm(self.alg)
        if checkpoint and checkpoint["iter"] < 0:
            load_initial_weights(self.alg, checkpoint)
        elif checkpoint:
            with fitting_checkpoint():
                self.alg.load(checkpoint, None, strict=True)
        if cloning and isinstance(self.alg, CloningPPO):
            samples = demos["samples"] if demos else infos.get("samples")
            self.alg.prepare(cloning, self._first_update, teacher, samples, _binary_values(env))
        if self.gpu_world_size > 1:
            self.alg.broadcast_parameters()
        self._stagger()
        self.logger = EpisodeLogger(env, str(log_dir), settings, self.gpu_world_size, self.gpu_global_rank, milestones)  # pyright: ignore[reportIncompatibleVariableOverride]

    @property
    def phase(self) -> str:
        return "cloning" if isinstance(self.alg, CloningPPO) and self.alg.is_cloning else ""

    @property
    def acts_alone(self) -> bool:
        return not (isinstance(self.alg, CloningPPO) and self.alg.teachers_share)

    @contextlib.contextmanager
    def pausing_episodes(self) -> Iterator[None]:
        """Lends out the environment between two updates. Afterwards the training goes on from new episodes."""
        env = self.task_env
        with torch.inference_mode():
            held = dict(env.obs_buf)
            yield
            # rsl_rl's loop keeps the last observations in a local variable, so those very tensors must change.
            for group, values in env.reset()[0].items():
                held[group].copy_(values)
            for network in (self.alg.actor, self.alg.critic):
                network.reset(torch.ones(env.num_envs, device=env.device))
            self._stagger()
        self.logger.forget_running_episodes()

    def train(self, updates: int, after_update: Callable[[Tally], None] = lambda _: None) -> None:
        def count(tally: Tally) -> None:
            self.updates_done += 1
            self.transitions += self.per_update
            after_update(tally)

        self.logger.after_update = count
        self.current_learning_iteration = self.logger.first_update = self.updates_done
        with self.logger.writing():
            self.learn(updates)

    def save_now(self) -> None:
        if self.gpu_global_rank == 0 and self.updates_done > self._first_update:
            self.save(str(Path(str(self.logger.log_dir), f"model_{self.updates_done - 1}.pt")))

    def save(self, path: str, infos: dict | None = None) -> None:
        # A resumed training does not log these updates again.
        self.logger.writer.flush()
        infos = {
            "transitions": self.transitions,
            "control_steps": self.task_env.common_step_counter,
            "curriculum": {name: term.get_state() for name, term in self._stateful_curricula().items()},
        }
        if isinstance(self.alg, CloningPPO) and (samples := self.alg.saved_samples()):
            infos["samples"] = samples
        save_checkpoint(Path(path), self.alg.save() | {"iter": self.updates_done - 1, "infos": infos})
        self.logger.save_model(path, self.updates_done - 1)

    def _stagger(self) -> None:
        if self.cfg["init_at_random_ep_len"]:
            self.task_env.episode_length_buf.random_(int(self.task_env.max_episode_length))

    def _stateful_curricula(self) -> dict[str, Any]:
        """Curriculum terms that keep one value per environment, through Isaac Lab's ``get_state`` and ``set_state``."""
        manager = getattr(self.task_env, "curriculum_manager", None)
        terms = term_cfgs(manager).items() if manager else ()
        return {name: term.func for name, term in terms if hasattr(term.func, "get_state")}

    def _configure_multi_gpu(self) -> None:
        """The stock method starts NCCL itself, and refuses a CPU."""
        joined = dist.is_initialized()
        self.gpu_world_size, self.gpu_global_rank = (dist.get_world_size(), dist.get_rank()) if joined else (1, 0)
        ranks = {"global_rank": self.gpu_global_rank, "world_size": self.gpu_world_size}
        self.cfg["multi_gpu"] = ranks if joined else None
        # With this, `learn` would only broadcast the weights again, and announce it on standard output.
        self.is_distributed = False


def _binary_values(env: Env) -> torch.Tensor:
    terms = map(env.action_manager.get_term, env.action_manager.active_terms)
    flags = [hasattr(term, "action") and term.action.is_binary for term in terms for _ in range(term.action_dim)]
    return torch.tensor(flags, device=env.device)


def _check_sizes(settings: dict[str, Any], groups: list[str], num_envs: int) -> None:
    for group in (group for named in settings["obs_groups"].values() for group in named):
        if group not in groups:
            raise UserError(
                f"agent.obs_groups names the group '{group}', which the task lacks. {suggest(group, groups)}"
            )
    if (batch := settings["num_steps_per_env"] * num_envs) < 2 * settings["algorithm"]["num_mini_batches"]:
        raise UserError(
            f"An update has {batch} transitions per worker, too few for {settings['algorithm']['num_mini_batches']} "
            "minibatches. Raise --num_envs or agent.num_steps_per_env."
        )
