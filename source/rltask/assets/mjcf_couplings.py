"""Turns what ties an MJCF model's joints together (equalities, tendons, actuators) into mimic joints and limits."""

# MuJoCo's bindings have no stubs.
# pyright: reportAttributeAccessIssue=false

import copy
from typing import Any

import mujoco
import numpy as np

from rltask.errors import UserError

Mimics = dict[int, tuple[int, float, float]]
"""The leader, multiplier and offset of each follower, by joint index."""

LOOP_SAMPLES = 7
LOOP_SECONDS = 2.0
LOOP_TOLERANCE = 0.05
"""Radians by which a joint of a closed linkage may stray from the straight line that replaces the loop."""


def find_mimics(model: Any) -> Mimics:
    mimics: Mimics = {}
    start = model.qpos0[model.jnt_qposadr]
    for index in np.flatnonzero(model.eq_active0):
        one, other, data = int(model.eq_obj1id[index]), int(model.eq_obj2id[index]), model.eq_data[index]
        if model.eq_type[index] == mujoco.mjtEq.mjEQ_JOINT and other >= 0 and data[1] and not data[2:5].any():
            multiplier, offset = data[1], start[one] + data[0] - data[1] * start[other]
            # The joint that an actuator drives leads, or else the earlier one.
            if (_is_actuated(model, one), other) > (_is_actuated(model, other), one):
                one, other, multiplier, offset = other, one, 1 / multiplier, -offset / multiplier
            mimics[one] = (other, multiplier, offset)
        elif model.eq_type[index] == mujoco.mjtEq.mjEQ_CONNECT:
            if model.eq_objtype[index] == mujoco.mjtObj.mjOBJ_SITE:
                one, other = model.site_bodyid[[one, other]]
            mimics |= _fit_loop(model, sorted(_joints_above(model, one) ^ _joints_above(model, other)))
        else:
            name = model.equality(index).name or index
            raise UserError(f"equality '{name}' is neither a `connect` nor a linear tie of two joints. Remove it.")
    return mimics


def effort_limits(model: Any, mimics: Mimics) -> np.ndarray:
    """By joint, and 0 where the model states none. A leader also gets what drives its followers."""
    forces = np.where(model.actuator_forcelimited, np.abs(model.actuator_forcerange).max(1, initial=0), 0)
    is_motor = (model.actuator_biastype == mujoco.mjtBias.mjBIAS_NONE) & model.actuator_ctrllimited.astype(bool)
    of_motors = np.abs(model.actuator_ctrlrange * model.actuator_gainprm[:, :1]).max(1, initial=0) * is_motor
    efforts = np.where(forces > 0, forces, of_motors) @ np.abs(_transmissions(model))
    of_joints = np.abs(model.jnt_actfrcrange).max(1) * model.jnt_actfrclimited
    efforts = np.where((of_joints > 0) & ((efforts == 0) | (of_joints < efforts)), of_joints, efforts)
    for follower, (leader, multiplier, _) in mimics.items():
        efforts[leader] += efforts[follower] * abs(multiplier)
    return efforts


def _transmissions(model: Any) -> np.ndarray:
    """``(actuators, joints)``: the effort on each joint per unit of each actuator's force."""
    gears = np.zeros((model.nu, model.njnt))
    for actuator, (target, _) in enumerate(model.actuator_trnid):
        gear = model.actuator_gear[actuator, 0]
        if model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_JOINT:
            gears[actuator, target] = gear
        elif model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_TENDON:
            for wrap in model.tendon_adr[target] + np.arange(model.tendon_num[target]):
                if model.wrap_type[wrap] == mujoco.mjtWrap.mjWRAP_JOINT:
                    gears[actuator, model.wrap_objid[wrap]] = gear * model.wrap_prm[wrap]
    return gears


def _is_actuated(model: Any, joint: int) -> bool:
    return bool(_transmissions(model)[:, joint].any())


def _joints_above(model: Any, body: int) -> set[int]:
    own = set(np.flatnonzero(model.jnt_bodyid == body).tolist())
    return own | _joints_above(model, model.body_parentid[body]) if body else own


def _fit_loop(model: Any, loop: list[int]) -> Mimics:
    """An articulation is a tree, so a linkage's free joints follow its driven one as they do in MuJoCo when empty."""
    names = ", ".join(model.joint(joint).name or str(joint) for joint in loop)
    driven = [joint for joint in loop if _is_actuated(model, joint)]
    if len(driven) != 1 or not model.jnt_limited[driven[0]]:
        raise UserError(f"the joints {names} form a loop, which needs exactly one actuated joint, with a range.")
    leader, samples = driven[0], _settled_positions(model, driven[0])
    mimics: Mimics = {}
    for joint in set(loop) - {leader}:
        multiplier, offset = np.polyfit(samples[:, leader], samples[:, joint], 1)
        if not np.abs(multiplier * samples[:, leader] + offset - samples[:, joint]).max() < LOOP_TOLERANCE:
            raise UserError(
                f"the joints {names} form a loop that is no parallelogram, so mimic joints cannot replace it."
            )
        mimics[joint] = (leader, float(multiplier), float(offset))
    return mimics


def _settled_positions(model: Any, leader: int) -> np.ndarray:
    """``(samples, joints)``: where all joints come to rest while one is held at points along its range."""
    model, flags = copy.copy(model), mujoco.mjtDisableBit
    model.opt.disableflags |= flags.mjDSBL_GRAVITY | flags.mjDSBL_CONTACT | flags.mjDSBL_ACTUATION
    # A huge inertia holds the leader against the loop's constraint forces.
    model.dof_armature[model.jnt_dofadr[leader]] = 1e6
    data, samples, steps = mujoco.MjData(model), [], round(LOOP_SECONDS / model.opt.timestep)
    held = data.joint(leader)
    lower, upper = model.jnt_range[leader]
    for position in np.linspace(lower, upper, LOOP_SAMPLES):
        for target in (*np.linspace(held.qpos[0], position, steps // 2), *[position] * (steps // 2)):
            held.qpos[0], held.qvel[0] = target, 0.0
            mujoco.mj_step(model, data)
        samples.append(data.qpos[model.jnt_qposadr])
    return np.array(samples)
