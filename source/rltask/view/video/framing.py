"""Chooses the camera of a clip from what happens in it."""

import math

import numpy as np

from rltask.declaration.scene import Scene
from rltask.view.video import tracer
from rltask.view.video.camera import HALF_HEIGHT, Camera, Side
from rltask.view.video.renderer import Renderer

LOW, HIGH = 27, 42
SIDES = [Side(azimuth, elevation) for elevation in (LOW, HIGH) for azimuth in range(15, 360, 30)]
TRIAL_SIZE = (96, 54)
TRIAL_MOMENTS = np.array([0, 0.3, 0.55, 0.8, 1, 1])
"""Shares of the clip at which each side is tried. Its end counts twice."""
MEASURED_STEPS = 100
SMALLEST = 0.055
"""The camera steps back to show the whole robot, until an object or a goal is only this share of the picture high."""
LEAST_RETREAT = 0.3
"""It goes at least this share of the way."""
STRAY_BELOW, STRAY = 0.3, 1.0
"""Metres. What falls or flies further than this from where things started is not followed."""


def choose_camera(renderer: Renderer, layout: Scene, poses: np.ndarray, aspect: float, last: Camera | None) -> Camera:
    """It frames the hand, the objects and the goals, from the side where they are seen best."""
    is_robot, is_hand, is_tip = _robot_and_hand(renderer, layout)
    is_subject = is_hand | (~is_robot & (renderer.kinds != tracer.STATIC))
    corners = np.array([renderer.corners(pose) for pose in poses[:: math.ceil(len(poses) / MEASURED_STEPS)]])
    base = np.array(layout.robot.init_pos)
    starts = np.vstack([_within(corners[0, is_subject], base - tracer.FAR, base + tracer.FAR), base])
    low, high = starts.min(0) - (STRAY, STRAY, STRAY_BELOW), starts.max(0) + STRAY
    action, everything = (_within(corners[:, mask], low, high) for mask in (is_subject, is_subject | is_robot))
    if not len(action):
        return Camera(base, SIDES[0], 3.0)
    extents = np.ptp(renderer.boxes[is_subject & ~is_hand], axis=1).max(1)
    furthest, cameras = extents[extents > 0].min(initial=tracer.FAR) / (2 * HALF_HEIGHT * SMALLEST), []
    for side in SIDES:
        close, wide = (Camera.framing(points, side, aspect) for points in (action, everything))
        retreat = np.clip((furthest - close.distance) / max(wide.distance - close.distance, 1e-6), LEAST_RETREAT, 1)
        cameras.append(close.towards(wide, retreat))

    moments = poses[(TRIAL_MOMENTS * (len(poses) - 1)).astype(int)]
    areas = np.array([[renderer.areas(pose, camera, TRIAL_SIZE) for pose in moments] for camera in cameras])
    # Each thing counts against its own best side: a small cube as much as a cabinet.
    things = (
        areas[:, :, is_subject & ~is_hand],
        *(areas[:, :, mask].sum(2, keepdims=True) for mask in (is_hand, is_tip)),
    )
    # The fingertips count as much as all objects together, since what they touch is seen where they are.
    scores = np.mean([np.sqrt(each / each.max(0).clip(1)).mean((1, 2)) for each in things if each.size], axis=0)
    x, y, _ = action.mean(0) - base
    front = math.degrees(math.atan2(y, x))
    return cameras[np.argmax(scores + [_taste(side, front, last) for side in SIDES])]


def _taste(side: Side, front: float, last: Camera | None) -> float:
    """Of equally clear views, prefer a low one, one at an angle to the robot's front, and that of the last clip."""
    turn = abs(math.remainder(side.azimuth - front, 360))
    is_kept = last is not None and last.side == side
    return 0.05 * (side.elevation == LOW) + 0.06 * math.cos(math.radians(turn - 55)) + 0.06 * is_kept


def _robot_and_hand(renderer: Renderer, layout: Scene) -> tuple[np.ndarray, ...]:
    """Masks over the solids. The tips are the links at a robot's ends. The hand also has their parents."""
    hands, tips = set(), set()
    for uid, robot in layout.all_robots.items():
        joints = robot.description.joints
        last = [joint for joint in joints if all(other.parent != joint.child for other in joints)]
        hands |= {(uid, link) for joint in last for link in (joint.parent, joint.child)}
        tips |= {(uid, joint.child) for joint in last}
    is_robot, is_hand, is_tip = np.zeros((3, len(renderer.kinds)), bool)
    for index, body in enumerate(renderer.bodies):
        is_robot[index] = body.uid in layout.all_robots
        is_hand[index] = (body.uid, body.link) in hands
        is_tip[index] = (body.uid, body.link) in tips
    return is_robot, is_hand, is_tip


def _within(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    points = points.reshape(-1, 3)
    return points[((points >= low) & (points <= high)).all(1)]
