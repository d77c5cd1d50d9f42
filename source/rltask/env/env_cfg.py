"""The environment's configuration."""

import json
from collections.abc import Collection
from dataclasses import field
from typing import Any

from isaaclab.envs import ManagerBasedRLEnvCfg
from isaaclab.sim import SimulationCfg
from isaaclab.utils import configclass

from rltask.declaration.deployment import Deployment
from rltask.env.managers.cfgs import RLTaskCfg
from rltask.env.physics_cfg import physics_cfg
from rltask.env.scene_cfg import scene_cfg
from rltask.env.term_cfgs import TermAssembler
from rltask.mdp.table import TermTable
from rltask.simulation import machine

PLAY_ENVS = 16


@configclass
class TaskEnvCfg(ManagerBasedRLEnvCfg):
    """A declared task."""

    class_type: type | str = "rltask.env.task_env:TaskEnv"
    deployment: str = ""
    """The resolved task as JSON text, which Isaac Lab copies and logs without looking inside."""
    rl_task: RLTaskCfg | None = None
    ignore_terminations: bool = False
    targets_read: list[str] = field(default_factory=list)
    images: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The parameters of each observation group that is a camera's image."""
    camera_mounts: dict[str, Any] = field(default_factory=dict)
    shapes: Any = None
    """Of objects with several shapes: ``training`` (or None), ``held_out``, ``all``, or a shape's name by uid."""
    first_env: int = 0
    """How many environments other workers have before these, so that the shapes go on where theirs end."""
    fast_path: bool = True
    """False steps, reads and writes through Isaac Lab's own calls. The trajectories are the same."""
    physx_threads: int | None = None
    """Worker threads of ovphysx. By default they fit the machine and the environments."""

    def play_mode(self) -> None:
        self.scene.num_envs = min(self.scene.num_envs, PLAY_ENVS)
        self.evaluation_mode()

    def evaluation_mode(self, noisy_entries: Collection[str] = ()) -> None:
        """The task as declared, on training's physics: no curriculum, and no observation noise but on these entries."""
        groups: Any = self.observations
        for group in groups.values():
            group.enable_corruption = bool(noisy_entries)
            for name, entry in vars(group).items():
                if noisy_entries and name not in noisy_entries and hasattr(entry, "noise"):
                    entry.noise = None
        self.curriculum = {}


def env_cfg(deployment: Deployment, terms: TermTable) -> TaskEnvCfg:
    assembler = TermAssembler(deployment, terms)
    # A device that the file names may be overridden before it is used, so it is checked only then.
    device = machine.resolve_device(None) if deployment.device == "auto" else deployment.device
    x, y, z = deployment.physics_config.gravity
    decimation = deployment.env.sim_steps_per_control
    return TaskEnvCfg(
        deployment=json.dumps(deployment.resolved()),
        seed=deployment.seed,
        decimation=decimation,
        episode_length_s=deployment.max_episode_steps * deployment.step_dt,
        sim=SimulationCfg(
            device=device,
            dt=deployment.physics_config.physics_dt,
            gravity=(x, y, z),
            render_interval=decimation,
            physics=physics_cfg(deployment),
        ),
        scene=scene_cfg(deployment, terms, deployment.num_envs or machine.default_num_envs(device)),
        actions=assembler.actions(),
        observations=assembler.observations(),
        rewards=assembler.rewards(),
        events=assembler.events(),
        commands=assembler.commands(),
        curriculum=assembler.curriculum(),
        terminations=assembler.terminations(),
        rl_task=assembler.rl_task(),
        ignore_terminations=deployment.env.ignore_terminations,
        targets_read=deployment.targets_read,
        images={name: dict(term.params) for name, term in deployment.env.images.items()},
        camera_mounts={uid: assembler.argument(each.extrinsics.parent) for uid, each in deployment.cameras.items()},
        shapes=deployment.shapes,
    )
