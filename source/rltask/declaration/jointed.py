"""What the robot and articulated objects share."""

import dataclasses
import functools
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from rltask.assets.description import Description, Link
from rltask.assets.model import USD_SUFFIXES
from rltask.assets.model import Model as AssetModel
from rltask.assets.model_files import LATEST_PHYSICS, TREE_SUFFIXES
from rltask.assets.touching import touching_pairs
from rltask.declaration.attributes import Material, Placed
from rltask.declaration.drives import DRIVE_QUANTITIES, DriveProps
from rltask.declaration.fields import Flag, Location, Number, fail_at
from rltask.declaration.links import Links, urdf_file
from rltask.declaration.paths import existing_file
from rltask.errors import UserError

ModelFile = Annotated[str, existing_file(*TREE_SUFFIXES, *USD_SUFFIXES)]


@functools.lru_cache(maxsize=32)
def _describe(model: AssetModel, _modified: tuple[int, ...]) -> Description:
    return model.describe()


class Jointed(Placed):
    """A model of links and joints."""

    fpath: ModelFile | None = None
    fix_base: Flag = True
    init_qpos: list[Number] | None = None
    joint_drive_props: DriveProps = Field(default={}, validate_default=True)  # pyright: ignore[reportAssignmentType]
    material_props: Material | None = None
    disable_gravity: Flag | None = None
    self_collision: Flag | None = None
    _physics_version: int = LATEST_PHYSICS

    def model_post_init(self, context: Any) -> None:
        if context is not None:
            self._physics_version = context.physics_version

    @property
    def physics_version(self) -> int:
        """That of the task, which decides how the model's file is read."""
        return self._physics_version

    @property
    def source(self) -> AssetModel:
        if self.fpath is None:
            raise UserError("give either `fpath` (a URDF, xacro, MJCF or USD file) or `links`.")
        return AssetModel(self.fpath, physics_version=self.physics_version)

    @property
    def asset(self) -> AssetModel:
        """The model to simulate. Any link of an object may hold something, so each collides as its shape."""
        return dataclasses.replace(self.source, concave_bodies=tuple(self.description.body_names))

    @property
    def is_weightless(self) -> bool:
        return bool(self.disable_gravity)

    @property
    def collides_with_itself(self) -> bool:
        return bool(self.self_collision)

    @property
    def hands(self) -> list[list[str]]:
        """The bodies of each gripper."""
        return []

    @property
    def filtered_pairs(self) -> list[tuple[str, str]]:
        """The bodies that pass through each other although it collides with itself."""
        is_filtered = self.collides_with_itself and self.physics_version > 1
        return touching_pairs(self.description, self.start_qpos, self.hands) if is_filtered else []

    @property
    def description(self) -> Description:
        model = self.source
        files = [Path(name) for name in (model.source, model.hand) if name and Path(name).is_absolute()]
        return _describe(model, tuple(file.stat().st_mtime_ns for file in files))

    @property
    def start_qpos(self) -> dict[str, float]:
        """``init_qpos`` by joint name. By default a joint starts as near to zero as its limits allow."""
        joints = self.description.joints
        if self.init_qpos is not None:
            return dict(zip(self.description.joint_names, self.init_qpos, strict=True))
        start = {joint.name: min(max(0.0, joint.lower), joint.upper) for joint in joints} | self._home()
        return self.description.with_followers(start)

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


class Articulation(Jointed):
    """An articulated object, from a file or from ``links``."""

    links: Links | None = None
    _links_file: str | None = None

    @property
    def source(self) -> AssetModel:
        if self.links is None:
            return super().source
        if self.fpath is not None:
            raise UserError("give `fpath` or `links`, not both.")
        self._links_file = self._links_file or str(urdf_file(self.links))
        return AssetModel(self._links_file, physics_version=self.physics_version)
