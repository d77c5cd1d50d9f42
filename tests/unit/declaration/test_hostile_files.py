"""A stranger's file meets limits, runs no code, and never causes a traceback."""

import copy
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import deployment
from unit.declaration.files import MINIMAL, REFERENCE, edited, problems

from rltask import DeclarationError
from rltask.declaration import syntax
from rltask.declaration.documents import Place, parse_document
from rltask.env import registry

DOUBLING = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
BEYOND_LIMITS = {
    "size": ("#" * syntax.MAX_BYTES + "\n" + MINIMAL, "256,000 bytes"),
    "nesting": ("id: " + "[" * 100_000, "64 deep"),
    "nesting by aliases": ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(70)), "64 deep"),
    "an alias of itself": ("id: &id [*id]", "contains itself"),
    "alias expansion": (DOUBLING, "10,000 keys and values"),
    "aliases of long text": (f"a: &a {'x' * 100_000}\nb: [*a, *a, *a]", "256,000 characters"),
    # The bracket is never closed, so this passes only if the parser stops at the limit.
    "values": ("id: [" + "1," * 100_000, "10,000 keys and values"),
    "digits": ("seed: 0x" + "f" * 10_000, "not a valid int"),
}


@pytest.mark.parametrize("limit", BEYOND_LIMITS)
def test_limits(file, limit):
    text, words = BEYOND_LIMITS[limit]
    (problem,) = problems(file(text))
    assert words in problem.message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("physx", "!!python/object/apply:planted.run []"),
        ("physx", "!!python/name:planted.run"),
        ("physx", "!include planted.py"),
        ("success_reward", "planted.run"),
        ("success_reward", "'planted:run'"),
        ("success_reward", "planted.py"),
        ("physx", "physx\nmanager_modules: [planted]"),
        ("store_key: goal_pose", "store_key: 'planted:run'"),
    ],
)
def test_a_file_cannot_name_code(file, tmp_path, monkeypatch, old, new):
    file("def run(env=None): ...", "planted.py")
    monkeypatch.syspath_prepend(tmp_path)
    assert problems(file(edited(old, new)))
    assert not any(
        str(getattr(module, "__dict__", {}).get("__file__")).endswith("planted.py") for module in sys.modules.values()
    )


def test_a_message_shows_control_characters_as_text(file):
    found = problems(file(edited("weight: 10", '"\\e[2Jweight": 10', edited("cfg: cube}}", 'cfg: "\\e[2J"}}'))))
    assert len(found) == 2 and all(str(problem).isprintable() and "\\x1b[2J" in str(problem) for problem in found)


def paths(value, path=()):
    if path:
        yield path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths(item, (*path, key))


RESOLVED = registry.read_task(deployment()).deployment.resolved()
JUNK = [None, True, False, 0, -1, 2.5, 1e300, 10**30, float("nan"), "", " ", "cube", "tcp", "a/b", "(", "\0", "a" * 300]
JUNK += [[], {}, [None], [[]], [{}], [0, 0], [[1], [2, 3]], {"uid": []}, {"func": {}}, {1: 2}, {None: None}, ["cube"]]
QUICK = settings(max_examples=150, derandomize=True, database=None, deadline=None)


def located_error_or_valid_task(read):
    try:
        loaded = registry.read_task(read()).deployment
    except DeclarationError as error:
        assert error.problems and all(problem.file and problem.message for problem in error.problems)
        return error.problems
    assert registry.read_task(loaded.resolved()).deployment.fingerprint == loaded.fingerprint
    return []


def damaged(path, how, junk):
    data = parent = copy.deepcopy(RESOLVED)
    for key in path[:-1]:
        parent = parent[key]
    if how == "replace":
        parent[path[-1]] = junk
    else:
        value = parent.pop(path[-1])
        if how == "rename" and isinstance(parent, dict) and not isinstance(junk, list | dict):
            parent[junk] = value
    return data


@QUICK
@given(st.sampled_from(list(paths(RESOLVED))), st.sampled_from(["replace", "rename", "delete"]), st.sampled_from(JUNK))
def test_random_damage_to_the_data(path, how, junk):
    located_error_or_valid_task(lambda: damaged(path, how, junk))


@QUICK
@given(st.integers(0, len(REFERENCE)), st.integers(0, 30), st.text("\t\n :-,[]{}#&*!|>'\"%@?.0e<é\0", max_size=3))
def test_random_damage_to_the_text(start, length, insertion):
    text = REFERENCE[:start] + insertion + REFERENCE[start + length :]
    found = located_error_or_valid_task(lambda: parse_document(text.encode(), Place("env.yaml")))
    assert all(problem.line for problem in found)
