"""How a task's configuration differs inside a Kit that is already running."""

from typing import Any


def configure(cfg: Any) -> None:
    from rltask.env.factories import draw_goals

    draw_goals(cfg)
    # Isaac Lab would otherwise build into the user's stage.
    cfg.sim.create_stage_in_memory = True
    # PhysX then writes each pose to USD, and the viewport follows without Isaac Lab's visualizer, which runs frames.
    cfg.sim.use_fabric = False
    cfg.ui_window_class_type = None
    for entity in vars(cfg.scene).values():
        if hasattr(spawn := getattr(entity, "spawn", None), "visuals"):
            spawn.visuals = True  # pyright: ignore[reportOptionalMemberAccess]
