"""The figures behind the report, and the CSV."""

import csv
import math

import numpy as np

from rltask.view.report import curves
from rltask.view.report.breakdown import funnels
from rltask.view.report.episode_table import write_csv
from rltask.view.report.groups import group_runs
from rltask.view.report.maps import failure_rates
from rltask.view.report.runs import read_runs


def test_a_resumed_run_replaces_what_followed_its_checkpoint_and_a_cut_record_is_left_out(tmp_path, log):
    log(tmp_path, 9, {0: 0.0, 1: 0.25, 2: 0.125, 3: 0.125, 4: 0.125, 5: 0.125})
    later = log(tmp_path, 10, {2: 0.5, 3: 0.75})
    later.write_bytes(later.read_bytes() + later.read_bytes()[:30])
    updates = curves.read_updates(tmp_path)
    curve = curves.curve(updates, curves.SUCCESS, 100)
    assert (curve.transitions.tolist(), curve.values.tolist()) == ([100, 200, 300, 400], [0, 0.25, 0.5, 0.75])
    assert list(updates) == [0, 1, 2, 3]


def test_the_band_is_over_the_runs_that_reach_each_point():
    short, long = curves.Curve(np.array([1, 2]), np.array([0, 0.5])), curves.Curve(np.array([1, 2, 3]), np.ones(3))
    band = curves.band([short, long])
    assert [part.tolist() for part in (band.low, band.mean, band.high)] == [[0, 0.5, 1], [0.5, 0.75, 1], [1, 1, 1]]


def test_the_funnel_counts_who_passed_each_stage(evaluation):
    stages = funnels(evaluation(40).episodes)["success.task"]
    assert [(bar.name, bar.count, bar.lost) for bar in stages] == [
        ("grasped", 35, 5),
        ("lifted", 30, 5),
        ("placed", 25, 5),
    ]


def test_failures_are_counted_where_they_start_also_along_a_line():
    places = np.stack([np.linspace(0, 1, 60), np.zeros(60)], axis=1)
    x, y, rates = failure_rates(places, places[:, 0] > 0.75)
    assert (x.tolist(), rates.tolist()) == ([0, 0.5, 1], [[0], [0.5]]) and y[0] < 0 < y[1]


def test_only_runs_that_differ_by_seed_share_a_band(make_run, tmp_path):
    for name, info in {"a": {}, "b": {"seed": 7}, "c": {"num_envs": 999}, "d": {"task": "Other-v0"}}.items():
        make_run(name, **info)
    first, other = group_runs(read_runs([tmp_path / "runs", tmp_path / "runs" / "a"])).values()
    assert [[run.name for run in group.runs] for group in (*first, *other)] == [["a", "b"], ["c"], ["d"]]
    assert (first[1].label, other[0].label) == ("num_envs=999", "")


def test_episodes_of_an_earlier_checkpoint_are_not_shown_as_the_latest(make_run, evaluation):
    saved = evaluation()
    saved.episodes[0].metrics["success.task.lifted.height"] = math.inf
    folder = make_run("a", saved)
    assert read_runs([folder])[0].episodes == saved.episodes
    (folder / "model_1.pt").rename(folder / "model_9.pt")
    (run,) = read_runs([folder])
    assert (run.summary, run.episodes) == (None, ())


def test_the_table_has_an_env_per_episode_and_no_formula(tmp_path, evaluation):
    result = evaluation(4, cause="=1+1", entity='@a,"b";=2')
    result.episodes[0].metrics["success.task.lifted.height"] = -math.inf
    write_csv(tmp_path / "a.csv", result)
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [(row["episode"], row["cause"], row["accepted"]) for row in rows[1:3]] == [
        ("1", "'=1+1", "0"),
        ("2", "success", "1"),
    ]
    assert (rows[0]["return"], rows[0]["final.success.task.lifted.height"]) == ("-1.5", "")
    assert rows[1]['start.@a,"b";=2.x'] == "0.25"
    assert all(name[0].isalpha() for name in rows[0])
