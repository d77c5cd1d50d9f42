"""``rltask inspect``."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from rltask.assets import builtin
from rltask.cli.options import Terms, console
from rltask.declaration.documents import Place, from_python
from rltask.declaration.jointed import Robot
from rltask.declaration.loader import validate
from rltask.workflows.files import to_yaml


def inspect(
    file: Annotated[str, typer.Argument(metavar="FILE", help=f"A URDF or USD file, or {', '.join(builtin.ROBOTS)}.")],
    _terms: Terms = None,
) -> None:
    """List a robot's joints, limits and links, and print a `robot` block to paste."""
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
    block = source | {
        "init_qpos": list(robot.start_qpos.values()),
        "control_parts": robot.parts,
        "solver_cfg": {"arm": {"end_link_name": robot.end_link("arm"), "tcp": [0, 0, 0]}},
    }
    print(to_yaml({"robot": block}), end="")
