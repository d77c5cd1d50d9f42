import pytest
import torch

from rltask import UserError
from rltask.env import registry
from rltask.env.physics_cfg import physics_cfg, size_gpu_buffers
from rltask.simulation import machine


@pytest.mark.parametrize(
    ("cores", "envs", "workers", "threads"),
    [(2, 512, 2, 2), (2, 1, 1, 0), (2, 50, 1, 0), (6, 512, 4, 6), (64, 512, 8, 16), (4, 509, 1, 4), (1, 512, 1, 0)],
)
def test_workers_and_threads_fit_the_cores_and_the_envs(monkeypatch, cores, envs, workers, threads):
    monkeypatch.setattr(machine, "machine_cores", lambda: cores)
    monkeypatch.setattr(machine, "WORKER_BYTES", 1)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert (machine.default_workers("cpu", envs), machine.default_physx_threads(envs)) == (workers, threads)


@pytest.mark.parametrize(("value", "threads"), [("3", 3), ("2,1", 2), ("", 8), ("0", 8)])
def test_omp_num_threads_is_respected(monkeypatch, value, threads):
    monkeypatch.setattr(machine, "machine_cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert machine.own_cores() == machine.default_physx_threads(4096) == threads


def test_cuda_is_chosen_when_present_with_thousands_of_envs_and_a_worker_per_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    cfg = registry.find("RLTask-PushCube-v1").env_cfg()
    assert (cfg.sim.device, cfg.scene.num_envs, machine.default_workers("cuda:0", None)) == ("cuda:0", 4096, 4)
    assert cfg.scene.replicate_physics and cfg.scene.filter_collisions
    with pytest.raises(UserError, match="has 4 CUDA"):
        machine.resolve_device("cuda:4")


def test_gpu_buffers_grow_with_the_envs_on_both_physx_backends():
    physics = physics_cfg(registry.find("RLTask-PushCube-v1").deployment)
    floor = physics.ovphysx.gpu_max_rigid_patch_count
    size_gpu_buffers(physics, bodies=10)
    assert physics.ovphysx.gpu_max_rigid_patch_count == floor
    size_gpu_buffers(physics, bodies=10 * 16_384)
    assert physics.ovphysx.gpu_max_rigid_patch_count == physics.isaacsim_physx.gpu_max_rigid_patch_count > 4 * floor
