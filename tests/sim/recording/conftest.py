import shutil
from pathlib import Path

import pytest

import rltask

DISTURBED = [
    "env.events.mass={func: randomize_rigid_object_mass, params: {entity_cfg: cube, mass_range: [1, 3]}}",
    "env.events.friction={func: randomize_friction, params: {entity_cfg: cube, static_friction_range: [0.4, 1.2]}}",
    "env.events.gains={func: randomize_joint_gains, mode: startup,"
    " params: {entity_cfg: Manipulator, stiffness_scale_range: [0.5, 1.5]}}",
    "env.events.push={func: push_rigid_object, mode: interval,"
    " params: {entity_cfg: cube, velocity_range: [[-0.3, -0.3, 0], [0.3, 0.3, 0]]}}",
]


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parents[2] / "data"


@pytest.fixture(scope="session")
def recorded(data, tmp_path_factory):
    """A half-trained policy in six environments, with random masses, friction, gains and pushes."""
    path = tmp_path_factory.mktemp("recorded") / "push.hdf5"
    overrides = ["id=Recorded-v0", "max_episode_steps=30", *DISTURBED]
    rltask.record(data / "half_trained", path, 12, overrides=overrides, num_envs=6, seed=1, device="cpu")
    return path


@pytest.fixture
def copy(recorded, tmp_path):
    return Path(shutil.copy(recorded, tmp_path / "copy.hdf5"))
