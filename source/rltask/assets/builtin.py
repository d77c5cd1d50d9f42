"""The robots and the gripper that need no file from the user."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from rltask.assets.model_files import read_tree
from rltask.assets.transforms import transform
from rltask.assets.urdf import UrdfLink


@dataclass(frozen=True)
class BuiltinRobot:
    """A robot, with the link at its tool end and a good start pose for its arm."""

    read: Callable[[], UrdfLink]
    end_link: str
    home: tuple[float, ...]


GRIPPER = "DH_PGI_140_80/DH_PGI_140_80.urdf"
GRIPPER_FILE = Path(__file__).parent / "data" / "parallel_gripper.urdf"
GRIPPER_LENGTH = 0.16


def _read_example(name: str) -> UrdfLink:
    robots = distribution("example-robot-data").locate_file("cmeel.prefix/share/example-robot-data/robots")
    return read_tree(Path(str(robots), name))


def _read_universal_robot(model: str) -> UrdfLink:
    arm = _read_example(f"ur_description/urdf/{model}_robot.urdf").find("base_link")
    # The maker's DH base frame is half a turn from ROS's base_link.
    arm.children.remove(arm.find("base"))
    arm.pose = transform(rpy=(0, 0, math.pi))
    # ROS points ee_link's x axis out of the flange; the maker's flange frame, tool0, points z.
    flange = arm.find("ee_link")
    flange.pose, flange.parts = arm.find("tool0").pose, []
    return UrdfLink("base", children=[arm])


def _read_so101() -> UrdfLink:
    arm = _read_example("so_arm_description/urdf/so101.urdf")
    # The maker's gripper_frame_link is on the fixed jaw, which would land on any object that it is sent to.
    arm.find("gripper_link").children.append(
        UrdfLink("tcp", pose=transform((0.017, 0, -0.091), (math.pi, 0, math.pi / 2)))
    )
    return arm


_UR_HOME = (0.0, -1.57, 1.57, -1.57, -1.57, 0.0)
_UR10 = BuiltinRobot(lambda: _read_universal_robot("ur10"), "tool0", _UR_HOME)

ROBOTS = {
    "URRobot": _UR10,
    "UR10": _UR10,
    "UR5": BuiltinRobot(lambda: _read_universal_robot("ur5"), "tool0", _UR_HOME),
    "SO101": BuiltinRobot(_read_so101, "tcp", (0.0, 0.0, 0.0, 1.57, 0.049, 1.07)),
    "Panda": BuiltinRobot(
        lambda: _read_example("panda_description/urdf/panda.urdf"),
        "panda_hand_tcp",
        (0.0, -0.2, 0.0, -2.3, 0.0, 2.1, 0.785, 0.04, 0.04),
    ),
}
