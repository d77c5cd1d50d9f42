"""The page: the scene, the conditions on its left, and the controls and rewards on its right."""

import contextlib
import queue
import time

import viser

from rltask.errors import UserError
from rltask.view.browser.cameras import CameraViews
from rltask.view.browser.controls import Controls
from rltask.view.browser.panel import conditions_html, rewards_html
from rltask.view.browser.scene import SceneView
from rltask.view.player import Player

CONDITIONS_WIDTH, CONTROLS_WIDTH = 450, 310
WAIT_SECONDS = 0.01


class Page:
    def __init__(self, server: viser.ViserServer, player: Player) -> None:
        self._server, self._player, self._problem = server, player, ""
        gui = server.gui
        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.set_panel_label("rltask")
        gui.main_panel.dock_right()
        gui.main_panel.set_width(CONTROLS_WIDTH)
        self._controls = Controls(gui, player)
        self._cameras = CameraViews(server, player.task.deployment)
        self._rewards = gui.add_html("")
        panel = gui.add_panel()
        with panel.add_tab("Episode"):
            self._conditions = gui.add_html("")
        panel.dock_left()
        panel.set_width(CONDITIONS_WIDTH)
        self._scene = SceneView(server, player.task, player.frame)
        self._draw()

    def update(self) -> None:
        """Do what was asked, and take the steps that are due. Time stands still while no page is open."""
        requests, has_changed = self._controls.requests, False
        try:
            with contextlib.suppress(queue.Empty):
                request = requests.get(not self._player.is_seeking, WAIT_SECONDS)
                self._problem, has_changed = "", True
                while True:
                    request()
                    request = requests.get_nowait()
            if self._server.get_clients():
                has_changed |= self._player.tick(time.monotonic())
            else:
                time.sleep(WAIT_SECONDS)
        except UserError as error:
            self._player.pause()
            self._problem, has_changed = str(error), True
        if has_changed:
            self._draw()

    def _draw(self) -> None:
        player, source, table = self._player, self._player.source, self._player.table()
        subtitle = f"{source.noun.capitalize()} {player.episode.number}, actions: {source.actor}"
        problem = "Looking for a failure. Pause stops the search." if player.is_seeking else self._problem
        with self._server.atomic():
            self._scene.draw(player.frame, player.episode.env_id, table)
            self._cameras.draw(player.frame, player.episode.env_id)
            self._conditions.content = conditions_html(player.task.id, subtitle, table, problem)
            self._rewards.content = rewards_html(table, source.causes)
            self._controls.draw()
