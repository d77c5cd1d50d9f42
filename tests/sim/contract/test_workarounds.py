"""Each test fails once upstream no longer needs the workaround, which can then be deleted."""

import dataclasses
import subprocess
import sys
from unittest import mock

import pytest
import warp as wp
from isaaclab_ov._runtime import import_ovphysx
from isaaclab_ov.physics import OvPhysxCfg
from sim.contract.scenarios import still
from support import deployment, running

from rltask.simulation import workarounds

UNCALMED = """
import contextlib, pathlib, re, time
import gymnasium as gym
from rltask.simulation import backend

def wake_ups():
    files = pathlib.Path("/proc/self/task").glob("*/status")
    return sum(int(re.search(r"^voluntary_ctxt_switches:(.*)", file.read_text(), re.M)[1]) for file in files)

backend.calm_background_threads = contextlib.nullcontext
with contextlib.closing(gym.make("RLTask-PushCube-v1", num_envs=1, device="cpu")):
    before = wake_ups()
    time.sleep(1)
    print("wake-ups:", wake_ups() - before, flush=True)
"""


@pytest.fixture(scope="module")
def requests():
    """What an environment asks of Warp and of ovphysx while it starts. Both still do the real work."""
    workarounds.allow_running_without_cuda()
    ovphysx, device = import_ovphysx(), type(wp.get_device("cpu"))
    with (
        mock.patch.object(device, "get_allocator", autospec=True, side_effect=device.get_allocator) as allocator,
        mock.patch.object(ovphysx, "PhysXConfig", wraps=ovphysx.PhysXConfig) as config,
        running(deployment(), num_envs=1, physx_threads=1) as env,
    ):
        env.step(still(env))
    return allocator, config


def test_allow_running_without_cuda_is_still_needed(requests):
    if wp.is_cuda_available():
        pytest.skip("the fault shows only without a CUDA driver")
    from warp._src.context import CpuPinnedAllocator

    assert any(call.kwargs.get("pinned") or True in call.args[1:] for call in requests[0].call_args_list)
    with pytest.raises(RuntimeError, match="Failed to allocate"):
        CpuPinnedAllocator(wp.get_device("cpu")).allocate(64)


def test_physx_threads_is_still_needed_and_still_reaches_ovphysx(requests):
    assert not [field.name for field in dataclasses.fields(OvPhysxCfg) if "thread" in field.name]
    assert requests[1].call_args.kwargs["num_threads"] == 1


@pytest.mark.slow
def test_calm_background_threads_is_still_needed():
    """In a process of its own, since the polling thread could outlive its environment."""
    output = subprocess.run([sys.executable, "-c", UNCALMED], capture_output=True, text=True, check=True).stdout
    assert int(output.partition("wake-ups:")[2].split()[0]) > 1000
