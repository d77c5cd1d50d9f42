"""Makes the stock environment."""

from typing import Any

from isaaclab.envs import ManagerBasedRLEnv

from rltask.env.run_options import prepare_cfg


def make(
    cfg: Any = None,
    render_mode: str | None = None,
    *,
    num_envs: int | None = None,
    device: str | None = None,
    seed: int | None = None,
    **registered: Any,
) -> ManagerBasedRLEnv:
    return ManagerBasedRLEnv(prepare_cfg(cfg, num_envs, device, seed, **registered), render_mode)
