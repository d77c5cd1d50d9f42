"""The page of ``rltask view``, in headless Chromium."""

import contextlib
import io
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from support import deployment

import rltask
from rltask.view.browser.page import Page
from rltask.view.browser.serve import open_server, serve
from rltask.view.session import Options, Session

TRAJECTORY = Path(__file__).parents[2] / "data" / "trajectory_v1.hdf5"
FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = "<img src=x onerror=alert(1)> **{1+1}**"
PATIENCE = 120


@pytest.fixture
def tab():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*FLAGS, "--enable-unsafe-swiftshader"])
        tab = browser.new_page(viewport={"width": 1200, "height": 700})
        tab.set_default_timeout(PATIENCE * 1000)
        yield tab
        browser.close()


def visit(tab, address):
    """Returns the list that gathers each address the page asks for. Few pixels keep a software renderer quick."""
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    tab.on("websocket", lambda websocket: asked.append(websocket.url))
    tab.goto(f"{address}/?fixedDpr=0.25")
    tab.locator("#status").wait_for()
    return asked


def click(tab, label):
    tab.get_by_role("button", name=label, exact=True).dispatch_event("click")


def type_into(tab, label, text):
    row = tab.locator("div", has=tab.locator("> div label", has_text=re.compile(f"^{re.escape(label)}$"))).last
    row.locator("input:not([type=hidden])").first.fill(text)


def test_the_page_shows_an_env_and_its_controls_drive_the_simulator(tab, tmp_path):
    data = deployment(max_episode_steps=3)
    data["env"]["rewards"] = {MARKUP: {"func": "constant_reward", "weight": 0.25}}
    data["env"]["actions"] = {"arm": {"func": "RelativeJointPositionAction"}, MARKUP: {"func": "ParallelGripperAction"}}
    data["rl_task"]["failure"] = {
        MARKUP: {"func": "object_below_height", "params": {"entity_cfg": "cube", "height": -1}}
    }
    (tmp_path / "task.json").write_text(json.dumps(data))
    with contextlib.closing(Session()) as session, open_server("127.0.0.1", 0) as server:
        player = session.load(str(tmp_path / "task.json"), Options(num_envs=2))
        page, address = Page(server, player), f"127.0.0.1:{server.get_port()}"

        def until(holds):
            deadline = time.monotonic() + PATIENCE
            while not holds():
                assert time.monotonic() < deadline, tab.locator("body").inner_text()
                page.update()
                time.sleep(0.05)

        def shows(selector, text):
            until(lambda: text in tab.locator(selector).inner_text())

        asked = visit(tab, f"http://{address}")
        shows("#status", "Step 0 of 3")
        type_into(tab, "Environment", "1")
        shows("#subtitle", "Environment 1")
        type_into(tab, "shoulder_pan_joint", "0.5")
        until(lambda: player.source.action[0] == 0.5)
        click(tab, "Single step")
        shows("#status", "Step 1 of 3")
        assert session.env.action_manager.action[1, 0] == 0.5
        distance = session.env.measurement("success.goal.distance")[1].item()
        shown = re.search(r"success.goal\s+no\s+valid\s+distance (\S+)", tab.locator("#conditions").inner_text())
        assert float(shown[1]) == pytest.approx(distance, abs=1e-3)

        assert f"{MARKUP} 0.250 0.25" in " ".join(tab.locator("#rewards").inner_text().split())
        assert tab.locator("body").inner_text().count(MARKUP) == 3 and not tab.locator("img[src=x]").count()

        tab.get_by_label("Pause at endings").dispatch_event("click")
        click(tab, "Play")
        shows("#status", "Ended by time_limit at step 3")
        type_into(tab, "Step", "2")
        shows("#status", "Step 2 of 3")
        click(tab, "Reset")
        shows("#status", "Step 0 of 3")

        def draws_the_red_cube():
            picture = Image.open(io.BytesIO(tab.screenshot(clip={"x": 440, "y": 160, "width": 460, "height": 540})))
            red, green, blue = np.asarray(picture.convert("RGB"), int).transpose(2, 0, 1)
            return ((red > green + 70) & (abs(green - blue) < 30)).sum() > 100

        until(draws_the_red_cube)
        assert asked and [url for url in asked if address not in url and not url.startswith(("data:", "blob:"))] == []


def test_a_port_in_use_is_refused_before_anything_is_loaded():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(rltask.UserError, match="Cannot listen"):
        serve("missing.hdf5", Options(), *taken.getsockname())


@pytest.mark.slow
def test_the_command_serves_a_trajectory_on_loopback_until_interrupted(tab):
    last = list(rltask.Trajectory(TRAJECTORY))[-1]
    arguments = [sys.executable, "-m", "rltask", "view", TRAJECTORY, "--port", "0", "--episode", str(last.index)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            visit(tab, re.search(r"http://127.0.0.1:\d+", viewer.stdout.readline())[0])
            tab.get_by_role("button", name="Play").wait_for()
            type_into(tab, "Episode", str(last.index))
            type_into(tab, "Step", str(last.result.steps))
            ending = f"Ended by {last.result.cause} at step {last.result.steps}"
            expect(tab.locator("#status")).to_have_text(ending, timeout=PATIENCE * 1000)
        finally:
            viewer.send_signal(signal.SIGINT)
    assert viewer.returncode == 0
