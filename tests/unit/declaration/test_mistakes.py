"""Each mistake is reported with its file, line, key and cause."""

import subprocess
import sys

import pytest
from support import command
from unit.declaration.files import MINIMAL, edited, problems

from rltask.declaration.deployment import RESERVED_ENTRIES, RESERVED_TERMS
from rltask.runs.selection import select

ROBOT = "{robot_type: UR10}"

# What to replace, with what, and the line, key and words of the one problem.
MISTAKES = {
    "tab": ("  actions:", "\tactions:", 9, "", "Indent with spaces"),
    "no-break space": ("id: M", "id:\u00a0M", 1, "", "no-break space"),
    "code fence": ("id: M", "```yaml\nid: M", 1, "", "Markdown"),
    "comment of another language": ("id: M", "// My task\nid: M", 1, "", "starts no comment"),
    "comment before JSON": ("id: M", '// Mine\n{\n"id": M', 1, "", "starts no comment"),
    "open bracket": ("[-0.6, -0.4, 0.05]", "[-0.6, -0.4, 0.05", 8, "", "from line 7"),
    "duplicate key": ("    success: {", "    place: {", 13, "place", "first written on line 12"),
    "second document": ("rl_task:", "---\nrl_task:", 18, "", "single document"),
    "unknown alias": (ROBOT, "*arm", 3, "", "undefined alias"),
    "unknown YAML version": ("id: M", "%YAML 1.7\n---\nid: M", 1, "", "not valid YAML"),
    "bad escape": ("Minimal-v0", '"\\U99999999"', 1, "", "not valid YAML"),
    "half a character": ("Minimal-v0", '"\\ud800"', 1, "", "not a valid str"),
    "root key": ("physx", "physx\nmax_episode_step: 5", 3, "max_episode_step", "Did you mean 'max_episode_steps'"),
    "nested key": ("init_pos", "init_poss", 7, "rigid_object[0].init_poss", "Did you mean 'init_pos'"),
    "term": ("object_below_height", "object_bellow_height", 24, "rl_task.failure.fallen.func", "'object_below_height'"),
    "term of another kind": ("object_below_height", "success_reward", 24, "rl_task.failure.fallen.func", "kind reward"),
    "empty term": ("  failure:\n", "  failure:\n    tipped:\n", 24, "rl_task.failure.tipped.func", "required"),
    "group": ("  failure:", "  failures:", 23, "rl_task.failures", "Did you mean 'failure'"),
    "parameter": ("axes:", "axis:", 22, "rl_task.success.goal.params.axis", "Did you mean 'axes'"),
    "missing parameter": (", height: -0.1", "", 24, "rl_task.failure.fallen.params.height", "required"),
    "entity": ("cfg: cube}}", "cfg: cub}}", 12, "env.rewards.place.params.source_entity_cfg.uid", "mean 'cube'"),
    "joint": ("{scale", "{joint_names: [elbow_jont], scale", 10, "env.actions.arm.params.joint_names", "'elbow_joint'"),
    "part": ("{scale", "{part_name: arms, scale", 10, "env.actions.arm.params.part_name", "Did you mean 'arm'"),
    "target": ("key: goal_pose,", "key: gaol_pose,", 22, "rl_task.success.goal.params.target_pose_key", "'goal_pose'"),
    "choice": ("physx", "phsyx", 2, "physics", "Did you mean 'physx'"),
    "text for a number": ("weight: 10", "weight: '10'", 13, "env.rewards.success.weight", "no quotes"),
    "flag for a number": ("weight: 10", "weight: true", 13, "env.rewards.success.weight", "number"),
    "word as flag": ("  failure:", "  end_on_success: off\n  failure:", 23, "rl_task.end_on_success", "true or false"),
    "fraction for a count": ("physx", "physx\nmax_episode_steps: 2.5", 3, "max_episode_steps", "integer"),
    "decimal comma": ("weight: 10", "weight: 0,5", 13, "env.rewards.success[5]", "not 0,5"),
    "reversed range": ("[0.3, 0.3,", "[0.3, -0.4,", 17, "env.events.goal.params.position_range", "reversed"),
    "vector length": ("-0.4, 0.05]", "-0.4]", 7, "rigid_object[0].init_pos", "expected 3 values, got 2"),
    "scale of a default entry": (
        "env:\n",
        "env:\n  observations: {a: {mode: modify, name: robot/qpos, scale: [1, 2]}}\n",
        9,
        "env.observations.a.scale",
        "or 6 for",
    ),
    "joint count": (ROBOT, "{robot_type: UR10, init_qpos: [0]}", 3, "robot.init_qpos", "expected 6 values"),
    "NaN": ("-0.4, 0.05]", ".nan, 0.05]", 7, "rigid_object[0].init_pos[1]", "finite"),
    "NaN constant": ("env:\n", "env:\n  extensions: {a: [.nan]}\n", 9, "env.extensions.a", "finite"),
    "infinite tolerance": ("tolerance: 0.1", "tolerance: .inf", 22, "rl_task.success.goal.params.tolerance", "finite"),
    "zero tolerance": ("tolerance: 0.1", "tolerance: 0", 22, "rl_task.success.goal.params.tolerance", "greater than 0"),
    "no axes": ("[0, 1]", "[]", 22, "rl_task.success.goal.params.axes", "at least 1"),
    "repeated axis": ("[0, 1]", "[1, 1]", 22, "rl_task.success.goal.params.axes", "repeats"),
    "fourth axis": ("[0, 1]", "[0, 3]", 22, "rl_task.success.goal.params.axes[1]", "less than or equal to 2"),
    "id that is a path": ("Minimal-v0", "../Minimal-v0", 1, "id", "not allowed"),
    "name that is a path": ("fallen:", "../fallen:", 24, "rl_task.failure.../fallen", "cannot be a name"),
    "too many environments": ("physx", "physx\nnum_envs: 65537", 3, "num_envs", "65536"),
    "missing model": (ROBOT, "{fpath: arm.urdf}", 3, "robot.fpath", "there is no file"),
    "overlong path": (ROBOT, f"{{fpath: {'a' * 300}.urdf}}", 3, "robot.fpath", "there is no file"),
    "kind that is not built": (
        "physx",
        "physx\nrigid_object_group: [{uid: a}]",
        3,
        "rigid_object_group",
        "not supported",
    ),
    "idle key": (
        "      func: r",
        "      interval_step: 5\n      func: r",
        16,
        "env.events.goal.interval_step",
        "no effect",
    ),
    "anchor holder": ("physx", "physx\nx-size: &size 1", 3, "x-size", "under `env.extensions`"),
    "typographic minus": ("[-0.6", "[\u22120.6", 7, "rigid_object[0].init_pos[0]", "plain minus sign"),
    "invisible character": ("init_pos", "init_pos\u200b", 7, "rigid_object[0].init_pos\\u200b", "mean 'init_pos'"),
    "Windows path": (ROBOT, "{fpath: arms\\ur.urdf}", 3, "robot.fpath", "Write / between folders"),
    "slow pattern": (
        "{scale",
        "{joint_names: '(.|.|.|.)*[!#]', scale",
        10,
        "env.actions.arm.params.joint_names",
        "too many",
    ),
    "reserved action": ("arm: {", "copy: {", 10, "env.actions.copy", "another name"),
    "reserved entry": (
        "env:\n",
        "env:\n  observations: {replace: {func: last_action}}\n",
        9,
        "env.observations.replace.name",
        "another name",
    ),
    "parameters of no function": (
        "env:\n",
        "env:\n  observations: {a: {mode: modify, name: robot/qpos, params: 0}}\n",
        9,
        "env.observations.a.func",
        "required",
    ),
    "uid used twice": (ROBOT, "{robot_type: UR10, uid: cube}", 5, "rigid_object[0].uid", "used twice"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_one_mistake_is_one_located_problem(file, name):
    old, new, line, key, words = MISTAKES[name]
    path = file(edited(old, new))
    (problem,) = problems(path)
    assert (problem.file, problem.line, problem.key) == (str(path), line, key)
    assert words in problem.message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("# to do\n", "is empty"),
        ("- id: A\n", "mapping"),
        (b"id: caf\xe9\n", "UTF-8"),
        (b"\0\1", "UTF-8"),
    ],
)
def test_a_file_that_holds_no_deployment(file, content, words):
    (problem,) = problems(file(content))
    assert problem.line == 1 and words in problem.message


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("line", [b"```", b"# caf\xe9", b"# \1"])
def test_the_line_is_right_with_any_ending_and_script(file, ending, line):
    (problem,) = problems(file(f"# 推方块推方块{ending}#{ending}#{ending}".encode() + line + ending.encode()))
    assert problem.line == 4


def test_what_is_indented_below_a_components_id_is_not_lost(file):
    component = file(f"embodiment_id:\n  init_pos: [0, 0, 1]\nsimulation: {ROBOT}\n", "arm.yaml")
    (problem,) = problems(file(edited(f"robot: {ROBOT}", "embodiment: {component: arm.yaml}")))
    assert (problem.file, problem.line, problem.key) == (str(component), 1, "embodiment_id")


def test_an_agent_file_that_names_another_id_is_not_skipped_silently(file, caplog):
    file("deployment: Renamed-v0\nmax_iterations: 3\n", "agents/ppo.yaml")
    assert select(file()).agent.max_iterations != 3 and "is for 'Renamed-v0'" in caplog.text


def test_the_reserved_names_are_those_of_isaac_labs_configurations():
    from isaaclab.managers import ObservationGroupCfg

    from rltask.env.managers.cfgs import NamedTermsCfg

    group, terms = ({name for name in dir(kind()) if name[:2] != "__"} for kind in (ObservationGroupCfg, NamedTermsCfg))
    assert (group, terms | {"debug_vis"}) == (RESERVED_ENTRIES, RESERVED_TERMS)


def test_a_missing_file(tmp_path):
    assert "No such file" in problems(tmp_path / "absent.yaml")[0].message


def test_rl_task_and_task_program_exclude_each_other(file):
    assert any("not both" in problem.message for problem in problems(file(MINIMAL + "task_program: {}\n")))


def test_a_target_that_no_reset_event_stores_is_reported_at_load(file):
    found = problems(file(edited("      func: randomize_t", "      mode: interval\n      func: randomize_t")))
    assert [problem.line for problem in found] == [12, 23]
    assert all("no target 'goal_pose'" in problem.message for problem in found)


def test_a_second_setting_for_one_observation_is_refused(file):
    term = "{mode: modify, name: robot/qpos, clip: [-1, 1]}"
    (problem,) = problems(file(edited("env:\n", f"env:\n  observations:\n    a: {term}\n    b: {term}\n")))
    assert (problem.line, problem.key) == (11, "env.observations.b.clip")


def test_check_exits_with_2_and_lists_every_problem(file):
    text, names = MINIMAL, ("choice", "nested key", "joint", "entity", "reversed range", "parameter", "term")
    for name in names:
        text = edited(*MISTAKES[name][:2], text)
    result = command("check", path := file(text), "seed=-1", "agent.algorithm.gama=1")
    assert result.returncode == 2 and "Traceback" not in result.stderr and "9 problem(s)" in result.stderr
    for name in names:
        assert "{}:{}: {}: ".format(path, *MISTAKES[name][2:4]) in result.stderr


def test_check_imports_no_torch_and_no_simulator(file):
    arguments = [sys.executable, "-X", "importtime", "-m", "rltask", "check", file()]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "is valid" in result.stdout and "pydantic" in imported
    assert not imported & {"torch", "warp", "isaaclab", "pxr", "ovphysx"}
