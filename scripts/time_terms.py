"""Times every built-in term, and prints a Markdown table: ``python scripts/time_terms.py [--num_envs 512]``.

Each call starts with nothing read from the simulator, so a figure includes the reads that terms share in a real step.
Events and the curriculum run on a tenth of the environments. Torch has one thread, as in a training worker.
"""

import functools
import statistics
import time
from collections.abc import Callable
from typing import Annotated, Any

import torch
import typer

from rltask.declaration.documents import read_document
from rltask.env import registry
from rltask.env.managers.actions import HeldAction
from rltask.env.task import open_env
from rltask.env.term_cfgs import TermAssembler
from rltask.mdp.signatures import REQUIRED, TermSpec
from rltask.mdp.table import BUILTINS
from rltask.quiet import quiet

REPEATS = 41
BOX = [[-0.01, -0.01, 0.0], [0.01, 0.01, 0.0]]
LEAF = {"func": "object_above_height", "params": {"entity_cfg": "cube", "height": 1}}
BY_TYPE = {"JointsRef": "Manipulator"}
BY_NAME: dict[str, Any] = {
    **dict.fromkeys(["entity_cfg", "source_entity_cfg", "object_cfg"], "cube"),
    **dict.fromkeys(["other_cfg", "target_entity_cfg", "frame_cfg"], "table"),
    **dict.fromkeys(["tolerance", "height", "position", "high", "count", "steps", "num_steps", "start"], 1),
    **{name: [0.5, 1] for name in ("range", "mass_range", "static_friction_range")},
    **dict.fromkeys(["region", "bounds", "position_range"], BOX),
    **{name: [0, 0, 1] for name in ("axis", "direction")},
    "low": 0,
    "camera": "eye",
    "uid": "cube",
    "steps_range": [0, 1],
    "qpos_range": [-0.01, 0.01],
    "joint_ids": [0, 1, 2],
    "target_pose_key": "goal_pose",
    "condition": LEAF,
    "conditions": [LEAF, LEAF],
    "condition_name": "signals.sequence",
    "name": "success.goal",
    "value": "rewards.success.weight",
}
SECTIONS = {"observation": "observations", "reward": "rewards", "event": "events", "curriculum": "curriculum"}


def block(spec: TermSpec) -> dict[str, Any]:
    params = {
        parameter.name: BY_TYPE.get(getattr(parameter.annotation, "__name__", ""), BY_NAME[parameter.name])
        for parameter in spec.parameters
        if parameter.default is REQUIRED
    }
    if spec.name in ("randomize_rigid_object_pose", "randomize_target_pose"):
        params |= {"position_range": BOX, "rotation_range": BOX}
    if spec.name in ("tanh_distance", "relative_orientation"):
        params |= {"target_pose_key": "goal_pose"}
    return {"func": spec.name, "params": params}


def push_cube() -> Any:
    """The shipped task as plain data."""
    return registry.read_task(read_document(registry.defaults["RLTask-PushCube-v1"])).deployment.resolved()


def with_every_term() -> dict[str, Any]:
    data = push_cube()
    data["sensor"] = [{"uid": "eye", "width": 16, "height": 16, "extrinsics": {"eye": [1, 0, 1], "target": [0, 0, 0]}}]
    for kind, section in SECTIONS.items():
        data["env"][section] |= {name: block(spec) for name, spec in BUILTINS[kind].items()}
    for name, spec in BUILTINS["modifier"].items():
        data["env"]["observations"][name] = block(spec) | {"mode": "modify", "name": "robot/qpos"}
    data["rl_task"]["signals"] = {name: block(spec) for name, spec in BUILTINS["condition"].items()}
    return data


def microseconds(env: Any, call: Callable[[], Any], prepare: Callable[[], Any] = lambda: None) -> float:
    wait, times = (lambda: None) if env.device == "cpu" else torch.cuda.synchronize, []
    for _ in range(REPEATS):
        prepare()
        wait()
        start = time.perf_counter()
        call()
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def calls(env: Any) -> dict[str, Callable[[], Any]]:
    """Each built-in term, as its manager has built it."""
    envs, found = env.select_envs(slice(None, None, 10)), {}
    entries = env.observation_manager.cfg["policy"]

    def add(name: str, term: Any, *leading: Any) -> None:
        found[name] = lambda: term.func(env, *leading, **term.params)

    for name in BUILTINS["condition"]:
        add(name, env.condition_manager.get_term_cfg(f"signals.{name}"))
    for name in BUILTINS["observation"]:
        if name in env.cfg.images:
            found[name] = functools.partial(BUILTINS["observation"][name].target, env, **env.cfg.images[name])
        else:
            add(name, getattr(entries, name).params["chain"][0])
    for name, term in zip(BUILTINS["modifier"], getattr(entries, "robot/qpos").params["chain"][1:], strict=True):
        add(name, term, env.state.joint_pos())
    for name in BUILTINS["reward"]:
        add(name, env.reward_manager.get_term_cfg(name))
    for name in BUILTINS["event"]:
        add(name, env.event_manager.get_term_cfg(name), envs)
    for name in BUILTINS["curriculum"]:
        add(name, env.curriculum_manager.cfg[name], envs)
    data = push_cube()
    for name, spec in BUILTINS["action"].items():
        task = registry.read_task(data | {"env": data["env"] | {"actions": {"timed": block(spec)}}})
        action = HeldAction(vars(TermAssembler(task.deployment, task.terms).actions())["timed"], env)
        zeros = torch.zeros(env.num_envs, action.action_dim, device=env.device)
        found[name] = lambda action=action, zeros=zeros: action.process_actions(zeros)
    return found


def time_step(env: Any) -> float:
    env.reset()
    return microseconds(env, lambda: env.step(torch.rand(env.action_space.shape) * 2 - 1))


def main(num_envs: Annotated[int, typer.Option("--num_envs", min=1)] = 512, device: str = "auto") -> None:
    torch.set_num_threads(1)
    sensing, results = push_cube(), {}
    sensing["rl_task"]["signals"] = {"grasped": block(BUILTINS["condition"]["object_grasped"])}
    for label, data in (
        ("a step of PushCube", push_cube()),
        ("the same with `object_grasped`", sensing),
        ("", with_every_term()),
    ):
        task = registry.read_task(data)
        with quiet():
            cfg = task.env_cfg(device)
        with open_env(task, cfg, num_envs, 0) as env, torch.inference_mode():
            if label:
                results[label] = time_step(env)
                continue
            env.reset()
            env.step(torch.zeros(env.action_space.shape))

            def forget(env: Any = env) -> None:
                env.store.forget()
                env.scene.update(env.step_dt)

            with env.store.caching():
                for name, call in calls(env).items():
                    results[f"`{name}`"] = microseconds(env, lambda call=call: (call(), env.store.flush()), forget)
    print(f"| {num_envs} environments | Median, microseconds |\n|---|---|")
    for label, value in sorted(results.items(), key=lambda item: -item[1]):
        print(f"| {label} | {value:,.0f} |")


if __name__ == "__main__":
    typer.run(main)
