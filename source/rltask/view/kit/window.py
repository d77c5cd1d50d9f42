"""The window. It holds no state of the task: it sends requests to the controller, and draws the session."""

# pyright: reportMissingImports=false, reportAttributeAccessIssue=false

from typing import TYPE_CHECKING

import omni.ui as ui

from rltask.view.kit.controller import Controller

if TYPE_CHECKING:
    from rltask.view.table import Table

COLORS = {"plain": 0xFFCCCCCC, "good": 0xFF6ED25A, "bad": 0xFF6464FF, "heading": 0xFF8A8A8A}
"""Alpha, blue, green, red."""


class Window:
    def __init__(self, controller: Controller) -> None:
        self._controller, self._tasks = controller, controller.session.tasks()
        self._table: Table | None = None
        self._window = ui.Window("rltask", width=560, height=620, flags=ui.WINDOW_FLAGS_NO_CLOSE)
        with self._window.frame, ui.ScrollingFrame(), ui.VStack(height=0, spacing=6):
            self._choice = ui.ComboBox(0, *self._tasks)
            with ui.HStack(spacing=6):
                ui.Label("Or a file or a run", width=0)
                self._path = ui.StringField()
            with ui.HStack():
                ui.Button("Load", clicked_fn=lambda: controller.load(self._source()))
                self._play = ui.Button("Play", clicked_fn=controller.play_or_pause)
                ui.Button("Single step", clicked_fn=controller.step)
                ui.Button("Reset", clicked_fn=controller.reset)
            with ui.HStack():
                ui.Button("Train", clicked_fn=lambda: controller.train(self._source()))
                ui.Button("Stop training", clicked_fn=controller.stop_training)
            self._message = ui.Label("", word_wrap=True)
            self._training = ui.Label("", word_wrap=True)
            self._frame = ui.Frame()
            self._frame.set_build_fn(self._build_table)

    def draw(self) -> None:
        session = self._controller.session
        self._message.text = self._controller.message
        self._training.text = session.training.status if session.training else ""
        self._play.text = "Pause" if session.player and session.player.is_playing else "Play"
        if (table := session.player and session.player.table()) != self._table:
            self._table = table
            self._frame.rebuild()

    def destroy(self) -> None:
        self._window.destroy()

    def _source(self) -> str:
        chosen = self._tasks[self._choice.model.get_item_value_model().as_int]
        return self._path.model.get_value_as_string().strip() or chosen

    def _build_table(self) -> None:
        with ui.VStack(height=0, spacing=3):
            for tone, cells in self._table.as_text() if self._table else ():
                with ui.HStack(height=0, spacing=6):
                    for text in cells:
                        ui.Label(text, word_wrap=True, hide_text_after_hash=False, style={"color": COLORS[tone]})
