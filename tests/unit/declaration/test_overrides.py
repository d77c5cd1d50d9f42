"""key=value arguments are checked like the file."""

import pytest
from unit.declaration.files import MINIMAL, load, problems

from rltask.runs.selection import select


def test_overrides_resize_lists_fill_nulls_and_add_blocks(file):
    selection = select(
        file(MINIMAL + "seed:\nground: true\n"),
        [
            "rl_task.success.goal.params.axes=[0,1,2]",
            "seed=3",
            "ground.height=-1",
            "rigid_object.0.attrs.mass_props.mass=1e-1",
            "env.rewards.time={func: constant_reward, weight: -1}",
            "agent.actor.hidden_dims=[8,8,8]",
            "agent.clip_actions=null",
        ],
    )
    deployment, agent = selection.task.deployment, selection.agent
    assert deployment.rl_task.success["goal"].params["axes"] == [0, 1, 2]
    assert (deployment.seed, deployment.ground.height, deployment.objects["cube"].attrs.mass_props.mass) == (3, -1, 0.1)
    assert list(deployment.env.rewards) == ["place", "success", "time"]
    assert (agent.actor.hidden_dims, agent.clip_actions) == ([8, 8, 8], None)


def test_null_removes_a_term(file):
    deployment = load(file(), "env.rewards.place=null", "rl_task.failure.fallen=null")
    assert list(deployment.env.rewards) == ["success"] and not deployment.rl_task.failure


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("max_episode_step=5", "Did you mean 'max_episode_steps'"),
        ("env.rewards.place.wieght=1", "Did you mean 'weight'"),
        ("env.rewards.plac=null", "Did you mean 'place'"),
        ("env.rewards.plac.weight=1", "Did you mean 'place'"),
        ("rigid_object.cub.init_pos=[0,0,0]", "Did you mean 'cube'"),
        ("agent.algorithm.gama=0.9", "Did you mean 'gamma'"),
        ("max_episode_steps=ten", "expected a number"),
        ("physics.dt=1", "plain value"),
        ("robot.init_pos=[0,0", "not valid YAML"),
        ("seed=!!python/name:os.getpid", "not allowed"),
        ("seed=", "expected key=value"),
        ("seed", "expected key=value"),
        ("env..rewards=1", "expected key=value"),
    ],
)
def test_a_bad_override_is_blamed_on_its_argument(file, override, words):
    (problem,) = problems(file(), override)
    assert problem.file == f"argument '{override}'" and words in problem.message


def test_all_bad_overrides_are_reported_at_once(file):
    assert len(problems(file(), "seed", "physics.dt=1", "num_envs=0", "agent.seed=x")) == 4


def test_overrides_leave_a_shipped_task_as_it_is():
    assert load("RLTask-PushCube-v1", "max_episode_steps=7").max_episode_steps == 7
    assert load("RLTask-PushCube-v1").max_episode_steps == 100
