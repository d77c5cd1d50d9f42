"""Times many meshes, self-collision and the two renderers: ``python scripts/time_scenes.py``."""

import contextlib
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import av
import numpy as np
import torch
import trimesh

from rltask.cli.filming import prepare_film
from rltask.env import registry
from rltask.env.task import open_env
from rltask.rollout.evaluation import evaluate
from rltask.runs.selection import select

ENVS, MESHES = 512, 100
FILM_CAMERA = "sensor=[{uid: film, width: 960, height: 540, extrinsics: {eye: [1.5, -1, 0.9], target: [0.3, 0, 0.3]}}]"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(repeats))


@contextlib.contextmanager
def opened(task_id: str, overrides: list[str], envs: int = ENVS) -> Iterator[Any]:
    task = registry.find(task_id, overrides)
    with open_env(task, task.env_cfg("cpu"), envs, 0) as env:
        env.reset()
        yield env


def step(env: Any) -> None:
    env.step(torch.rand(env.action_space.shape) * 2 - 1)


def time_meshes(folder: Path) -> None:
    """The shipped shapes, most of which are concave, and random convex ones. The first start fills the caches."""
    shutil.copytree(registry.CONFIG / "assets" / "shapes", folder)
    meshes = sorted(path for path in folder.rglob("*") if path.suffix in (".obj", ".stl"))
    for index in range(MESHES - len(meshes)):
        points = np.random.default_rng(index).uniform(-0.025, 0.025, (30, 3))
        trimesh.convex.convex_hull(points).export(folder / f"hull_{index}.stl")
    for label, path in (("one mesh", meshes[0]), (f"{MESHES} meshes", folder)):

        def start(path: Path = path) -> None:
            with opened("RLTask-PickAny-v1", [f"rigid_object.0.shape.fpath={path}", "rigid_object.0.held_out=null"]):
                pass

        start()
        print(f"Start with {label}: {seconds(start):.1f} s", flush=True)


def time_self_collision() -> None:
    for task_id in ("RLTask-PushCube-v1", "RLTask-PickPlace-v1"):
        for is_on in (False, True):
            with opened(task_id, [f"robot.self_collision={is_on}".lower()]) as env:
                taken = seconds(lambda env=env: step(env), 60)
            print(f"Step of {task_id}, self-collision {is_on}: {1e3 * taken:.1f} ms", flush=True)


def time_renderers(video: Path) -> None:
    selection = select("RLTask-PickPlace-v1", [FILM_CAMERA])
    film = prepare_film(selection.task, video, 1, None, 960, False, "film")
    assert film is not None
    evaluate(selection, 1, policy="demonstration", watch=film.watch_evaluation)
    taken = seconds(film.write)
    with av.open(video) as written:
        frames = written.streams.video[0].frames
    print(f"Ray tracer, encoding included: {1e3 * taken / frames:.0f} ms for each of {frames} frames")
    with opened("RLTask-PickPlace-v1", [FILM_CAMERA], 1) as env:
        taken = seconds(lambda: (step(env), env.cameras.capture("film")), 15)
    print(f"Newton's renderer: {1e3 * taken:.0f} ms a frame")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_meshes(Path(scratch, "meshes"))
        time_self_collision()
        time_renderers(Path(scratch, "film.mp4"))
