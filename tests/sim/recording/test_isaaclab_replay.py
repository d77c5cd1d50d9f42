"""The steps of Isaac Lab's ``replay_demos.py``, on one of our trajectories."""

import contextlib

import gymnasium as gym
import pytest
import torch
from isaaclab.utils.datasets import HDF5DatasetFileHandler
from isaaclab_tasks.utils.parse_cfg import parse_env_cfg
from sim.training.runs import start

import rltask  # noqa: F401


@pytest.mark.slow
def test_an_episode_replays_to_its_success_with_no_termination_terms(tmp_path):
    arguments = ["RLTask-Stack-v1", "--policy", "demonstration", "--episodes", 1, "--out", tmp_path / "demos.hdf5"]
    assert start("rltask", "record", *arguments).wait() == 0
    (file := HDF5DatasetFileHandler()).open(str(tmp_path / "demos.hdf5"))
    cfg = parse_env_cfg(file.get_env_name(), device="cpu", num_envs=1)
    success, cfg.terminations.success = cfg.terminations.success, None
    cfg.recorders, cfg.terminations = {}, {}
    with contextlib.closing(gym.make(file.get_env_name(), cfg=cfg).unwrapped) as env, torch.inference_mode():
        env.reset()
        episode = file.load_episode(next(iter(file.get_episode_names())), env.device)
        env.reset_to(episode.get_initial_state(), torch.tensor([0]), is_relative=True)
        steps = 0
        while (action := episode.get_next_action()) is not None:
            last, steps = action.unsqueeze(0), steps + 1
            env.step(last)
        for _ in range(env.max_episode_length):
            env.step(last * torch.tensor([0, 0, 0, 0, 1]))
        assert success.func(env, **success.params)[0] and env.episode_step.item() == steps + env.max_episode_length
