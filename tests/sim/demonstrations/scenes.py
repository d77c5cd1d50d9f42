"""Tasks with a demonstration, written from a few numbers each."""

from models import BUILTIN_HAND, task
from sim.terms.workbench import term

from rltask.env import registry
from rltask.runs.selection import Selection

GRIPPER = {"ParallelGripperAction": {}}
TCP_ACTIONS = {"RelativeEefPoseAction": {"rotation": "yaw"}} | GRIPPER
UR5 = {"robot_type": "UR5", "urdf_cfg": BUILTIN_HAND, "init_rot": [0, 0, 168]}
MOVE_IT = [{"pick": {"entity": "thing"}}, {"place": {"target": "goal_pose"}}]


def thing(shape, height, uid="thing", at=(0.5, -0.1), **keys):
    return {"uid": uid, "shape": shape, "init_pos": [*at, height], "attrs": {"mass_props": {"mass": 0.1}}} | keys


def block(*size, **keys):
    return thing({"shape_type": "Cube", "size": list(size)}, size[2] / 2, **keys)


def moving(objects, steps=MOVE_IT, actions=TCP_ACTIONS, robot=UR5, success=None, events=None, **keys):
    """The first object starts turned at random, and has to come to rest on the ground at a goal, untouched."""
    ranges = {"position_range": [[-0.04, -0.04, 0], [0.04, 0.04, 0]], "rotation_range": [[0, 0, -180], [0, 0, 180]]}
    goals = {"position_range": [[0.45, 0.15, 0], [0.55, 0.25, 0]], "rotation_range": [[0, 0, -180], [0, 0, 180]]}
    events = {
        "thing": term("randomize_rigid_object_pose", entity_cfg="thing", relative_rotation=True, **ranges),
        "goal": term("randomize_target_pose", store_key="goal_pose", **goals),
    } | (events or {})
    conditions = {
        "there": term(
            "object_near_target", entity_cfg="thing", target_pose_key="goal_pose", tolerance=0.025, axes=[0, 1]
        ),
        "free": term("not", condition=term("in_contact", entity_cfg="thing", other_cfg="robot")),
        "still": term("object_at_rest", entity_cfg="thing", max_linear_speed=0.05, max_angular_speed=2),
    } | (success or {})
    rl_task = {"success": {name: condition for name, condition in conditions.items() if condition}}
    keys = {"max_episode_steps": 150, "rigid_object": objects, "rl_task": rl_task, "demonstration": steps} | keys
    return task(robot, actions, {"events": events}, **keys)


def selected(data, *overrides):
    declared = registry.read_task(data)
    return Selection(declared, declared.agent(overrides))
