"""A step waits for the device once, to learn which environments ended, has no loop over environments, and none over
pairs of terms.
"""

import cProfile

import pytest
import torch
from sim.contract.host_waits import counting
from sim.contract.scenarios import cube_position, still
from support import deployment, running

from rltask.env import registry

STEPS = (
    "plain",
    "interval event",
    "half the environments succeed",
    "interval event in half the environments",
    "time limit",
)
PUSH = {"entity_cfg": "cube", "velocity_range": [[0, 0, 0], [0.1, 0.1, 0]]}


def reference():
    return deployment()


def table_task():
    return registry.read_task(registry.defaults["RLTask-PushCube-v1"]).deployment.resolved()


def tallies(make, num_envs):
    data = make() | {"id": deployment()["id"], "max_episode_steps": len(STEPS)}
    data["env"]["events"]["push"] = {
        "func": "push_rigid_object",
        "mode": "interval",
        "interval_step": 2,
        "params": PUSH,
    }
    counted = {}
    with running(data, num_envs) as env:
        action = still(env)
        # The first round fills the caches of constants.
        for step in STEPS * 2:
            if step == "plain":
                env.reset()
            if step == "half the environments succeed":
                env.targets["goal_pose"][::2, :3] = cube_position(env)[::2]
            with counting() as counted[step]:
                _, _, terminated, truncated, _ = env.step(action)
            ended = num_envs // 2 if step in ("half the environments succeed", "time limit") else 0
            assert (terminated | truncated).sum() == ended
    return counted


@pytest.fixture(scope="module")
def counts():
    return {(make, envs): tallies(make, envs) for make, envs in ((reference, 2), (reference, 24), (table_task, 2))}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("make", [reference, table_task])
def test_a_step_waits_for_the_device_exactly_once(counts, make, step):
    waits = counts[make, 2][step].waits
    assert len(waits) == 1, "\n".join(waits)


@pytest.mark.parametrize("step", STEPS)
def test_the_number_of_operations_does_not_grow_with_the_envs(counts, step):
    assert counts[reference, 2][step].operations == counts[reference, 24][step].operations


def calls_in_a_step_that_resets(copies):
    data = deployment(max_episode_steps=1)
    for owner, key in ((data["rl_task"], "success"), (data["rl_task"], "failure"), (data["env"], "rewards")):
        owner[key] = {f"{name}{copy}": term for name, term in owner[key].items() for copy in range(copies)}
    for copy in range(copies):
        data["env"]["events"][f"push{copy}"] = {"func": "push_rigid_object", "params": PUSH}
        value = {"func": "outcome_value", "params": {"name": f"success.goal{copy}.distance"}}
        data["env"]["observations"][f"distance{copy}"] = value
    with running(data, 2) as env:
        env.step(still(env))
        with cProfile.Profile() as profile:
            env.step(still(env))
    return sum(entry.callcount for entry in profile.getstats())


def test_each_further_term_costs_the_same():
    one, ten, hundred = map(calls_in_a_step_that_resets, (1, 10, 100))
    assert (hundred - ten) / 90 == pytest.approx((ten - one) / 9, rel=0.05)


@pytest.mark.parametrize(
    "operation",
    [
        lambda x: x.sum().item(),
        lambda x: bool(x.any()),
        lambda x: x.nonzero(),
        lambda x: torch.where(x > 1),
        lambda x: x.cpu().numpy(),
        lambda x: x.tolist(),
        lambda x: x[x > 1],
        lambda x: x.unique(),
        lambda x: x[[0, 1]],
        lambda x: x.__setitem__(x.clone(), 0),
        lambda x: torch.tensor([1.0], device=x.device),
    ],
)
def test_the_counter_sees_each_kind_of_wait(operation):
    values = torch.arange(4)
    with counting() as tally:
        operation(values)
    assert len(tally.waits) == 1
