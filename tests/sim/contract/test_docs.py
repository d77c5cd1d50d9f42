"""The examples in the page on outcomes run as written."""

import contextlib

from sim.contract.scenarios import still
from support import deployment, examples, running

from rltask.declaration.documents import Place, parse_document

SCRIPT, TERMS = examples("outcomes.md", "python")


def test_the_script_runs_on_the_formats_example(tmp_path):
    (tmp_path / "env.yaml").write_text(examples("format.md", "yaml")[0])
    with contextlib.chdir(tmp_path):
        exec(SCRIPT, names := {})
    assert names["info"]["metrics"]["success.goal.distance"].shape == (16,)


def test_the_own_terms_measure_a_falling_cube(tmp_path):
    (terms := tmp_path / "my_terms.py").write_text(TERMS)
    data = deployment(ground=False) | parse_document(examples("outcomes.md", "yaml")[0], Place("outcomes.md"))
    data["rl_task"]["signals"]["fast"] = {"func": "too_fast", "params": {"entity_cfg": "cube", "limit": 0.5}}
    data["rl_task"]["failure"]["far"] = {"func": "travelled", "params": {"entity_cfg": "cube", "metres": 0.03}}
    with running(data, num_envs=1, modules=[terms]) as env:
        outcomes = [env.step(still(env))[4]["task_outcome"]["conditions"] for _ in range(4)]
    for name in ("signals.fast", "failure.far"):
        assert [bool(outcome[name]["satisfied"]) for outcome in outcomes] == [False, True, False, True]
