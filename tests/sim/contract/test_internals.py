"""Isaac Lab's private names are used in one module, and the installed release has each of them."""

import ast
import inspect
import re
from pathlib import Path

import pytest
from support import deployment, running

import rltask
from rltask.simulation import internals

SOURCE = Path(rltask.__file__).parent
PACKAGES = ("isaaclab", "isaaclab_ov", "isaaclab_newton")
SUFFIXES = {"_cfg", "_name"}
"""The ends of parameter names, which Isaac Lab also has as attributes."""


def private_names(tree):
    """Attributes of anything but ``self``, and the names in texts for ``getattr`` and the like."""
    suffixes = {part for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in set(ast.walk(tree)) - suffixes:
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls"):
            yield node.attr
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def used_in(file):
    return {name for name in private_names(ast.parse(file.read_text())) if re.fullmatch(r"_[a-z]\w+", name)} - SUFFIXES


@pytest.fixture(scope="module")
def defined_by_isaaclab():
    folders = [Path(inspect.getfile(__import__(package))).parent for package in PACKAGES]
    text = "".join(file.read_text() for folder in folders for file in folder.rglob("*.py"))
    return set(re.findall(r"(?:def |self\.|cls\.|    )(_[a-z]\w+)(?=\(|:| =)", text))


def test_the_release_defines_every_name_that_is_used(defined_by_isaaclab):
    used = used_in(Path(internals.__file__))
    assert len(used) > 20 and used <= defined_by_isaaclab


def test_no_other_module_uses_one(defined_by_isaaclab):
    others = [file for file in SOURCE.rglob("*.py") if file != Path(internals.__file__)]
    found = {file.name: used_in(file) & defined_by_isaaclab for file in others}
    assert {name: used for name, used in found.items() if used} == {}


def test_the_managers_keep_what_is_read_from_them():
    with running(deployment()) as wrapped:
        env = wrapped.unwrapped
        before = internals.count_substeps(env, 0)
        _, reward, *_ = wrapped.step(wrapped.action_space.sample().clip(-1, 1))
        assert internals.count_substeps(env, 0) == before + env.cfg.decimation
        assert list(internals.term_cfgs(env.reward_manager)) == env.reward_manager.active_terms
        by_term, _, total = internals.reward_buffers(env.reward_manager)
        assert by_term.shape == (4, len(env.reward_manager.active_terms)) and total.equal(reward)
        observations = env.observation_manager
        assert list(internals.observation_terms(observations)) == observations.active_terms["policy"]
        assert len(internals.event_terms(env.event_manager)["reset"]) == len(env.cfg.events)
