"""A reward's gates may combine conditions."""

import torch
from models import cube, hold, task
from sim.terms.workbench import term
from support import running

GATES = {
    "both": ({"when": ["signals.x", "signals.y"]}, lambda x, y, z: x & y),
    "neither": ({"unless": ["signals.x", "signals.y"]}, lambda x, y, z: ~x & ~y),
    "not_both": ({"unless": {"all": ["signals.x", "signals.y"]}}, lambda x, y, z: ~(x & y)),
    "mixed": ({"when": ["signals.z", {"any": ["signals.x", "signals.y"]}]}, lambda x, y, z: z & (x | y)),
}


def test_each_combination_pays_where_it_holds():
    def beyond(axis):
        return term("object_in_region", entity_cfg="cube", region=[[2 * (axis == each) for each in range(3)], [9] * 3])

    env = {
        "rewards": {name: {"func": "constant_reward", **gate} for name, (gate, _) in GATES.items()},
        "events": {"cube": term("randomize_rigid_object_pose", entity_cfg="cube", position_range=[[-1] * 3, [1] * 3])},
    }
    objects, signals = (
        [cube(0.05, (2, 2, 2)) | {"body_type": "kinematic"}],
        dict(zip("xyz", map(beyond, range(3)), strict=True)),
    )
    with running(task({"robot_type": "UR5"}, env=env, rigid_object=objects, rl_task={"signals": signals}), 64) as env:
        hold(env, 0.0, 1)
        sides = (env.state.position("cube") >= 2).unbind(1)
        expected = torch.stack([rule(*sides) for _, rule in GATES.values()], dim=1)
        assert expected.any(0).all() and env.reward_manager.step_rewards.equal(expected.float())
