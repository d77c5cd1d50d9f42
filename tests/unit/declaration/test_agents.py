"""Agent files, and how a TASK argument finds its task and agent."""

import pytest
from unit.declaration.files import MINIMAL, edited, problems

from rltask import UserError
from rltask.declaration.agent import EXAMPLE, Agent
from rltask.runs.selection import select

AGENT = "deployment: ../env.yaml\nnum_steps_per_env: 12\nalgorithm: {learning_rate: 1e-4}\n"


def test_an_agent_file_names_its_deployment_and_leaves_the_rest_to_defaults(file):
    file()
    selection = select(file(AGENT, "agents/quick.yaml"), ["max_episode_steps=9", "agent.seed=2"])
    agent = selection.agent
    assert (selection.task.id, selection.task.deployment.max_episode_steps) == ("Minimal-v0", 9)
    assert (agent.num_steps_per_env, agent.algorithm.learning_rate, agent.seed) == (12, 1e-4, 2)
    assert agent.algorithm.gamma == Agent().algorithm.gamma


def test_an_agent_file_may_name_an_id(file):
    assert select(file("deployment: RLTask-PushCube-v1\nseed: 1\ndevice: cpu\n")).task.id == "RLTask-PushCube-v1"


def test_a_deployment_takes_the_ppo_file_beside_it_only_if_that_names_it(file):
    file(AGENT, "agents/ppo.yaml")
    assert select(file()).agent.num_steps_per_env == 12
    assert select(file(name="other.yaml")).agent == Agent()


def test_an_embodichain_agent_file_is_refused_with_an_example_that_loads(file):
    (problem,) = problems(
        file("trainer: {gym_config: env.json}\npolicy: {name: actor_critic}\nalgorithm: {name: ppo}\n")
    )
    assert "another trainer" in problem.message and EXAMPLE in problem.message
    file()
    assert select(file(EXAMPLE, "agents/ppo.yaml")).agent.algorithm.gamma == 0.97


@pytest.mark.parametrize(
    ("text", "line", "key", "words"),
    [
        (edited("learning_rate", "learnin_rate", AGENT), 3, "algorithm.learnin_rate", "Did you mean 'learning_rate'"),
        (AGENT + "experiment_name: ../out\n", 4, "experiment_name", "not allowed"),
        (AGENT + "actor: {class_name: 'os:system'}\n", 4, "actor.class_name", "not allowed"),
        (edited("../env.yaml", "env.yaml", AGENT), 1, "deployment", "there is no file"),
        (edited("../env.yaml", "RLTask-PushCube-v9", AGENT), 1, "deployment", "Did you mean 'RLTask-PushCube-v1'"),
        (AGENT + "obs_groups: {critic: [critic]}\n", 4, "obs_groups.critic[0]", "no group 'critic'"),
        ("num_steps_per_env: 12\n", 1, "deployment", "expected the path"),
    ],
    ids=["key", "path", "code", "file", "id", "group", "no task file"],
)
def test_a_mistake_in_an_agent_file_is_located(file, text, line, key, words):
    file()
    (problem,) = problems(path := file(text, "agents/quick.yaml"))
    assert (problem.file, problem.line, problem.key) == (str(path), line, key) and words in problem.message


def test_problems_of_the_agent_and_its_deployment_come_together(file):
    file(MINIMAL + "seed: x\n")
    assert {problem.key for problem in problems(file(AGENT + "clip: 1\n", "agents/quick.yaml"))} == {"seed", "clip"}


@pytest.mark.parametrize(("source", "words"), [(".", "folder without run.json"), ("absent.pt", "No such file")])
def test_an_argument_that_is_no_task(source, words):
    with pytest.raises(UserError, match=words):
        select(source)
