"""Adds the cameras' frames to a trajectory. They are rendered from its states, a few at a time."""

import itertools
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import torch

from rltask.declaration.documents import Place, from_python
from rltask.declaration.overrides import apply_overrides
from rltask.env import registry
from rltask.env.task import DeclaredTask
from rltask.errors import DeclarationError, UserError
from rltask.files import replacing
from rltask.recording.format import FRAMES
from rltask.recording.playback import Playback
from rltask.recording.properties import Properties
from rltask.recording.quantities import SceneQuantities
from rltask.recording.replay_envs import ReplayEnvs
from rltask.recording.trajectory import Trajectory
from rltask.recording.writer import check_trajectory_path
from rltask.simulation.protocol import Env

STEPS_AT_ONCE, PIXELS_AT_ONCE = 16, 2**21
"""Each environment shows one step of the episode."""


def add_frames(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    overrides: Sequence[str] = (),
    *,
    device: str | None = None,
    task: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Write a copy of a trajectory with frames in place of any that it has. ``overrides`` may change ``sensor``."""
    check_trajectory_path(Path(out), force)
    trajectory = Trajectory(file)
    filmed = _with_cameras(trajectory.task(task), overrides)
    cameras, count = filmed.deployment.cameras, 0
    pixels = sum(camera.width * camera.height for camera in cameras.values())
    shapes = {each.index: [*trajectory.shapes(each, filmed.deployment).values()] for each in trajectory}
    with (
        replacing(Path(out).resolve(), force) as partial,
        ReplayEnvs(trajectory, filmed, device, 0, min(STEPS_AT_ONCE, max(1, PIXELS_AT_ONCE // pixels))) as envs,
        torch.no_grad(),
    ):
        shutil.copyfile(file, partial)
        with h5py.File(partial, "r+") as copy:
            if copy.id.links.exists(FRAMES.encode()):
                del copy[FRAMES]
            copy.attrs["cameras"] = json.dumps({uid: each.model_dump(mode="json") for uid, each in cameras.items()})
            for episode in map(trajectory.episode, sorted(shapes, key=shapes.__getitem__)):
                if envs.open_for(episode):
                    envs.env.reset()
                playback = Playback(envs.env, SceneQuantities(envs.env), Properties(envs.env), episode, file)
                _render(envs.env, playback, copy.create_group(f"{FRAMES}/demo_{episode.index}"))
                count += playback.length
    return {"file": str(out), "episodes": len(trajectory), "steps": count, "cameras": list(cameras)}


def _with_cameras(task: DeclaredTask, overrides: Sequence[str]) -> DeclaredTask:
    if other := [each for each in overrides if each.partition("=")[0].partition(".")[0] != "sensor"]:
        raise UserError(f"'{other[0]}' would change what was recorded. Only `sensor` can be overridden.")
    if overrides:
        # The recorded cameras stay unless one of their uid is given, since the task's terms name them.
        document = from_python(recorded := task.portable, Place("the recorded task"))
        if problems := apply_overrides(document, overrides):
            raise DeclarationError(problems)
        if isinstance(given := document["sensor"], list):
            uids = [each.get("uid") for each in given if isinstance(each, dict)]
            document = from_python(
                recorded | {"sensor": [*given, *(each for each in recorded["sensor"] if each["uid"] not in uids)]},
                Place("the cameras"),
            )
        task = registry.read_task(document)
    if not task.deployment.sensor:
        example = "sensor=[{uid: front, extrinsics: {eye: [1, 0, 0.6], target: [0.4, 0, 0]}}]"
        raise UserError(f"{task.id} has no camera. Give one, as in '{example}'.")
    return task


def _render(env: Env, playback: Playback, group: h5py.Group) -> None:
    everyone = env.select_envs(None)
    playback.restore(everyone)
    for steps in itertools.batched(range(playback.length), env.num_envs):
        with env.store.caching():
            playback.place(everyone, (everyone + steps[0]).clamp_max(steps[-1]))
            for uid, camera in env.layout.cameras.items():
                for kind in camera.kinds:
                    images = env.cameras.capture(uid)[kind][: len(steps)].cpu().numpy()
                    frames = group.require_dataset(
                        f"{uid}/{kind}",
                        (playback.length, *images.shape[1:]),
                        images.dtype,
                        chunks=(1, *images.shape[1:]),
                        compression="gzip",
                        shuffle=True,
                        fletcher32=True,
                    )
                    frames[steps[0] : steps[-1] + 1] = images
