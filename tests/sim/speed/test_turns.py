import torch
from isaaclab.utils.math import quat_box_minus, random_orientation

from rltask.simulation.frames import Turns


def test_the_rotation_vector_is_isaac_labs_for_any_pair_and_either_sign():
    torch.manual_seed(0)
    own, wanted = random_orientation(500, "cpu"), random_orientation(500, "cpu")
    wanted[:2] = torch.stack([own[0], -own[1]])
    turns = Turns("cpu").between(own, wanted)
    assert torch.allclose(turns, quat_box_minus(wanted, own), atol=1e-5) and turns[:2].abs().max() < 1e-6
