"""The robot and the objects that a policy was trained with."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from rltask.declaration.attributes import Placed
from rltask.declaration.jointed import Jointed
from rltask.declaration.robot import Robot
from rltask.declaration.scene import RigidObject
from rltask.env.drives import joint_drives
from rltask.env.scene_cfg import quaternion
from rltask.env.task import DeclaredTask, Task
from rltask.simulation.protocol import Env


def describe_scene(task: Task, env: Env) -> dict[str, Any]:
    """As declared, before any randomisation. ``env`` must not have been reset yet."""
    if not isinstance(task, DeclaredTask):
        return {"articulations": {uid: _simulated(asset) for uid, asset in env.scene.articulations.items()}}
    deployment = task.deployment
    robots = {uid: _robot(task, env, robot) for uid, robot in deployment.all_robots.items()}
    return {
        **({"robots": robots} if deployment.robots else {"robot": robots[deployment.robot.uid]}),
        "articulations": {entity.uid: _jointed(task, entity) for entity in deployment.articulation},
        "objects": {uid: _object(body) for uid, body in deployment.objects.items()},
    }


def _object(body: RigidObject) -> dict[str, Any]:
    shapes = [_shape(shape.model_dump(exclude_none=True)) for shape in body.shapes]
    own = {"shapes": shapes, "held_out": body.held_out or []} if body.is_varied else {"shape": shapes[0]}
    return {"pose": _pose(body), "body_type": body.body_type, **own}


def _robot(task: DeclaredTask, env: Env, robot: Robot) -> dict[str, Any]:
    tools = {
        part: {
            "joints": joints,
            "link": (link := robot.frames[f"tcp/{part}"]).body,
            "offset": link.offset,
            "init_pose": env.state.pose(env.state.tcp(f"{robot.uid}/{part}"))[0].tolist(),
        }
        for part, joints in robot.parts.items()
    }
    return {"uid": robot.uid, **_jointed(task, robot), "default_part": robot.default_part, "tcp": tools}


def _jointed(task: DeclaredTask, entity: Jointed) -> dict[str, Any]:
    drives, start = joint_drives(task.deployment, entity, task.terms), entity.start_qpos
    joints = [
        {
            "name": joint.name,
            "type": joint.kind,
            "init_qpos": start[joint.name],
            "lower": joint.lower,
            "upper": joint.upper,
            **asdict(drives[joint.name]),
            "mimic": joint.mimic and asdict(joint.mimic),
        }
        for joint in entity.description.joints
    ]
    return {
        "model": Path(entity.source.source).name,
        "pose": _pose(entity),
        "drive_type": next(iter(drives.values())).drive_type,
        "disable_gravity": entity.is_weightless,
        "self_collision": entity.collides_with_itself,
        "joints": joints,
    }


def _simulated(asset: Any) -> dict[str, Any]:
    """An articulation of a task that is written in Python."""
    data = asset.data
    lower, upper = data.joint_pos_limits.torch.unbind(2)
    columns = {
        "init_qpos": data.default_joint_pos.torch,
        "lower": lower,
        "upper": upper,
        "stiffness": data.joint_stiffness.torch,
        "damping": data.joint_damping.torch,
    }
    joints = [
        {"name": name, **{key: values[0, index].item() for key, values in columns.items()}}
        for index, name in enumerate(asset.joint_names)
    ]
    return {"pose": data.default_root_pose.torch[0].tolist(), "joints": joints}


def _pose(entity: Placed) -> list[float]:
    return [*entity.init_pos, *quaternion(entity.init_rot)]


def _shape(shape: dict[str, Any]) -> dict[str, Any]:
    """A mesh by its file's name, since this machine's folders mean nothing on a robot."""
    return {key: Path(value).name if key == "fpath" else value for key, value in shape.items()}
