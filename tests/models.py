"""Small models for tests, written from a few numbers each, and the public ones in example-robot-data."""

import itertools
from importlib.metadata import distribution
from pathlib import Path

import trimesh

EXAMPLES = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix/share/example-robot-data/robots")))
BUILTIN_HAND = {"components": [{"component_type": "hand", "urdf_path": "DH_PGI_140_80/DH_PGI_140_80.urdf"}]}
_numbers = itertools.count()


def words(values):
    return " ".join(map(str, values))


def shape(geometry, at=(0, 0, 0), tag="collision", inside=""):
    return f'<{tag}><origin xyz="{words(at)}"/><geometry>{geometry}</geometry>{inside}</{tag}>'


def link(name, size=(0.04, 0.04, 0.04), at=(0, 0, 0), mass=0.1, shapes=None):
    """A solid box, unless ``shapes`` gives it other ones."""
    x, y, z = (mass * side**2 / 12 for side in size)
    inertia = f'<inertia ixx="{y + z}" iyy="{x + z}" izz="{x + y}" ixy="0" ixz="0" iyz="0"/>'
    inertial = f'<inertial><origin xyz="{words(at)}"/><mass value="{mass}"/>{inertia}</inertial>'
    box = shape(f'<box size="{words(size)}"/>', at)
    return f'<link name="{name}">{inertial}{box if shapes is None else shapes}</link>'


def joint(name, parent, child, axis, limits=None, at=(0, 0, 0), slides=False, effort=20, velocity=3, inside=""):
    """Without limits it is continuous."""
    kind = "prismatic" if slides else "revolute" if limits else "continuous"
    ends = f'lower="{limits[0]}" upper="{limits[1]}" ' if limits else ""
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{words(at)}"/><axis xyz="{words(axis)}"/>'
        f'<limit {ends}effort="{effort}" velocity="{velocity}"/>{inside}</joint>'
    )


def mimic(leader, multiplier):
    return f'<mimic joint="{leader}" multiplier="{multiplier}"/>'


def urdf(folder, *elements):
    (path := folder / f"model_{next(_numbers)}.urdf").write_text(f'<robot name="model">{"".join(elements)}</robot>')
    return str(path)


def boxes(*placed):
    """One mesh of several boxes, each given as its size and its centre."""
    return trimesh.util.concatenate([trimesh.creation.box(size).apply_translation(at) for size, at in placed])


def pendulum(folder, shapes=None, name="swing", inside=""):
    """A rod of 0.5 kg that lies along x, with its centre 0.1 m from a hinge about y."""
    rod = link("rod", (0.2, 0.02, 0.02), (0.1, 0, 0), 0.5, shapes)
    return urdf(folder, link("foot"), rod, joint(name, "foot", "rod", (0, 1, 0), (-1.5, 1.5), inside=inside))


def gantry(folder, *hand, palm=None):
    """A palm that slides up from 0.1 m above the ground, over x = 0.25. ``hand`` hangs from it."""
    lift = joint("lift", "post", "palm", (0, 0, 1), (0, 0.3), (0.25, 0, 0.1), slides=True, effort=100, velocity=1)
    return urdf(folder, link("post", at=(0, 0, 0.02)), link("palm", (0.02, 0.1, 0.02), shapes=palm), lift, *hand)


def finger(name, side, axis, limits, at=0.0):
    """It hangs to 5 mm above the ground. At zero its inner face is at y = ``at``."""
    body = link(name, (0.02, 0.01, 0.08), (0, 0.005 * side, -0.055), mass=0.02)
    return body + joint(f"{name}_slide", "palm", name, (0, axis, 0), limits, (0, at, 0), slides=True, velocity=0.2)


def linkage_hand(folder, has_wrong_limits=False):
    """Two parallelograms of 15 g links that one motor closes at 0.7 rad, as in Robotiq's models."""
    elements = [link("hand_base", (0.08, 0.05, 0.05), (0, 0, 0.025), 0.6)]
    for side, sign in (("left", 1), ("right", -1)):
        for name, parent, at, factor in (
            ("crank", "hand_base", (0.045 * sign, 0, 0.05), sign),
            ("pad", f"{side}_crank", (0, 0, 0.06), -sign),
            ("strut", "hand_base", (0.03 * sign, 0, 0.05), sign),
        ):
            is_motor, child = (side, name) == ("left", "crank"), f"{side}_{name}"
            limits = (0, 0.7) if factor > 0 or has_wrong_limits else (-0.7, 0)
            follows = "" if is_motor else mimic("motor", factor)
            elements += (
                link(child, (0.01, 0.02, 0.06), (0, 0, 0.03), 0.015),
                joint(
                    "motor" if is_motor else f"{child}_pin",
                    parent,
                    child,
                    (0, -1, 0),
                    limits,
                    at,
                    False,
                    60,
                    1,
                    follows,
                ),
            )
    return {"components": [{"component_type": "hand", "urdf_path": urdf(folder, *elements)}]}


def cube(size, at, uid="cube", **attrs):
    return {"uid": uid, "shape": {"shape_type": "Cube", "size": [size] * 3}, "init_pos": list(at), "attrs": attrs}


def task(robot, actions=None, env=None, **keys):
    """A task with default settings. ``actions`` maps each function's name to its parameters."""
    actions = {"DefaultOffsetJointPositionAction": {}} if actions is None else actions
    terms = {name: {"func": name, "params": params} for name, params in actions.items()}
    root = {"id": f"Model{next(_numbers)}-v0", "physics": "physx", "max_episode_steps": 1000, "robot": robot}
    return root | {"env": {"actions": terms} | (env or {})} | keys


def hold(env, action, steps):
    """Step with one action in every environment. Returns the last step's result."""
    import torch

    action = torch.as_tensor(action, dtype=torch.float32).expand(env.action_space.shape)
    return [env.step(action) for _ in range(steps)][-1]
