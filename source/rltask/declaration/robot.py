"""The robot: its parts, its grippers and its tool centre points."""

import dataclasses
import re
from typing import Literal

import numpy as np
from pydantic import Field

from rltask.assets import builtin, kinematics
from rltask.assets.description import Link
from rltask.assets.gripper import Gripper, find_arms, find_hand, gripper_of
from rltask.assets.model import Model as AssetModel
from rltask.assets.transforms import transform
from rltask.declaration.attributes import Uid
from rltask.declaration.fields import Location, Name, Patterns
from rltask.declaration.jointed import Jointed
from rltask.declaration.patterns import match_names
from rltask.declaration.tools import Assembly, Tool
from rltask.errors import UserError, suggest

GRIPPER_PART = re.compile("hand|grip|jaw|finger|claw", re.IGNORECASE)
"""A part with such a name gets a gripper's drives and colliders."""
TOOL_LINK = re.compile("tcp|tool|flange|end_?effector|(^|_)eef?($|_)", re.IGNORECASE)


class Robot(Jointed):
    uid: Uid = "robot"  # pyright: ignore[reportGeneralTypeIssues]
    robot_type: Literal["URRobot", "UR10", "UR5", "SO101", "Panda"] | None = None
    urdf_cfg: Assembly = Field(default_factory=Assembly)
    control_parts: dict[Name, Patterns] = {}
    solver_cfg: dict[Name, Tool] = {}

    @property
    def source(self) -> AssetModel:
        source = self.robot_type or self.fpath
        if source is None or (self.robot_type and self.fpath):
            raise UserError(f"give either `robot_type` ({', '.join(builtin.ROBOTS)}) or `fpath` (a model's file).")
        if not self.urdf_cfg.components:
            return AssetModel(source, physics_version=self.physics_version)
        hand = self.urdf_cfg.components[0]
        flange = builtin.ROBOTS[self.robot_type].end_link if self.robot_type else None
        return AssetModel(source, hand.urdf_path, hand.mount_link or flange, self.physics_version)

    @property
    def asset(self) -> AssetModel:
        """What touches objects collides as its shape: the grippers, or without any, the body that carries the TCP."""
        of_grippers = tuple(body for gripper in self.grippers for body in gripper.bodies)
        tool = (self.frames[f"tcp/{self.default_part}"].body,)
        return dataclasses.replace(self.source, concave_bodies=of_grippers or tool, solid_bodies=of_grippers)

    @property
    def is_weightless(self) -> bool:
        """A fixed arm's controller compensates gravity, which is the same as having none."""
        return self.physics_version > 1 and self.fix_base if self.disable_gravity is None else self.disable_gravity

    @property
    def collides_with_itself(self) -> bool:
        return self.physics_version > 1 if self.self_collision is None else self.self_collision

    @property
    def hands(self) -> list[list[str]]:
        return [gripper.bodies for gripper in self.grippers]

    @property
    def parts(self) -> dict[str, list[str]]:
        """Joint names by part. ``hand`` is the fingers and ``arm`` the chain above them, unless declared."""
        names, is_current = self.description.joint_names, self.physics_version > 1
        declared = {part: match_names(patterns, names, "joint") for part, patterns in self.control_parts.items()}
        first_finger = find_hand(self.description.joints, finds_single_jaw=is_current)
        fingers = [name for part, members in declared.items() if GRIPPER_PART.search(part) for name in members]
        arm = [name for name in names[:first_finger] if not (is_current and name in fingers)] or names[:first_finger]
        return {part: members for part, members in (("arm", arm), ("hand", names[first_finger:])) if members} | declared

    @property
    def default_part(self) -> str:
        """The part whose TCP a term means when it names none."""
        return "arm" if "arm" in self.solver_cfg else next(iter(self.solver_cfg), "arm")

    def own(self, name: str) -> str:
        """The name of one of its parts, joints or links, without the uid that may come first."""
        return name.removeprefix(f"{self.uid}/")

    def hand_of(self, arm: str | None) -> str | None:
        """The gripper part that an arm carries. It begins with the robot's uid if ``arm`` does."""
        part, parts, description = self.own(arm or self.default_part), self.parts, self.description
        below = description.bodies_below(description.joint(parts[part][-1]))
        carried = [
            name for name in parts if GRIPPER_PART.search(name) and description.joint(parts[name][0]).parent in below
        ]
        is_usual = "hand" in carried or (not carried and "hand" in parts and not self.has_several_arms)
        hand = "hand" if is_usual else next(iter(carried), None)
        return hand and (arm or "").removesuffix(part) + hand

    @property
    def has_several_arms(self) -> bool:
        return self.physics_version > 1 and len(find_arms(self.description)) > 1

    @property
    def frames(self) -> dict[str, Link]:
        """The links, and each part's TCP as ``tcp/PART``."""
        return self.description.links | {f"tcp/{part}": self._tcp(part) for part in self.parts}

    @property
    def grippers(self) -> list[Gripper]:
        """The parts that are named as a gripper, and have the size of one."""
        named = [self.driven_joints(part, None, part) for part in self.parts if GRIPPER_PART.search(part)]
        if self.has_several_arms:
            shoulders = {arm[0].name for arm in find_arms(self.description)}
            named = [joints for joints in named if not shoulders & {*joints}]
        found = [self.gripper(joints) for joints in named if joints and self.physics_version > 1]
        return [gripper for gripper in dict.fromkeys(found) if gripper.is_hand_sized]

    def gripper(self, joint_names: list[str]) -> Gripper:
        return gripper_of(self.description, tuple(joint_names))

    def strokes(self, joint_names: list[str]) -> dict[str, tuple[float, float]]:
        """The closed and the open position of each of a gripper's driven joints."""
        if self.physics_version > 1:
            return self.gripper(joint_names).strokes
        return {joint.name: (joint.lower, joint.upper) for joint in map(self.description.joint, joint_names)}

    def finger_bodies(self, part: str) -> list[str]:
        """The bodies with which a part presses on an object."""
        part = self.own(part)
        if self.physics_version > 1:
            return self.gripper(self.parts[part]).pressing_bodies
        return [self.description.joint(name).child for name in self.parts[part]]

    def driven_joints(self, part_name: str | None, joint_names: list[str] | None, default_part: str) -> list[str]:
        """The joints that an action selects. A mimic joint only follows."""
        if joint_names is None:
            selected = self.parts[self.own(part_name or default_part)]
        else:
            selected = match_names(list(map(self.own, joint_names)), self.description.joint_names, "joint")
        return [joint.name for joint in self.description.joints if joint.name in selected and not joint.mimic]

    def holds_orientation(self, part: str) -> bool:
        """Whether, at the start pose, the TCP moves as freely with its orientation held as without."""
        joints = self.driven_joints(part, None, part)
        if len(joints) >= 6 or self.physics_version == 1:
            return True
        poses = kinematics.body_poses(self.description, self.start_qpos)
        linear, angular = np.split(kinematics.jacobian(self.description, poses, self._tcp(self.own(part)), joints), 2)
        _, turning, directions = np.linalg.svd(angular)
        # A tool that points within about four degrees of the first joint's axis counts as along it.
        unturned = directions[(turning > 0.05).sum() :].T
        ranks = [np.linalg.matrix_rank(each, tol=1e-3) if each.size else 0 for each in (linear, linear @ unturned)]
        return ranks[0] == ranks[1]

    def end_link(self, part: str) -> str:
        """The link that a part's TCP is fixed to."""
        if declared := (self.solver_cfg.get(part) or Tool()).end_link_name:
            return declared
        last_body = next(joint.child for joint in self.description.joints if joint.name == self.parts[part][-1])
        on_last_body = [name for name, link in self.description.links.items() if link.body == last_body]
        if self.source.hand == builtin.GRIPPER and "gripper_base" in on_last_body:
            return "gripper_base"
        flange = builtin.ROBOTS[self.robot_type].end_link if self.robot_type else ""
        tools = [name for name in on_last_body if self.physics_version > 1 and TOOL_LINK.search(name)]
        return flange if flange in on_last_body else (tools or on_last_body)[-1]

    def _tcp(self, part: str) -> Link:
        tool, end_link = self.solver_cfg.get(part) or Tool(), self.end_link(part)
        is_fingertips = self.source.hand == builtin.GRIPPER and end_link == "gripper_base" and not tool.end_link_name
        offset = tool.tcp or transform((0, 0, builtin.GRIPPER_LENGTH if is_fingertips else 0))
        link = self.description.links[end_link]
        return Link(link.body, (np.array(link.offset) @ np.array(offset)).tolist())

    def _home(self) -> dict[str, float]:
        joints = self.description.joints
        home = builtin.ROBOTS[self.robot_type].home if self.robot_type else ()
        fingers = joints[-2:] if self.source.hand == builtin.GRIPPER else []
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
