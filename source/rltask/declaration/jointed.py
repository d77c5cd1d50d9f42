"""The robot and articulated objects."""

import functools
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from rltask.assets import builtin
from rltask.assets.description import Description, Link
from rltask.assets.model import USD_SUFFIXES
from rltask.assets.model import Model as AssetModel
from rltask.assets.transforms import transform
from rltask.declaration.attributes import Material, Placed
from rltask.declaration.drives import DRIVE_QUANTITIES, DriveProps
from rltask.declaration.fields import Flag, Location, Name, Number, Patterns, fail_at
from rltask.declaration.paths import existing_file
from rltask.declaration.patterns import match_names
from rltask.declaration.scope import PhysxOnly
from rltask.declaration.tools import Assembly, Tool
from rltask.errors import UserError, suggest

ModelFile = Annotated[str, existing_file(".urdf", *USD_SUFFIXES)]


@functools.lru_cache(maxsize=32)
def _describe(source: str, hand: str | None, mount: str | None, _modified: tuple[int, ...]) -> Description:
    return AssetModel(source, hand, mount).describe()


class Jointed(Placed):
    """What a robot and an articulated object share."""

    fpath: ModelFile | None = None
    fix_base: Flag = True
    init_qpos: list[Number] | None = None
    joint_drive_props: DriveProps = Field(default_factory=DriveProps)
    material_props: Material | None = None
    disable_gravity: Annotated[Flag | None, PhysxOnly] = None
    self_collision: Flag = False

    @property
    def asset(self) -> AssetModel:
        if self.fpath is None:
            raise UserError("give `fpath`, a URDF or USD file.")
        return AssetModel(self.fpath)

    @property
    def description(self) -> Description:
        asset = self.asset
        files = [Path(name) for name in (asset.source, asset.hand) if name and Path(name).is_absolute()]
        return _describe(asset.source, asset.hand, asset.mount, tuple(file.stat().st_mtime_ns for file in files))

    @property
    def start_qpos(self) -> dict[str, float]:
        """``init_qpos`` by joint name. By default a joint starts as near to zero as its limits allow."""
        joints = self.description.joints
        if self.init_qpos is not None:
            return dict(zip(self.description.joint_names, self.init_qpos, strict=True))
        start = {joint.name: min(max(0.0, joint.lower), joint.upper) for joint in joints} | self._home()
        mimics = {joint.name: joint.mimic for joint in joints if joint.mimic}
        return start | {name: mimic.multiplier * start[mimic.leader] + mimic.offset for name, mimic in mimics.items()}

    @property
    def frames(self) -> dict[str, Link]:
        return self.description.links

    def _home(self) -> dict[str, float]:
        return {}

    def _name_problems(self) -> list[tuple[Location, str]]:
        problems: list[tuple[Location, str]] = []
        joints, names = self.description.joints, self.description.joint_names
        if self.init_qpos is not None and len(self.init_qpos) != len(joints):
            message = f"expected {len(joints)} values, got {len(self.init_qpos)}. The joints: {', '.join(names)}."
            problems.append((("init_qpos",), message))
        else:
            start = self.start_qpos
            for index, joint in enumerate(joints):
                value, mimic = start[joint.name], joint.mimic
                if not joint.lower - 1e-6 <= value <= joint.upper + 1e-6:
                    message = f"{value} is outside the limits of {joint.name}, [{joint.lower:g}, {joint.upper:g}]."
                    problems.append((("init_qpos", index), message))
                elif mimic and abs(value - (follows := mimic.multiplier * start[mimic.leader] + mimic.offset)) > 1e-4:
                    problems.append((("init_qpos", index), f"{joint.name} mimics {mimic.leader}. Write {follows:g}."))
        for quantity in DRIVE_QUANTITIES:
            try:
                self.joint_drive_props.per_joint(quantity, names)
            except UserError as error:
                problems.append((("joint_drive_props", quantity), str(error)))
        return problems

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        try:
            problems = self._name_problems()
        except UserError as error:
            fail_at([(("fpath",) if self.fpath else (), str(error))])
        if problems:
            fail_at(problems)
        return self


class Robot(Jointed):
    uid: Name = "robot"  # pyright: ignore[reportGeneralTypeIssues]
    robot_type: Literal["URRobot", "UR10", "UR5", "Panda"] | None = None
    urdf_cfg: Assembly = Field(default_factory=Assembly)
    control_parts: dict[Name, Patterns] = {}
    solver_cfg: dict[Name, Tool] = {}

    @property
    def asset(self) -> AssetModel:
        source = self.robot_type or self.fpath
        if source is None or (self.robot_type and self.fpath):
            raise UserError(f"give either `robot_type` ({', '.join(builtin.ROBOTS)}) or `fpath` (a URDF or USD file).")
        if not self.urdf_cfg.components:
            return AssetModel(source)
        hand = self.urdf_cfg.components[0]
        flange = builtin.ROBOTS[self.robot_type].end_link if self.robot_type else None
        return AssetModel(source, hand.urdf_path, hand.mount_link or flange)

    @property
    def parts(self) -> dict[str, list[str]]:
        """Joint names by part. ``arm`` is the chain up to its first branch and ``hand`` the rest, unless declared."""
        joints, names = self.description.joints, self.description.joint_names
        parents = [joint.parent for joint in joints]
        branch = next((index for index, parent in enumerate(parents) if parents.count(parent) > 1), 0) or len(names)
        defaults = {part: members for part, members in (("arm", names[:branch]), ("hand", names[branch:])) if members}
        return defaults | {part: match_names(patterns, names, "joint") for part, patterns in self.control_parts.items()}

    @property
    def default_part(self) -> str:
        """The part whose TCP a term means when it names none."""
        return "arm" if "arm" in self.solver_cfg else next(iter(self.solver_cfg), "arm")

    @property
    def frames(self) -> dict[str, Link]:
        """The links, and each part's TCP as ``tcp/PART``."""
        return self.description.links | {f"tcp/{part}": self._tcp(part) for part in self.parts}

    def driven_joints(self, part_name: str | None, joint_names: list[str] | None, default_part: str) -> list[str]:
        """The joints that an action selects. A mimic joint only follows."""
        if joint_names is None:
            selected = self.parts[part_name or default_part]
        else:
            selected = match_names(joint_names, self.description.joint_names, "joint")
        return [joint.name for joint in self.description.joints if joint.name in selected and not joint.mimic]

    def end_link(self, part: str) -> str:
        """The link that a part's TCP is fixed to."""
        if declared := (self.solver_cfg.get(part) or Tool()).end_link_name:
            return declared
        last_body = next(joint.child for joint in self.description.joints if joint.name == self.parts[part][-1])
        on_last_body = [name for name, link in self.description.links.items() if link.body == last_body]
        if self.asset.hand == builtin.GRIPPER and "gripper_base" in on_last_body:
            return "gripper_base"
        flange = builtin.ROBOTS[self.robot_type].end_link if self.robot_type else ""
        return flange if flange in on_last_body else on_last_body[-1]

    def _tcp(self, part: str) -> Link:
        tool, end_link = self.solver_cfg.get(part) or Tool(), self.end_link(part)
        is_fingertips = self.asset.hand == builtin.GRIPPER and end_link == "gripper_base" and not tool.end_link_name
        offset = tool.tcp or transform((0, 0, builtin.GRIPPER_LENGTH if is_fingertips else 0))
        link = self.description.links[end_link]
        return Link(link.body, (np.array(link.offset) @ np.array(offset)).tolist())

    def _home(self) -> dict[str, float]:
        joints = self.description.joints
        home = builtin.ROBOTS[self.robot_type].home if self.robot_type else ()
        fingers = joints[-2:] if self.asset.hand == builtin.GRIPPER else []
        return dict(zip(self.description.joint_names, home, strict=False)) | {f.name: f.upper for f in fingers}

    def _name_problems(self) -> list[tuple[Location, str]]:
        problems = super()._name_problems()
        for part, patterns in self.control_parts.items():
            try:
                match_names(patterns, self.description.joint_names, "joint")
            except UserError as error:
                problems.append((("control_parts", part), str(error)))
        parts = [*self.model_copy(update={"control_parts": {}}).parts, *self.control_parts]
        for part, tool in self.solver_cfg.items():
            if part not in parts:
                problems.append((("solver_cfg", part), f"there is no such part. {suggest(part, dict.fromkeys(parts))}"))
            if tool.end_link_name is not None and tool.end_link_name not in self.description.links:
                link = tool.end_link_name
                message = f"there is no link {link!r}. {suggest(link, self.description.links)}"
                problems.append((("solver_cfg", part, "end_link_name"), message))
        return problems
