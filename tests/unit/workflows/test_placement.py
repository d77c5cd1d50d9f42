"""Which devices, environments and workers a training gets, on a machine that claims four GPUs and four cores."""

from types import SimpleNamespace

import pytest
import torch

from rltask import UserError
from rltask.simulation import machine
from rltask.training.placement import place, place_again


@pytest.fixture(autouse=True)
def big_machine(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(machine, "machine_cores", lambda: 4)
    monkeypatch.setattr(machine, "WORKER_BYTES", 1)


@pytest.mark.parametrize(
    ("asked", "placed"),
    [
        ((None, None, None), ("cuda:0", 16_384, 4)),
        (("cuda", None, 2), ("cuda:0", 8192, 2)),
        (("cuda:2", None, None), ("cuda:2", 4096, 1)),
        (("cpu", None, 3), ("cpu", 510, 3)),
    ],
)
def test_a_new_run(asked, placed):
    assert place(*asked) == placed


@pytest.mark.parametrize(
    ("asked", "message"),
    [(("cuda:2", None, 2), "CUDA_VISIBLE_DEVICES"), ((None, None, 5), "has 4 CUDA"), (("cpu", 9, 2), "equally")],
)
def test_what_cannot_be_placed_is_refused(asked, message):
    with pytest.raises(UserError, match=message):
        place(*asked)


@pytest.mark.parametrize(
    ("began", "asked", "placed"),
    [
        (("cuda:2", 1), (None, None), ("cuda:2", 1)),
        (("cuda:0", 2), (None, None), ("cuda:0", 2)),
        (("cuda:0", 8), (None, None), ("cuda:0", 4)),
        (("cuda:2", 1), (None, 2), ("cuda:0", 2)),
        (("cuda:7", 1), (None, None), ("cuda:0", 4)),
        (("cuda:0", 2), ("cuda:1", None), ("cuda:1", 1)),
        (("cuda:0", 1), ("cpu", None), ("cpu", 4)),
        (("cpu", 1), (None, None), ("cpu", 1)),
        (("cpu", 1), ("cpu", None), ("cpu", 1)),
    ],
)
def test_a_resumed_run_keeps_its_device_and_workers_where_it_can(began, asked, placed):
    info = SimpleNamespace(device=began[0], workers=began[1], num_envs=1024)
    assert place_again(info, *asked) == (placed[0], 1024, placed[1])
