"""Each test fails once upstream no longer needs the workaround, which can then be deleted."""

import dataclasses
from unittest import mock

import pytest
import warp as wp
from isaaclab_ov._runtime import import_ovphysx
from isaaclab_ov.physics import OvPhysxCfg
from sim.contract.scenarios import still
from support import deployment, running

from rltask.simulation import workarounds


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
