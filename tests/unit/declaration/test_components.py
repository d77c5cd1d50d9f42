"""Components, and who owns which key."""

import pytest
from unit.declaration.files import MINIMAL, edited, load, problems

ROBOT = "embodiment_id: arm\nsimulation: {robot_type: UR10}\n"
SCENE = """\
environment_id: desk
physics: physx
num_envs: 8
simulation:
  rigid_object:
    - {uid: cube, shape: {shape_type: Cube, size: [0.1, 0.1, 0.1]}, init_pos: [-0.6, -0.4, 0.05]}
env:
  rewards:
    place: {func: distance_to_target, weight: 0.0001, params: {source_entity_cfg: cube}}
"""
TASK = """\
id: Minimal-v0
environment: {component: ../shared parts/scene.yaml}
embodiment: {component: ../shared parts/robot.yaml}
""" + "".join(line for line in MINIMAL[MINIMAL.index("env:") :].splitlines(keepends=True) if "place:" not in line)


@pytest.fixture
def split(file):
    def write(task=TASK, scene=SCENE, robot=ROBOT):
        file(scene, "shared parts/scene.yaml")
        file(robot, "shared parts/robot.yaml")
        return file(task, "task/env.yaml")

    return write


def test_a_split_task_is_the_inline_task_with_the_components_terms_first(split, file):
    deployment = load(split())
    assert deployment.fingerprint == load(file()).fingerprint
    assert list(deployment.env.rewards) == ["place", "success"]


def test_physics_in_two_files_names_both(split):
    (problem,) = problems(split(task=TASK + "physics: physx\n"))
    assert problem.file.endswith("env.yaml") and problem.key == "physics" and "scene.yaml:2" in problem.message


def test_physics_in_no_file_names_all(split):
    (problem,) = problems(split(scene=edited("physics: physx\n", "", SCENE)))
    assert problem.key == "physics" and all(
        name in problem.message for name in ("env.yaml", "scene.yaml", "robot.yaml")
    )


@pytest.mark.parametrize(
    ("task", "key"),
    [
        (TASK + "robot: {robot_type: UR5}\n", "robot"),
        (edited("  rewards:\n", "  rewards:\n    place: {func: success_reward}\n", TASK), "env.rewards.place"),
    ],
    ids=["robot", "term"],
)
def test_a_key_has_one_owner(split, task, key):
    (problem,) = problems(split(task))
    assert problem.key == key and "one owner" in problem.message


def test_only_run_time_defaults_may_be_overridden(split):
    assert load(split()).num_envs == 8
    assert load(split(TASK + "num_envs: 2\n")).num_envs == 2
    assert problems(split(TASK + "max_episode_steps: 2\n", SCENE + "max_episode_steps: 3\n"))


def test_an_embodiments_overrides_place_the_robot_and_do_no_more(split):
    robot = load(split(edited("robot.yaml}", "robot.yaml, overrides: {uid: left, init_pos: [0, 1, 0]}}", TASK))).robot
    assert (robot.uid, robot.init_pos) == ("left", [0, 1, 0])
    (problem,) = problems(split(edited("robot.yaml}", "robot.yaml, overrides: {robot_type: UR5}}", TASK)))
    assert (problem.line, problem.key) == (3, "embodiment.overrides.robot_type")


@pytest.mark.parametrize(
    ("files", "name", "line", "words"),
    [
        ({"scene": edited("init_pos", "init_poss", SCENE)}, "scene.yaml", 6, "Did you mean 'init_pos'"),
        ({"scene": SCENE + "rl_task: {}\n"}, "scene.yaml", 10, "belongs in the task file"),
        ({"robot": ROBOT + "physics: physx\n"}, "robot.yaml", 3, "environment component"),
        ({"robot": ""}, "robot.yaml", 1, "is empty"),
        ({"robot": SCENE}, "env.yaml", 3, "is an environment component"),
        ({"task": edited("scene.yaml", "scen.yaml", TASK)}, "env.yaml", 2, "there is no file"),
        (
            {"task": edited("{component: ../shared parts/robot.yaml}", "robot.yaml", TASK)},
            "env.yaml",
            3,
            "component: PATH",
        ),
        ({"task": edited("../shared parts/scene.yaml", "env.yaml", TASK)}, "env.yaml", 2, "circular"),
        ({"scene": SCENE + "environment: {component: ../task/env.yaml}\n"}, "scene.yaml", 10, "circular"),
    ],
)
def test_a_mistake_is_reported_in_the_file_that_holds_it(split, files, name, line, words):
    (problem,) = problems(split(**files))
    assert problem.file.endswith(name) and problem.line == line and words in problem.message


def test_a_component_is_not_a_task(file):
    assert "is a component" in problems(file(SCENE))[0].message


def test_a_path_is_relative_to_the_component_that_names_it(split, file):
    mesh = file("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n", "shared parts/part.obj")
    scene = edited("Cube, size: [0.1, 0.1, 0.1]", "Mesh, fpath: part.obj", SCENE)
    assert load(split(scene=scene)).objects["cube"].shape.fpath == str(mesh.resolve())


def test_an_override_reaches_into_a_component_or_swaps_it(split, file):
    other = file(edited("UR10", "UR5", ROBOT), "other.yaml")
    deployment = load(split(), "rigid_object.cube.init_pos.2=1", f"embodiment.component={other}")
    assert (deployment.objects["cube"].init_pos[2], deployment.robot.robot_type) == (1, "UR5")
