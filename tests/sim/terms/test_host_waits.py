"""No built-in term makes the host wait for the device, which the operations that it runs show on any device."""

import runpy
from pathlib import Path

import torch
from support import running
from torch.utils._python_dispatch import TorchDispatchMode

from rltask.mdp.table import BUILTINS

SCRIPT = Path(__file__).parents[3] / "scripts" / "time_terms.py"
ON_THE_HOST = {"randomize_rigid_object_mass", "randomize_friction", "randomize_joint_gains"}
# Isaac Lab's camera waits while it finds out which of its images are out of date.
ON_THE_HOST |= {"camera_image"}
WAITS = ("_local_scalar_dense", "nonzero", "masked_select", "unique", "equal", "_linalg_check_errors", "lift_fresh")


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        indices = args[1] if "aten.index." in str(func) or "index_put" in str(func) else ()
        by_mask = any(index is not None and index.dtype == torch.bool for index in indices)
        self.names.append("nonzero" if by_mask else str(func))
        return func(*args, **kwargs or {})


def operations(script, envs):
    found = {}
    with running(script["with_every_term"]() | {"id": "EveryTerm-v0"}, envs) as env:
        for name, call in script["calls"](env).items():
            call()
            with Operations() as recorded:
                call()
            found[name] = recorded.names
    return found


def test_no_term_waits_for_the_device_or_loops_over_envs():
    script = runpy.run_path(str(SCRIPT))
    few, many = operations(script, 11), operations(script, 31)
    assert few.keys() == {name for terms in BUILTINS.values() for name in terms}
    for name in few.keys() - ON_THE_HOST:
        assert few[name] == many[name], name
        assert not [operation for operation in few[name] if any(wait in operation for wait in WAITS)], name
