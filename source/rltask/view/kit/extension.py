"""What Kit starts: one session, stepped from Kit's own loop, and a window on it where there is ``omni.ui``."""

# pyright: reportMissingImports=false, reportAttributeAccessIssue=false

from typing import Any

import carb
import omni.ext
import omni.kit.app
from omni.kit.async_engine import run_coroutine

from rltask.view.kit import stage
from rltask.view.kit.controller import Controller

controller: Controller | None = None
"""Of the running extension, for the Script Editor."""


class Extension(omni.ext.IExt):
    def on_startup(self, _ext_id: str) -> None:
        global controller
        self._controller = controller = Controller()
        self._window = None
        if omni.kit.app.get_app().get_extension_manager().is_extension_enabled("omni.ui"):
            from rltask.view.kit.window import Window

            self._window = Window(controller)
        self._loop = run_coroutine(_run(controller, self._window))
        carb.log_info(f"rltask lists {', '.join(controller.session.tasks())}")

    def on_shutdown(self) -> None:
        global controller
        self._loop.cancel()
        if self._window is not None:
            self._window.destroy()
        stage.close(self._controller.session)
        controller = None


async def _run(controller: Controller, window: Any) -> None:
    """Not a method, since Kit warns of an extension that outlives its shutdown."""
    while True:
        await omni.kit.app.get_app().next_update_async()
        controller.update()
        if window is not None:
            window.draw()
