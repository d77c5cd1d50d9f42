"""Training that copies a demonstration or recorded episodes, and then goes on with PPO."""

import shutil

import pytest
import torch
from sim.training.runs import scalars
from support import command

import rltask
from rltask import UserError
from rltask.env.registry import CONFIG
from rltask.runs.run_folder import load_checkpoint
from rltask.runs.selection import select
from rltask.training.train import resume, train

TASK = "RLTask-PickPlace-v1"
SMALL = {"num_envs": 8, "workers": 1, "device": "cpu", "eval_episodes": 0}
BRIEF = ["agent.num_steps_per_env=8", "agent.cloning={updates: 2, gradient_steps: 5}", "agent.save_interval=1"]


def test_a_shipped_task_really_learns_from_success_alone(tmp_path):
    selection = select(TASK, ["agent.cloning.updates=8"])
    result = train(selection, num_envs=32, workers=1, device="cpu", max_iterations=10, eval_episodes=32, out=tmp_path)
    assert result.evaluation.success_rate > 0.5 and result.evaluation.train_transitions == 32 * 32 * 10
    assert scalars(tmp_path, "Conditions/success.task.lifted")[-1][1] > 0.5
    assert [step for step, _ in scalars(tmp_path, "Loss/surrogate")] == [8, 9]


@pytest.mark.parametrize("stopped_after", [1, 2, 3])
def test_it_resumes_in_each_phase(tmp_path, stopped_after):
    train(select(TASK, BRIEF), max_iterations=stopped_after, out=tmp_path, **SMALL)
    assert ("samples" in load_checkpoint(tmp_path / f"model_{stopped_after - 1}.pt")["infos"]) == (stopped_after == 1)
    result = resume(tmp_path, max_iterations=4, eval_episodes=2)
    assert [[step for step, _ in scalars(tmp_path, f"Loss/{loss}")] for loss in ("cloning", "surrogate")] == [
        [0, 1],
        [2, 3],
    ]
    cloned, last = (load_checkpoint(tmp_path / f"model_{update}.pt")["actor_state_dict"] for update in (1, 3))
    assert cloned["obs_normalizer._mean"].equal(last["obs_normalizer._mean"])
    torch.testing.assert_close(last["distribution.std_param"], torch.tensor([0.25] * 3 + [0.5]), atol=0.02, rtol=0)
    assert result.evaluation.train_transitions == 4 * 8 * 8 and "in 2, success.task." in result.advice


@pytest.mark.slow
def test_two_workers_clone_and_the_command_says_what_is_missing_and_where_it_sticks(tmp_path):
    blind = "env.observations={cube: {func: get_rigid_object_position, params: {entity_cfg: cube}}}"
    small = ["--workers", 2, "--num_envs", 8, "--max_iterations", 3, "--eval_episodes", 2, "--out", tmp_path]
    finished = command("train", TASK, *BRIEF, blind, *small)
    assert finished.returncode == 0, finished.stderr
    assert "depends on where the target 'goal_pose' is" in finished.stderr and "never held" in finished.stdout


@pytest.mark.slow
def test_recorded_episodes_take_the_place_of_a_demonstration(tmp_path):
    rltask.record(TASK, demos := tmp_path / "demos.hdf5", 8, policy="demonstration", device="cpu")
    episodes = list(rltask.Trajectory(demos))
    plain = select(TASK).task.portable | {"demonstration": None}
    for key in ("rewards", "observations", "default_observations"):
        del plain["env"][key]
    (tmp_path / "env.yaml").write_text(rltask.files.to_yaml(plain))
    selection = select(tmp_path / "env.yaml", ["agent.num_steps_per_env=8", "agent.cloning.updates=2"])
    run = train(selection, demos=demos, max_iterations=1, out=tmp_path / "run", **SMALL).run
    kept = shutil.move(demos, tmp_path / "moved.hdf5")
    evaluation = resume(run.path, max_iterations=2, eval_episodes=1).evaluation
    assert evaluation.train_transitions == 2 * 8 * 8 + sum(len(episode.actions) for episode in episodes)
    assert list(run.task().deployment.env.rewards) == ["success"]
    assert scalars(run.path, "Loss/cloning")[-1][1] < 0.02
    others = {
        "env.actions.arm.params.scale=0.05": "params.scale",
        "physics_config.physics_dt=0.005": "seconds of a step",
        f"embodiment.component={CONFIG}/components/ur5_gripper.yaml": "joints.robot",
    }
    for override, difference in others.items():
        with pytest.raises(UserError, match=f"other actions or observations .*{difference}"):
            train(select(TASK, [override]), demos=kept, out=tmp_path / "other", **SMALL)


def test_isaac_labs_train_script_says_what_to_run(caplog):
    from rltask.env import factories

    assert getattr(factories, f"agent_cfg({TASK})")().algorithm.class_name == "PPO"
    assert "cannot copy a demonstration" in caplog.text and "rltask train " in caplog.text
