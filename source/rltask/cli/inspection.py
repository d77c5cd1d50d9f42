"""``rltask inspect``."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.table import Table

from rltask.assets import builtin
from rltask.assets.transforms import roll_pitch_yaw
from rltask.cli.options import Terms, console
from rltask.declaration.documents import Place, from_python
from rltask.declaration.loader import validate
from rltask.declaration.robot import Robot
from rltask.files import to_yaml


def inspect(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help=f"A URDF, xacro, MJCF or USD file, or {', '.join(builtin.ROBOTS)}.")
    ],
    _terms: Terms = None,
) -> None:
    """List a robot's joints, limits and links, and print a `robot` block to paste."""
    # Imports scipy, which the other commands should not wait for.
    from rltask.authoring.robot_block import suggest_block

    source = {"robot_type": file} if file in builtin.ROBOTS else {"fpath": str(Path(file).resolve())}
    robot = validate(Robot, from_python(source, Place("inspect")), [])
    joints = Table("joint", "type", "lower", "upper", "velocity", "effort", "mimics", box=None, pad_edge=False)
    for joint in robot.description.joints:
        limits = (f"{value:.4g}" for value in (joint.lower, joint.upper, joint.max_velocity, joint.max_effort))
        joints.add_row(joint.name, joint.kind, *limits, joint.mimic.leader if joint.mimic else "")
    links = Table("link", "fixed to", box=None, pad_edge=False)
    for name, link in robot.description.links.items():
        links.add_row(name, "" if link.body == name else link.body)
    for table in (joints, links):
        for column in table.columns:
            column.overflow = "fold"
        console.print(table, "")
    block = suggest_block(robot)
    for part, (pose, reach) in block.arms.items():
        position, direction = ((values.round(3) + 0.0).tolist() for values in (pose[:3, 3], pose[:3, 2]))
        angles = (np.degrees(roll_pitch_yaw(pose)).round(1) + 0.0).tolist()
        tcp = f"the TCP of {part}" if len(block.arms) > 1 else "the TCP"
        print(f"# At this start pose {tcp} is at {position}, turned by {angles} degrees.")
        print(f"# Its z axis points along {direction}. It reaches {reach:.2f} m out from the first joint.")
    for gripper in block.grippers:
        for name, (closed, opened) in gripper.strokes.items():
            print(f"# {name} is closed at {closed:.4g} and open at {opened:.4g}.")
    print(to_yaml({"robot": source | block.keys}), end="")
