"""What is drawn for given poses: a UR10 with its links in a row, a cube, a table and a goal."""

import numpy as np
import pytest

from rltask.env import registry
from rltask.env.condition_tree import find_goals
from rltask.view.video.backdrop import Backdrop
from rltask.view.video.camera import Camera, Side
from rltask.view.video.framing import choose_camera
from rltask.view.video.renderer import Renderer

SIZE = (330, 186)
CUBE, TABLE, GOAL = 9, 10, 11
CAMERA = Camera(np.array([-0.4, -0.2, 0.0]), Side(-90, 40), 2.2)


@pytest.fixture(scope="module")
def task():
    return registry.read_task(registry.CONFIG / "tasks" / "push_cube" / "env.yaml")


@pytest.fixture(scope="module")
def renderer(task):
    return Renderer(task.deployment, find_goals(task))


@pytest.fixture
def poses():
    """The cube is lifted and carried, and the links turn."""
    poses = np.zeros((4, 12, 7), np.float32)
    poses[:, :, 6] = 1
    poses[:, :CUBE, :3] = np.linspace([0.3, 0.3, 0], [-0.1, 0.3, 0.2], CUBE)
    angles = np.linspace(0, 0.6, 4)[:, None]
    poses[:, 1:CUBE, 3], poses[:, 1:CUBE, 6] = np.sin(angles), np.cos(angles)
    poses[:, CUBE, :3] = np.linspace([-0.8, -0.4, 0.05], [-0.6, 0, 0.3], 4)
    poses[:, TABLE, :3], poses[:, GOAL, :3] = (-0.3, -0.2, -0.05), (-0.3, -0.5, 0.05)
    return poses


def strongest_channel(picture, point):
    x, y = CAMERA.project(np.array(point), SIZE)[0].astype(int)
    return "rgb"[picture[y, x].argmax()]


def test_the_goal_is_painted_on_the_table_as_wide_as_its_tolerance(renderer, poses):
    picture = renderer.draw(poses[0], CAMERA, SIZE).pixels
    across = [strongest_channel(picture, (-0.3 + offset, -0.5, 0)) for offset in (-0.11, -0.09, 0, 0.09, 0.11)]
    assert "".join(across) == "rgggr"


def test_redrawing_only_what_moves_gives_the_whole_picture(renderer, poses):
    poses[2, CUBE] = np.nan
    backdrop = Backdrop(renderer, CAMERA, SIZE, poses)
    for pose in poses:
        differs = np.abs(backdrop.picture(pose) - renderer.draw(pose, CAMERA, SIZE).pixels.astype(int)) > 12
        assert not differs.any()
    assert (backdrop.picture(poses[0]) != backdrop.picture(poses[1])).mean() > 0.01


def test_the_camera_holds_the_action_and_does_not_follow_what_is_lost(task, renderer, poses):
    poses[-1, CUBE, :3], poses[-1, CUBE - 1] = (40, 0, -30), np.inf
    camera = choose_camera(renderer, task.deployment, poses, 16 / 9, None)
    pixels, depths = camera.project(poses[:-1, [CUBE - 1, CUBE, GOAL], :3], SIZE)
    assert (depths > 0).all() and (pixels > 0).all() and (pixels < SIZE).all()
    assert (renderer.areas(poses[0], camera, SIZE)[[CUBE, GOAL]] > 60).all()
