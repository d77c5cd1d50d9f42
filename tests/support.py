"""Helpers that all tests share."""

import contextlib
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import gymnasium as gym

import rltask
from rltask.declaration.documents import read_document
from rltask.env import registry

REFERENCE_FILE = registry.CONFIG / "tasks" / "push_cube_configured" / "env.yaml"
_numbers = itertools.count()


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def deployment(**changes):
    """The reference task as a plain dict with a new id. A keyword replaces a root key."""
    return _plain(read_document(REFERENCE_FILE)) | {"id": f"Test{next(_numbers)}-v0"} | changes


@contextlib.contextmanager
def running(data, num_envs=4, modules=(), seed=0, device="cpu", **cfg_changes):
    """A task file on real physics, reset once. A process holds one environment at a time."""
    cfg = rltask.config_to_cfg(data, manager_modules=modules)
    vars(cfg).update(cfg_changes)
    with contextlib.closing(gym.make(data["id"], cfg=cfg, num_envs=num_envs, device=device, seed=seed)) as env:
        env.reset()
        yield env


def page(name):
    return (Path(__file__).parents[1] / "docs" / name).read_text()


def examples(name, language):
    """The code blocks of one page of the docs."""
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.M | re.S)


def command(*arguments, cwd=None, variables=None, timeout=600):
    """Run ``rltask`` in a new process."""
    return subprocess.run(
        [sys.executable, "-m", "rltask", *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | (variables or {}),
        timeout=timeout,
    )
