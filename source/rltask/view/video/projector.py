"""Turns clips into a video that plays in real time."""

import functools
import itertools
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np

from rltask.declaration.deployment import Deployment
from rltask.files import write_atomically
from rltask.mdp.goals import Goal
from rltask.quiet import quiet
from rltask.simulation.machine import own_cores
from rltask.view.meshes import object_body, scene_bodies
from rltask.view.video.backdrop import Backdrop
from rltask.view.video.camera import Camera
from rltask.view.video.captions import Captions
from rltask.view.video.clip import Clip
from rltask.view.video.encoding import encode_video
from rltask.view.video.framing import choose_camera
from rltask.view.video.renderer import Renderer
from rltask.view.video.request import VideoRequest

MAX_RATE = 30
"""Pictures a second. A task that is controlled faster skips steps."""
PAUSE_AT_START, PAUSE_AT_END = 0.3, 1.0
SAMPLE_SIZE = (320, 180)


def render(clips: list[Clip], deployment: Deployment, goals: list[Goal], request: VideoRequest) -> None:
    size, is_gif = request.size, request.path.suffix.lower() == ".gif"
    cameras, renderers = list[Camera](), list[Renderer]()
    # The first use converts the robot's meshes and compiles the kernels, and both say so at length.
    with quiet():
        common = scene_bodies(deployment)

        @functools.cache
        def renderer_with(**shapes: str) -> Renderer:
            own = [
                object_body(deployment, each.uid, shapes[each.uid]) if each.uid in shapes else each for each in common
            ]
            return Renderer(deployment, goals, own)

        for clip in clips:
            renderers.append(renderer := renderer_with(**clip.shapes))
            last = cameras[-1] if cameras else None
            cameras.append(choose_camera(renderer, deployment, clip.poses, size[0] / size[1], last))
    captions = Captions(deployment.id, deployment.max_episode_steps, goals)
    stride = math.ceil(round(1 / deployment.step_dt / MAX_RATE, 6))
    rate = Fraction(1 / (stride * deployment.step_dt)).limit_denominator(1000)

    def played(clip: Clip, camera: Camera, renderer: Renderer) -> Iterator[np.ndarray]:
        backdrop, last = None if clip.viewpoints else Backdrop(renderer, camera, size, clip.poses), len(clip.poses) - 1

        def draw(step: int) -> np.ndarray:
            poses = clip.poses[step]
            return backdrop.picture(poses) if backdrop else renderer.draw(poses, clip.viewpoints[step], size).pixels

        pauses = {0: PAUSE_AT_START, last: PAUSE_AT_END}
        # In batches, since the pool would otherwise draw far ahead of the encoder.
        for steps in itertools.batched([*range(0, last, stride), last], 4 * own_cores()):
            for step, picture in zip(steps, pool.map(draw, steps), strict=True):
                yield from itertools.repeat(captions.draw(picture, clip, step), round(pauses.get(step, 0) * rate) or 1)

    samples = (
        captions.draw(
            renderer.draw(clip.poses[step], clip.viewpoints[step] if clip.viewpoints else camera, SAMPLE_SIZE).pixels,
            clip,
            step,
        )
        for clip, camera, renderer in zip(clips, cameras, renderers, strict=True)
        for step in (0, len(clip.poses) - 1)
    )
    with ThreadPoolExecutor(own_cores()) as pool:
        content = encode_video(
            itertools.chain.from_iterable(map(played, clips, cameras, renderers)), samples, size, rate, is_gif
        )
    write_atomically(request.path, content, request.force)
