"""The ways to supply one's own terms."""

import json

import pytest
from support import command
from unit.declaration.files import edited, problems

import rltask
from rltask.env import registry
from rltask.mdp import user_modules
from rltask.runs.run_folder import RunFolder
from rltask.runs.selection import select

TERMS = "def too_low(env, entity_cfg, height: float): ...\n"


@pytest.fixture
def task(file, monkeypatch):
    monkeypatch.setattr(user_modules, "_registered", [])
    monkeypatch.delenv("RLTASK_TERMS", raising=False)
    return file(edited("object_below_height", "too_low"))


@pytest.fixture
def terms(file):
    return file(TERMS, "my terms/lows.py")


def test_an_unknown_term_says_how_to_supply_it(task):
    assert "--terms" in problems(task)[0].message


def test_by_registration(task, terms):
    rltask.register_manager_modules([terms])
    assert select(task).task.user_terms == ["too_low"]


def test_by_argument_for_one_load_only(task, terms):
    assert registry.read_task(task, modules=[terms]).user_terms == ["too_low"]
    assert problems(task)


def test_by_variable_and_module_name(task, terms, monkeypatch):
    monkeypatch.syspath_prepend(terms.parent)
    monkeypatch.setenv("RLTASK_TERMS", "lows")
    assert select(task).task.user_terms == ["too_low"]


def test_by_option(task, terms):
    assert command("check", task, "--terms", terms).returncode == 0


def test_what_a_module_prints_stays_out_of_the_json(task, file):
    printed = command("check", task, "--json", "--terms", file(TERMS + "print('Loaded')\n", "loud.py"))
    assert json.loads(printed.stdout)["valid"] and "Loaded" in printed.stderr


def test_a_class_must_be_a_functor(task, file):
    source = "class too_low:\n    def __call__(self, env, entity_cfg, height): ...\n"
    rltask.register_manager_modules([file(source, "plain_class.py")])
    assert "subclass rltask.Functor" in problems(task)[0].message


def test_by_entry_point(task, terms, file):
    file("Metadata-Version: 2.1\nName: lows\nVersion: 1\n", "my terms/lows-1.dist-info/METADATA")
    file("[rltask.terms]\nlows = lows\n", "my terms/lows-1.dist-info/entry_points.txt")
    assert command("check", task, variables={"PYTHONPATH": str(terms.parent)}).returncode == 0


def test_its_parameters_are_checked_against_its_signature(task, terms):
    rltask.register_manager_modules([terms])
    prefix = "rl_task.failure.fallen.params"
    found = problems(task, f"{prefix}.height=low", f"{prefix}.entity_cfg=cub", f"{prefix}.speed=1")
    assert {problem.key for problem in found} == {f"{prefix}.{key}" for key in ("height", "entity_cfg.uid", "speed")}


@pytest.mark.parametrize(
    ("source", "words"), [("\n1 / 0\n", r"bad\.py:2.*ZeroDivisionError"), ("def (:\n", r"SyntaxError.*line 1")]
)
def test_a_module_that_fails_to_import_is_named_with_its_line(file, source, words):
    with pytest.raises(rltask.UserError, match=words):
        rltask.register_manager_modules([file(source, "bad.py")])


def test_a_saved_run_that_lacks_its_terms_says_which_and_how_to_supply_them(task, terms, tmp_path):
    loaded = registry.read_task(task, modules=[terms])
    run = RunFolder.create(tmp_path / "run", loaded.id)
    run.write_settings(loaded, loaded.agent(), num_envs=1, workers=1, device="cpu")
    with pytest.raises(rltask.UserError, match=r"too_low.*--terms"):
        select(run.path)
    rltask.register_manager_modules([terms])
    assert select(run.path).task.deployment.fingerprint == loaded.deployment.fingerprint
