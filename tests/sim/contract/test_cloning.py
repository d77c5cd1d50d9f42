"""On a GPU, Isaac Lab has PhysX clone the environments.

PhysX can do that on a CPU too, so the result can be checked here.
"""

import torch
from isaaclab.sim import SimulationContext
from isaaclab_ov.physics import ovphysx_manager
from sim.contract.scenarios import check_contacts_and_efforts


def test_envs_that_physx_clones_behave_like_those_parsed_from_usd(monkeypatch):
    stock, results, clones = ovphysx_manager._serialize_stage, [], []
    for parses_every_row in (True, False):

        def serialize(stage, recipes, *_, full_stage=parses_every_row):
            text, clones[:] = stock(stage, recipes, full_stage, SimulationContext.instance().get_clone_plan())
            return text, clones

        monkeypatch.setattr(ovphysx_manager, "_serialize_stage", serialize)
        results.append(check_contacts_and_efforts(3, "cpu"))
        assert bool(clones) != parses_every_row
    assert torch.equal(*results)
