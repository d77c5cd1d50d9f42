"""The examples in the format's page load, and its defaults are the real ones."""

import re
import shlex

from support import examples, page
from unit.declaration.files import load

from rltask.declaration.agent import Agent
from rltask.declaration.deployment import Deployment, Env
from rltask.declaration.physics import PhysicsConfig
from rltask.declaration.robot import Robot
from rltask.declaration.scene import RigidObject
from rltask.declaration.terms import EventTerm, ObservationTerm, RewardTerm
from rltask.runs.selection import select

TASK, _, AGENT = examples("format.md", "yaml")


def test_the_listed_agent_defaults_are_the_defaults(file):
    file(TASK)
    assert select(file(AGENT, "agents/ppo.yaml")).agent.model_dump() == Agent(deployment="../env.yaml").model_dump()


def test_each_listed_override_applies(file):
    listed = [shlex.split(text)[0] for text in re.findall(r"^\| `('?[\w.]+=.*?)` \|", page("format.md"), re.M)]
    assert len(listed) == 6
    assert list(load(file(TASK), *listed[:-1]).env.rewards) == ["time"]


def test_every_key_is_on_the_page():
    words = set(re.findall(r"\w+", page("format.md")))
    models = (Deployment, Env, PhysicsConfig, Robot, RigidObject, ObservationTerm, RewardTerm, EventTerm, Agent)
    assert [key for model in models for key in model.model_fields if key not in words] == []
