"""An environment in a Kit that is already running, where Isaac Lab's launcher has prepared nothing."""

# pyright: reportMissingImports=false, reportAttributeAccessIssue=false

import carb.settings
import omni.kit.app

from rltask.errors import UserError
from rltask.view.session import Options, Session

NEEDED = ("omni.usd", "omni.timeline", "omni.physx")
KIT_STEPS_PHYSICS = "/app/player/playSimulations"


def load(session: Session, source: str, options: Options) -> None:
    """Replace the open stage with the task's."""
    manager = omni.kit.app.get_app().get_extension_manager()
    if missing := [name for name in NEEDED if not manager.is_extension_enabled(name)]:
        raise UserError(f"Loading a task needs Isaac Sim. This application lacks {', '.join(missing)}.")
    from isaaclab.app.settings_manager import get_settings_manager
    from omni import usd

    context = usd.get_context()
    if context.has_pending_edit() and not _shows_task(session):
        raise UserError("The open stage has unsaved changes, and a task replaces it. Save it, or choose File > New.")
    settings = get_settings_manager()
    settings.set_backend(carb.settings.get_settings())
    settings.set("/isaaclab/has_gui", True)
    try:
        session.load(source, options)
    finally:
        _let_kit_step(session.player is None)


def require_simulating(session: Session) -> None:
    """Isaac Lab would wait for a paused timeline inside its step, and cannot go on after a stop."""
    from omni import timeline

    clock = timeline.get_timeline_interface()
    if clock.is_stopped() or not _shows_task(session):
        raise UserError("The simulation was stopped, or its stage was closed. Load the task again.")
    if not clock.is_playing():
        raise UserError("Isaac Sim's timeline is paused. Press Play in its toolbar.")


def close(session: Session) -> None:
    was_loaded = session.player is not None
    session.close()
    if was_loaded:
        _let_kit_step(True)


def _shows_task(session: Session) -> bool:
    from omni import usd

    return session.env is not None and usd.get_context().get_stage() == session.env.sim.stage


def _let_kit_step(is_allowed: bool) -> None:
    """While the timeline plays, Kit would step physics on each frame, beside the environment's own steps."""
    carb.settings.get_settings().set_bool(KIT_STEPS_PHYSICS, is_allowed)
