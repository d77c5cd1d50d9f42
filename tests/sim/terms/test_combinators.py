"""Random trees of conditions, with random resets, against a plain reference that follows one environment."""

from types import ModuleType

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sim.terms.workbench import term, workbench
from support import running

from rltask import ConditionResult
from rltask.env.managers.conditions import ConditionManager
from rltask.env.registry import read_task
from rltask.env.term_cfgs import TermAssembler

ENVS, LEAVES = 6, 4


def scripted(env, index: int):
    """What the test put in ``env.extensions``: 1 holds, 0 does not, and -1 holds but is invalid."""
    value = torch.as_tensor(env.extensions["script"][index])
    return ConditionResult(value != 0, value >= 0)


TERMS = ModuleType("scripted_terms")
TERMS.scripted = scripted


def leaf(index):
    return term("scripted", index=index)


def combined(children):
    several = st.lists(children, min_size=1, max_size=3)
    return st.one_of(
        st.builds(
            lambda func, parts: term(func, conditions=parts), st.sampled_from(["sequence", "all", "any"]), several
        ),
        st.builds(
            lambda parts, n: term("at_least", conditions=parts, count=min(n, len(parts))), several, st.integers(1, 3)
        ),
        st.builds(lambda func, part: term(func, condition=part), st.sampled_from(["not", "ever"]), children),
        st.builds(lambda part, steps: term("held_for", condition=part, steps=steps), children, st.integers(1, 3)),
        st.builds(lambda parts: term("sequence", conditions=parts), several),
    )


class Reference:
    def __init__(self, block):
        self.func, self.params, self.count = block["func"], block["params"], 0
        parts = self.params.get("conditions") or ([self.params["condition"]] if "condition" in self.params else [])
        self.parts = [Reference(part) for part in parts]

    def step(self, leaves, begun=True):
        """Whether it is satisfied, and whether it is valid."""
        if self.func == "scripted":
            return leaves[self.params["index"]] == 1, leaves[self.params["index"]] >= 0
        results = [
            part.step(leaves, begun and (self.func != "sequence" or index <= self.count))
            for index, part in enumerate(self.parts)
        ]
        holds, valid = [result[0] for result in results], all(result[1] for result in results)
        if self.func == "held_for":
            self.count = self.count + 1 if holds[0] and begun else 0
            satisfied = self.count >= self.params["steps"]
        elif self.func == "ever":
            satisfied = self.count = self.count or (holds[0] and begun)
        elif self.func == "sequence":
            if self.count < len(holds) and begun and valid and holds[self.count]:
                self.count += 1
            satisfied = self.count == len(holds) and holds[-1]
        else:
            enough = sum(holds) >= self.params.get("count", 0)
            satisfied = {"all": all(holds), "any": any(holds), "not": not holds[0], "at_least": enough}[self.func]
        return satisfied and valid, valid


@pytest.fixture(scope="module")
def env():
    inner = term("sequence", conditions=[leaf(1), leaf(2)])
    stages = {"first": leaf(0), "inner": inner, "last": term("held_for", steps=2, condition=leaf(3))}
    task = {"success": {"task": term("sequence", conditions=stages)}, "end_on_success": False}
    rewards = {
        "stage": term("stage_reward", condition_name="success.task"),
        "inner_stage": term("stage_reward", condition_name="success.task.inner"),
        "when": term("constant_reward") | {"when": "success.task.first", "weight": 2},
        "once": term("constant_reward") | {"when": "success.task.first", "once": True},
        "unless": term("constant_reward") | {"when": "success.task.first", "unless": "success.task.last"},
        "success": term("success_reward"),
    }
    observations = {"stage": term("outcome_value", name="success.task.stage")}
    block = {"rewards": rewards, "observations": observations, "default_observations": []}
    with running(workbench(block, task), ENVS, [TERMS]) as env:
        yield env


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    tree=combined(st.recursive(st.integers(0, LEAVES - 1).map(leaf), combined, max_leaves=5)), seed=st.integers(0, 999)
)
def test_random_trees(env, tree, seed):
    task = read_task(workbench({}, {"success": {"tree": tree}}), modules=[TERMS])
    manager = ConditionManager(TermAssembler(task.deployment, task.terms).rl_task().named_conditions(), env)
    references, random = [Reference(tree) for _ in range(ENVS)], np.random.default_rng(seed)
    for _ in range(25):
        script = env.extensions["script"] = random.choice([1, 0, -1], (LEAVES, ENVS), p=[0.7, 0.26, 0.04])
        result = manager.compute()["success.tree"]
        expected = [reference.step(script[:, env_id]) for env_id, reference in enumerate(references)]
        assert list(zip(result.satisfied.tolist(), result.valid.tolist(), strict=True)) == expected
        if metric := {"sequence": "stage", "held_for": "held_steps"}.get(tree["func"]):
            assert result.metrics[metric].tolist() == [reference.count for reference in references]
        envs = np.flatnonzero(random.random(ENVS) < 0.08)
        manager.reset(torch.from_numpy(envs))
        for env_id in envs:
            references[env_id] = Reference(tree)


def test_staged_and_gated_rewards(env):
    # Leaves, then the stage and each reward in the order declared.
    timeline = [
        ([0, 1, 1, 1], 0, [0, 0, 0, 0, 0, 0]),
        ([1, 1, 1, 1], 1, [1, 0, 2, 1, 1, 0]),
        ([1, 1, 1, 1], 1, [0, 1, 2, 0, 1, 0]),
        ([0, 0, 1, 1], 2, [1, 1, 0, 0, 0, 0]),
        ([1, 0, 0, 1], 2, [0, 0, 2, 0, 1, 0]),
        ([1, 0, 0, 1], 3, [1, 0, 2, 0, 0, 1]),
        ([0, 0, 0, 1], 3, [0, 0, 0, 0, 0, 1]),
        ([0, 0, 0, 0], 3, [0, 0, 0, 0, 0, 0]),
    ]
    for _episode in range(2):
        observations, _ = env.reset()
        assert not observations["policy"].any()
        for leaves, stage, rewards in timeline:
            env.extensions["script"] = np.outer(leaves, np.arange(ENVS) == 2)
            observations, _, terminated, _, info = env.step(torch.zeros(ENVS, 6))
            assert observations["policy"][:, 0].tolist() == [0, 0, stage, 0, 0, 0]
            assert info["metrics"]["success.task.stage"][2] == stage
            assert env.reward_manager.step_rewards[2].tolist() == rewards
            assert not terminated.any()
