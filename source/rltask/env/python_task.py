"""A task that is written in Python, with the same members as a declared one."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn

import gymnasium as gym

from rltask.declaration.agent import Agent, load_agent
from rltask.declaration.documents import Place, Table, from_python
from rltask.env.gym_ids import BASELINE
from rltask.errors import DeclarationError, UserError
from rltask.mdp.user_modules import source_hash, user_modules
from rltask.quiet import quiet


class RunDefaults(NamedTuple):
    seed: int | None = None
    device: str = "auto"
    num_envs: int | None = None


@dataclass
class PythonTask:
    """A task that is in Gym's registry with Isaac Lab's entry points."""

    id: str
    has_demonstration = False
    fingerprint, observation_groups, has_program, user_terms, run_defaults = None, None, False, (), RunDefaults()

    @property
    def term_hashes(self) -> dict[str, str]:
        """A hash of each of the user's modules, one of which may define the task."""
        return {
            Path(module.__file__ or "").name: source_hash(module)
            for module in user_modules()
            if hasattr(module, "__file__")
        }

    @property
    def has_teacher(self) -> bool:
        return False

    @property
    def copying(self) -> Literal["none"]:
        return "none"

    def shape_groups(self, default: str) -> dict[str, str]:
        return {}

    def shape_count(self, default: str) -> int:
        return 1

    def declared(self, purpose: str) -> NoReturn:
        raise UserError(f"{self.id} is written in Python, and only a declared task can be {purpose}.")

    @property
    def portable(self) -> str:
        """Plain data from which another process loads this task: its id."""
        return self.id

    def env_cfg(self, device: str | None = None) -> Any:
        from isaaclab_tasks.utils.hydra import collect_presets, resolve_presets
        from isaaclab_tasks.utils.parse_cfg import load_cfg_from_registry

        from rltask.simulation.machine import resolve_device

        cfg: Any = load_cfg_from_registry(self.id, "env_cfg_entry_point")
        has_physx = any("physx" in choices for choices in collect_presets(cfg).values())
        cfg = resolve_presets(cfg, ["physx"] if has_physx else [])
        cfg.sim.device = resolve_device(device)
        return cfg

    def evaluation_cfg(self, device: str | None, _noisy_entries: object = ()) -> Any:
        """Without observation and action noise."""
        with quiet():
            cfg = self.env_cfg(device)
        groups = getattr(cfg, "observations", None) or {}
        for group in (groups if isinstance(groups, dict) else vars(groups)).values():
            if hasattr(group, "enable_corruption"):
                group.enable_corruption = False
        if hasattr(cfg, "observation_noise_model"):
            cfg.observation_noise_model = cfg.action_noise_model = None
        return cfg

    def make_env(self, cfg: Any, stack: contextlib.ExitStack) -> Any:
        from isaaclab.app import launch_simulation

        from rltask.env.python_env import PythonEnv

        if self.id != BASELINE:
            # Another package's task may need Kit.
            stack.enter_context(launch_simulation(cfg, {"visualizer": [], "device": cfg.sim.device}))
        return PythonEnv(gym.make(self.id, cfg=cfg).unwrapped)

    def agent(self, overrides: Sequence[str] = ()) -> Agent:
        place = Place(f"the agent of {self.id}")
        if "rsl_rl_cfg_entry_point" not in gym.spec(self.id).kwargs:
            return load_agent(Table(place), overrides)
        from isaaclab_rl.rsl_rl import check_rsl_rl_version, handle_deprecated_rsl_rl_cfg
        from isaaclab_tasks.utils.hydra import resolve_presets
        from isaaclab_tasks.utils.parse_cfg import load_cfg_from_registry

        cfg: Any = resolve_presets(load_cfg_from_registry(self.id, "rsl_rl_cfg_entry_point"))
        current: Any = handle_deprecated_rsl_rl_cfg(cfg, check_rsl_rl_version())
        settings = _stated(current.to_dict())
        if later_gamma := settings.get("algorithm", {}).pop("later_gamma", None):
            settings["later_gamma"], settings["algorithm"]["class_name"] = later_gamma, "PPO"
        settings = {key: value for key, value in settings.items() if key in Agent.model_fields and key != "device"}
        try:
            load_agent(from_python(settings, place))
        except DeclarationError as error:
            raise UserError(
                f"{error}\nThese settings need Isaac Lab's own script: isaaclab train --task {self.id}"
            ) from None
        return load_agent(from_python({"clip_actions": None} | settings, place), overrides)


def _stated(settings: dict[str, Any]) -> dict[str, Any]:
    """Without what Isaac Lab's configuration leaves missing, empty or switched off by default."""
    return {
        key: _stated(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if value not in (None, {})
        and type(value).__name__ != "_MISSING_TYPE"
        and (key, value) != ("share_cnn_encoders", False)
    }
