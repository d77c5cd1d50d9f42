"""Training in this process, with one worker."""

import json
import os
import resource
import shutil
import signal

import pytest
import torch
from sim.training.runs import scalars
from support import deployment

import rltask
from rltask import UserError
from rltask.rollout.evaluation import evaluate
from rltask.runs.run_folder import load_checkpoint
from rltask.runs.selection import select
from rltask.training.train import resume, train

SMALL = {"num_envs": 8, "workers": 1, "device": "cpu", "eval_episodes": 0}
SHORT = ["max_episode_steps=6", "agent.num_steps_per_env=8", "agent.save_interval=1"]
RAMP = "env.curriculum.bonus={func: ramp, params: {value: rewards.success.weight, start: 0, num_steps: 80}}"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "first run"
    return train(select("RLTask-PushCube-v1", [*SHORT, RAMP]), seed=3, max_iterations=2, out=out, **SMALL).run


@pytest.fixture
def copy_of_run(run, tmp_path):
    return shutil.copytree(run.path, tmp_path / "copy")


def test_the_run_folder_holds_the_resolved_task_and_settings(run):
    info = json.loads((run.path / "run.json").read_text())
    saved = select(run.path)
    assert (info["seed"], info["num_envs"], info["versions"]["isaaclab"]) == (3, 8, "3.0.0")
    assert saved.task.deployment.fingerprint == info["fingerprint"]
    assert saved.task.deployment.max_episode_steps == 6
    assert (saved.agent.num_steps_per_env, saved.agent.max_iterations, saved.checkpoint.name) == (8, 2, "model_1.pt")
    assert "component:" not in (run.path / "deployment.yaml").read_text()


def test_the_same_seed_gives_the_same_weights_and_another_does_not(run, tmp_path):
    def weights(folder):
        return load_checkpoint(folder / "model_1.pt")["actor_state_dict"]["mlp.0.weight"]

    for seed in (3, 4):
        train(select(run.path / "agent.yaml"), seed=seed, out=tmp_path / str(seed), eval_episodes=0)
    assert torch.equal(weights(run.path), weights(tmp_path / "3"))
    assert not torch.equal(weights(run.path), weights(tmp_path / "4"))


def test_a_repeated_run_takes_other_envs_from_an_override(run, tmp_path):
    assert train(select(run.path / "agent.yaml", ["num_envs=4"]), out=tmp_path, eval_episodes=0).run.info.num_envs == 4


def test_a_new_run_never_overwrites_an_old_one(run):
    before = (run.path / "model_1.pt").read_bytes()
    with pytest.raises(UserError, match="not an empty folder"):
        train(select("RLTask-PushCube-v1"), out=run.path, **SMALL)
    assert (run.path / "model_1.pt").read_bytes() == before


def test_resume_continues_to_the_total_with_optimiser_rate_normaliser_and_curriculum(copy_of_run):
    stopped = load_checkpoint(copy_of_run / "model_1.pt")
    stopped["optimizer_state_dict"]["param_groups"][0]["lr"] = 3.21e-5
    torch.save(stopped, copy_of_run / "model_1.pt")
    agent = copy_of_run / "agent.yaml"
    agent.write_text(agent.read_text().replace("schedule: adaptive", "schedule: fixed"))

    resume(copy_of_run, max_iterations=4, workers=1, eval_episodes=0)

    final = load_checkpoint(select(copy_of_run).checkpoint)
    algorithm = select(copy_of_run).agent.algorithm
    assert (final["iter"], final["infos"]["transitions"]) == (3, 4 * 8 * 8)
    assert final["actor_state_dict"]["obs_normalizer.count"] == 4 * 8 * 8
    assert final["optimizer_state_dict"]["param_groups"][0]["lr"] == 3.21e-5
    assert (
        final["optimizer_state_dict"]["state"][0]["step"]
        == 4 * algorithm.num_learning_epochs * algorithm.num_mini_batches
    )
    assert dict(scalars(copy_of_run, "Curriculum/bonus"))[2] > 16 / 80


def test_a_resume_replaces_what_a_killed_training_left_after_its_checkpoint(copy_of_run):
    (copy_of_run / "model_1.pt").rename(copy_of_run / ".model_7.partial.pt")
    resume(copy_of_run, max_iterations=3, eval_episodes=0)
    assert [step for step, _ in scalars(copy_of_run, "Loss/value")] == [0, 1, 2]
    assert not list(copy_of_run.glob(".*"))


def test_a_checkpoint_from_a_gpu_resumes_and_evaluates_on_a_cpu(copy_of_run, monkeypatch):
    path, info = copy_of_run / "model_1.pt", copy_of_run / "run.json"
    with monkeypatch.context() as patch:
        # This tag is all that tells a GPU's file from a CPU's.
        patch.setattr(torch.serialization, "location_tag", lambda _: "cuda:63")
        torch.save(load_checkpoint(path), path)
    with pytest.raises(RuntimeError, match="CUDA"):
        torch.load(path)
    info.write_text(info.read_text().replace('"cpu"', '"cuda:63"'))
    result = resume(copy_of_run, device="cpu", max_iterations=3, eval_episodes=2)
    assert result.evaluation.train_transitions == 3 * 8 * 8


def test_a_resume_refuses_a_total_that_is_past_and_a_network_that_does_not_fit(copy_of_run):
    with pytest.raises(UserError, match="already has 2 updates"):
        resume(copy_of_run, max_iterations=1)
    assert select(copy_of_run).agent.max_iterations == 2
    agent = copy_of_run / "agent.yaml"
    agent.write_text(agent.read_text().replace("obs_normalization: true", "obs_normalization: false"))
    with pytest.raises(UserError, match="does not fit"):
        resume(copy_of_run, max_iterations=3)


def test_resuming_a_finished_run_only_evaluates(copy_of_run):
    result = resume(copy_of_run, eval_episodes=4)
    assert select(copy_of_run).checkpoint.name == "model_1.pt"
    assert json.loads((copy_of_run / "evaluation.json").read_text())["episodes"] == len(result.evaluation.episodes) == 4


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("room", [50_000, 500], ids=["for no checkpoint", "for no log"])
def test_a_full_disk_leaves_the_previous_checkpoint_good(copy_of_run, monkeypatch, room):
    # The limit is on every file, so it begins after the simulator's start.
    def fill_disk(*_):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))

    monkeypatch.setattr("rltask.training.runner.tune_algorithm", fill_disk)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    try:
        with pytest.raises(OSError, match="too large") as raised:
            resume(copy_of_run, max_iterations=3, workers=1, eval_episodes=0)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert "model_1.pt is saved" in raised.value.__notes__[0]
    assert sorted(path.name for path in copy_of_run.glob("*model*")) == ["model_0.pt", "model_1.pt"]
    assert load_checkpoint(copy_of_run / "model_1.pt")["iter"] == 1


def test_evaluation_is_repeatable_and_uses_the_runs_own_deployment(run):
    first, second = (evaluate(select(run.path), episodes=6, num_envs=4, device="cpu").summary() for _ in range(2))
    assert first == second
    assert (first["episodes"], first["causes"], first["mean_steps"]) == (6, {"time_limit": 6}, 6)
    assert first["train_transitions"] == 2 * 8 * 8


def test_a_checkpoint_that_holds_code_is_refused(copy_of_run):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(copy_of_run / "ran"),)

    torch.save({"actor_state_dict": MakesAFolder(), "iter": 9, "infos": None}, copy_of_run / "model_9.pt")
    with pytest.raises(UserError, match="not loaded"):
        resume(copy_of_run, max_iterations=20)
    assert not (copy_of_run / "ran").exists()


def test_training_stops_and_names_a_term_that_keeps_giving_nan(tmp_path, monkeypatch):
    (tmp_path / "terms.py").write_text("def broken(env):\n    return env.episode_step * float('nan')\n")
    monkeypatch.setenv("RLTASK_TERMS", str(tmp_path / "terms.py"))
    data = deployment()
    data["env"]["rewards"]["spoilt"] = {"func": "broken"}
    rltask.config_to_cfg(data)
    with pytest.raises(UserError, match="reward 'spoilt'"):
        train(select(data["id"], SHORT[1:]), max_iterations=50, out=tmp_path / "run", **SMALL)
    assert select(tmp_path / "run").checkpoint.name == "model_2.pt"

    monkeypatch.delenv("RLTASK_TERMS")
    with pytest.raises(UserError, match=r"not loaded: broken.*--terms"):
        select(tmp_path / "run")


def train_with_reward(source, tmp_path, monkeypatch, **options):
    (tmp_path / "terms.py").write_text(source)
    monkeypatch.setenv("RLTASK_TERMS", str(tmp_path / "terms.py"))
    selection = select("RLTask-PushCube-v1", [*SHORT[:2], "env.rewards.own={func: own}"])
    return train(selection, out=tmp_path / "run", **SMALL | options)


def test_an_env_that_is_nan_now_and_then_is_counted_and_training_goes_on(tmp_path, monkeypatch, caplog):
    source = """
import torch
def own(env):
    return torch.where((env.select_envs(None) == 0) & (env.episode_step == 5), torch.nan, 0.0)
"""
    run = train_with_reward(source, tmp_path, monkeypatch, max_iterations=5).run
    weights = load_checkpoint(run.path / "model_4.pt")["actor_state_dict"]
    assert all(values.isfinite().all() for values in weights.values())
    assert 0 < scalars(run.path, "Endings/invalid")[-1][1] < 0.25
    assert sum("reward 'own'" in message for message in caplog.messages) == 1


@pytest.mark.parametrize("total", [2, 9])
def test_ctrl_c_saves_the_update_in_progress_and_skips_the_evaluation(tmp_path, monkeypatch, total):
    source = """
import signal
def own(env):
    if env.common_step_counter == 11:
        signal.raise_signal(signal.SIGINT)
    return env.episode_step * 0.0
"""
    with pytest.raises(KeyboardInterrupt) as raised:
        train_with_reward(source, tmp_path, monkeypatch, max_iterations=total, eval_episodes=2)
    assert "model_1.pt is saved" in raised.value.__notes__[0]
    assert load_checkpoint(tmp_path / "run" / "model_1.pt")["infos"]["control_steps"] == 16
    assert not (tmp_path / "run" / "evaluation.json").exists()


def test_the_python_baseline_trains_and_evaluates_through_the_same_call(tmp_path):
    selection = select("PushCubeRL", ["agent.num_steps_per_env=8"])
    summary = train(selection, max_iterations=1, out=tmp_path, **SMALL | {"eval_episodes": 2}).evaluation.summary()
    assert (summary["task"], summary["episodes"], summary["causes"]) == ("PushCubeRL", 2, {"time_out": 2})
    assert summary["accepted"] == 0


def test_later_gamma_changes_the_updates_from_its_iteration_on(run, tmp_path):
    def critic(folder, update):
        return load_checkpoint(folder / f"model_{update}.pt")["critic_state_dict"]["mlp.0.weight"]

    changed = select(run.path / "agent.yaml", ["agent.later_gamma={from_iteration: 1, gamma: 0.5}"])
    train(changed, out=tmp_path, **SMALL)
    assert torch.equal(critic(run.path, 0), critic(tmp_path, 0))
    assert not torch.equal(critic(run.path, 1), critic(tmp_path, 1))


def test_a_start_that_fails_leaves_the_folder_free_for_the_next_try(tmp_path):
    with pytest.raises(UserError, match="too few for 4 minibatches"):
        train(select("RLTask-PushCube-v1", ["agent.num_steps_per_env=1"]), out=tmp_path, **SMALL | {"num_envs": 1})
    assert not list(tmp_path.iterdir())
