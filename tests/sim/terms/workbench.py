"""The scene that the term tests share, and its raw state from Isaac Lab in numpy and scipy."""

from types import SimpleNamespace

import numpy as np
from scipy.spatial.transform import Rotation
from support import deployment

CUBE_MASS, BLOCK_MASS, GRIP_FORCE = 0.2, 0.5, 10.0
CUBE_START = [-0.6, -0.3, 0.025]
INIT_QPOS = [0, -1.57, 1.57, -1.57, -1.57, 0, 0.04, 0.04]
STIFFNESS, DAMPING = [1e5] * 6 + [2e3] * 2, [1e3] * 6 + [50.0] * 2
ARM = {"arm": {"func": "RelativeJointPositionAction", "params": {"scale": 0.1}}}


def term(func, **params):
    return {"func": func, "params": params}


def box(uid, size, position, mass=None, **keys):
    attrs = {"material_props": {"static_friction": 1.0, "dynamic_friction": 1.0, "restitution": 0.1}}
    attrs |= {"mass_props": {"mass": mass}} if mass else {}
    return {"uid": uid, "shape": {"shape_type": "Cube", "size": size}, "init_pos": position, "attrs": attrs, **keys}


def workbench(env, rl_task=None, **changes):
    """An arm that stands off the environment's origin and turned, a table, two boxes and a kinematic post."""
    data = deployment(env={"actions": ARM} | env, rl_task=rl_task, arena_space=7.0, max_episode_steps=500)
    gains = {
        "stiffness": {"(?!.*finger).*": STIFFNESS[0], ".*finger.*": STIFFNESS[-1]},
        "damping": {"(?!.*finger).*": DAMPING[0], ".*finger.*": DAMPING[-1]},
        "max_effort": {"(?!.*finger).*": 500, ".*finger.*": GRIP_FORCE},
        "max_velocity": {"(?!.*finger).*": 2, ".*finger.*": 0.2},
    }
    data["robot"] |= {"uid": "ur", "init_pos": [0.05, 0.02, 0.01], "init_rot": [0, 0, 15], "joint_drive_props": gains}
    data["ground"] = {"height": -0.75}
    data["background"] = [box("table", [2.0, 2.0, 0.1], [0.0, 0.0, -0.05])]
    data["rigid_object"] = [
        box("cube", [0.05] * 3, CUBE_START, CUBE_MASS),
        box("block", [0.1] * 3, [-0.5, 0.4, 0.05], BLOCK_MASS, init_rot=[0, 0, 90]),
        box("post", [0.1] * 3, [0.5, 0.5, 0.05], body_type="kinematic"),
    ]
    return data | changes


def array(values):
    return getattr(values, "torch", values).detach().cpu().numpy().astype(np.float64)


def raw(env):
    """Read without ``env.state``. The TCP is found from a finger, which the code under test does not use."""
    origins, robot = array(env.scene.env_origins), env.scene["ur"].data

    def body(pose, velocity):
        position, rotation = pose[:, :3] - origins, Rotation.from_quat(pose[:, 3:])
        return SimpleNamespace(p=position, r=rotation, v=velocity[:, :3], w=velocity[:, 3:])

    state = SimpleNamespace(q=array(robot.joint_pos), qd=array(robot.joint_vel), limits=array(robot.joint_pos_limits))
    for uid in ("cube", "block", "post"):
        data = env.scene[uid].data
        setattr(state, uid, body(array(data.root_link_pose_w), array(data.root_com_vel_w)))
    finger, wrist = (
        body(array(robot.body_link_pose_w)[:, index], array(robot.body_link_vel_w)[:, index])
        for index in map(env.scene["ur"].body_names.index, ("left_finger", "wrist_3_link"))
    )
    tcp = finger.p + finger.r.apply(np.outer(state.q[:, 6], [0, -1, 0]) + np.array([0, 0, 0.06]))
    state.tcp = SimpleNamespace(p=tcp, r=finger.r, v=wrist.v + np.cross(wrist.w, tcp - wrist.p), w=wrist.w)
    state.finger = finger
    if "goal_pose" in env.targets:
        goal = array(env.targets["goal_pose"])
        state.goal = SimpleNamespace(p=goal[:, :3], r=Rotation.from_quat(goal[:, 3:]))
    return state


def norm(vectors):
    return np.linalg.norm(vectors, axis=-1)
