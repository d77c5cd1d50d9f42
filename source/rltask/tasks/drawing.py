"""What a configuration needs for Isaac Lab's visualizers."""

from typing import Any

from isaaclab_visualizers.viser import ViserVisualizerCfg

from rltask.managers.cfgs import StepEventCfg


def draw_goals(cfg: Any) -> None:
    """Mark the goals whenever something draws the scene. No event of a file can have this name."""
    # By string, so that nothing of it is imported before Kit starts.
    cfg.events["rltask:goals"] = StepEventCfg(func="rltask.monitor.markers:show_goals", mode="startup")  # pyright: ignore[reportArgumentType]


def keep_viser_local(cfg: Any) -> None:
    """``--viz viser`` would listen on every interface. This starts no visualizer."""
    cfg.sim.default_visualizer_cfg = ViserVisualizerCfg(bind_address="127.0.0.1")
