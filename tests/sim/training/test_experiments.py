"""Training until a rate, several runs from one command, and one policy under several settings."""

import psutil
import pytest
from sim.training.runs import kill_and_await_children, scalars, start, wait_until

from rltask import UserError
from rltask.cli.robustness import plot_variants
from rltask.rollout.robustness import evaluate_variants
from rltask.runs.run_folder import RunFolder
from rltask.runs.selection import select
from rltask.training.experiment import Experiment
from rltask.training.train import resume, train

TASK = "RLTask-PushCube-v1"
SHORT = ["max_episode_steps=4", "agent.num_steps_per_env=8"]
SMALL = {"num_envs": 64, "workers": 1, "device": "cpu"}
TOLERANCE = "rl_task.success.goal.params.tolerance"


def test_a_training_stops_at_the_rate_counts_its_check_and_can_go_on(tmp_path):
    result = train(select(TASK, [*SHORT, f"{TOLERANCE}=9"]), until=0.9, out=tmp_path, eval_episodes=4, **SMALL)
    run = result.run
    assert run.saved_updates == run.agent().max_iterations == 1
    assert scalars(tmp_path, "Metrics/deterministic_success") == [(0, 1.0)]
    # 256 episodes of one step each.
    assert result.evaluation.train_transitions == 64 * 8 + 256
    with pytest.raises(UserError, match="higher --max_iterations"):
        resume(tmp_path, until=0.99)
    assert resume(tmp_path, max_iterations=3, eval_episodes=0).run.saved_updates == 3


def test_a_rate_that_the_checks_do_not_show_lets_the_training_run_to_its_end(tmp_path):
    result = train(select(TASK, SHORT), until=0.05, max_iterations=3, out=tmp_path, eval_episodes=8, **SMALL)
    assert result.run.saved_updates == 3 and "below the 5.0% of --until" in result.advice
    ((update, rate),) = scalars(tmp_path, "Metrics/deterministic_success")
    assert update == 0 and rate < 0.05


def test_a_curriculum_would_falsify_the_checks(tmp_path):
    ramp = "env.curriculum.bonus={func: ramp, params: {value: rewards.success.weight, start: 0, num_steps: 80}}"
    with pytest.raises(UserError, match="curriculum"):
        train(select(TASK, [ramp]), until=0.9, out=tmp_path / "run")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("variation", ["max_episode_steps=5,-1", "agent.seed=1,2", "num_envs=8,0"])
def test_one_wrong_value_leaves_no_experiment(tmp_path, variation):
    with pytest.raises(UserError):
        Experiment.create(TASK, [], [variation], [1, 2], tmp_path, 8, device="cpu", workers=None)
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_a_killed_experiment_goes_on_to_its_table_and_report(tmp_path):
    options = ["--num_envs", 8, "--max_iterations", 2, "--eval_episodes", 40, "--out", tmp_path]
    process = start("rltask", "train", TASK, *SHORT, "--seeds", 1, 2, "--vary", f"{TOLERANCE}=0.01,9", *options)
    wait_until(lambda: any(tmp_path.glob("*/*/evaluation.json")), process)
    done = next(tmp_path.glob("*/*/evaluation.json"))
    written = done.stat().st_mtime_ns
    psutil.wait_procs(kill_and_await_children(process), timeout=30)
    again = start("rltask", "train", "--resume", tmp_path)
    output = again.communicate()[0]
    assert again.returncode == 0 and "the second is better" in output, output
    assert done.stat().st_mtime_ns == written
    assert [RunFolder(path.parent).info.seed for path in sorted(tmp_path.glob("*/*/run.json"))] == [1, 2, 1, 2]
    assert "the second is better" in (tmp_path / "report.html").read_text()


def test_variants_meet_the_same_episodes_however_those_end(tmp_path):
    variants = evaluate_variants(TASK, ["max_episode_steps=3"], [f"{TOLERANCE}=0.01,9"], 12, 6, 0, "cpu", "zero")
    never, always = summaries = [variant.summary() for variant in variants]
    plot_variants(summaries, tmp_path / "plot.svg", force=False)
    assert (never["accepted"], always["accepted"], always["same_starts"]) == (0, 12, True)
    assert always["p_value"] == pytest.approx(2 / 2**12) and "<svg" in (tmp_path / "plot.svg").read_text()


def test_a_variant_that_moves_the_starts_says_so():
    ranges = "env.events.cube.params.position_range=[[0,0,0],[0,0,0]],[[0.1,0,0],[0.1,0,0]]"
    variants = evaluate_variants(TASK, ["max_episode_steps=2"], [ranges], 2, None, 0, "cpu", "zero")
    assert [variant.same_starts for variant in variants] == [True, False]
