"""Chooses the one camera of a video from what happens in it."""

import math

import numpy as np

from rltask.declaration.scene import Scene
from rltask.video import tracer
from rltask.video.camera import Camera
from rltask.video.footage import Clip
from rltask.video.renderer import Renderer

SIDES = 12
TRIAL_SIZE, TRIAL_STEPS, MEASURED_STEPS = (128, 72), 10, 200
WHOLE_ROBOT = 1.45
"""The camera steps back by up to this factor if the whole robot then fits."""
STRAY = 0.5
"""Metres. What falls or flies further than this from where things started is not followed."""


def choose_camera(renderer: Renderer, layout: Scene, clips: list[Clip], aspect: float) -> Camera:
    """It frames the hand, the objects and the goals, from the side where they are seen best."""
    steps = np.concatenate([clip.poses for clip in clips])
    corners = np.array([renderer.corners(poses) for poses in _spread(steps, MEASURED_STEPS)])
    is_robot, is_hand = _robot_and_hand(renderer, layout)
    is_subject = is_hand | (~is_robot & (renderer.kinds != tracer.STATIC))
    starts = np.concatenate([renderer.corners(clip.poses[0])[is_subject] for clip in clips]).reshape(-1, 3)
    starts = starts[np.abs(starts).max(1) < tracer.FAR]
    if not len(starts):
        return Camera(np.array(layout.robot.init_pos), 0.0, 3.0)

    def near_starts(points: np.ndarray) -> np.ndarray:
        points = points.reshape(-1, 3)
        low, high = starts.min(0) - (STRAY, STRAY, STRAY / 5), starts.max(0) + STRAY
        return np.concatenate([starts, points[((points > low) & (points < high)).all(1)]])

    action = near_starts(corners[:, is_subject])
    robot = corners[:, is_robot].reshape(-1, 3)
    everything = np.concatenate([action, robot[np.abs(robot).max(1) < tracer.FAR]])
    cameras = []
    for azimuth in (np.arange(SIDES) + 0.5) * math.tau / SIDES:
        close, wide = (Camera.framing(points, azimuth, aspect) for points in (action, everything))
        cameras.append(wide if wide.distance < WHOLE_ROBOT * close.distance else close)
    areas = np.array(
        [[renderer.areas(poses, camera, TRIAL_SIZE) for poses in _spread(steps, TRIAL_STEPS)] for camera in cameras]
    )
    # At equal distance, and against the best side, so that a small cube counts as much as a cabinet.
    seen = areas[:, :, is_subject] * np.array([camera.distance**2 for camera in cameras])[:, None, None]
    visibility = np.sqrt(seen / seen.max(0).clip(1e-9)).mean((1, 2))
    # Of equally clear views, take one that faces the robot's front at an angle.
    x, y, _ = action.mean(0) - layout.robot.init_pos
    turns = np.array([abs(math.remainder(camera.azimuth - math.atan2(y, x), math.tau)) for camera in cameras])
    return cameras[np.argmax(visibility + 0.15 * np.cos(turns - math.radians(55)))]


def _robot_and_hand(renderer: Renderer, layout: Scene) -> tuple[np.ndarray, np.ndarray]:
    """Masks over the solids. The hand is the links at the robot's ends, and those that they hang from."""
    joints = layout.robot.description.joints
    last = [joint for joint in joints if all(other.parent != joint.child for other in joints)]
    hand = {link for joint in last for link in (joint.parent, joint.child)}
    is_robot, is_hand = np.zeros((2, len(renderer.kinds)), bool)
    for index, body in enumerate(renderer.bodies):
        is_robot[index] = body.uid == layout.robot.uid
        is_hand[index] = is_robot[index] and body.link in hand
    return is_robot, is_hand


def _spread(steps: np.ndarray, count: int) -> np.ndarray:
    return steps[np.unique(np.linspace(0, len(steps) - 1, count).astype(int))]
