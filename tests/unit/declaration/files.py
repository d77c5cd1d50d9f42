"""Task files for the loader's tests."""

import pytest
from support import REFERENCE_FILE

from rltask import DeclarationError
from rltask.files import to_yaml
from rltask.runs.selection import select

MINIMAL = """\
id: Minimal-v0
physics: physx
robot: {robot_type: UR10}
rigid_object:
  - uid: cube
    shape: {shape_type: Cube, size: [0.1, 0.1, 0.1]}
    init_pos: [-0.6, -0.4, 0.05]
env:
  actions:
    arm: {func: RelativeJointPositionAction, params: {scale: 0.1}}
  rewards:
    place: {func: distance_to_target, weight: 0.0001, params: {source_entity_cfg: cube}}
    success: {func: success_reward, weight: 10}
  events:
    goal:
      func: randomize_target_pose
      params: {position_range: [[-0.3, -0.3, 0.05], [0.3, 0.3, 0.05]], store_key: goal_pose}
rl_task:
  success:
    goal:
      func: object_near_target
      params: {entity_cfg: cube, target_pose_key: goal_pose, tolerance: 0.1, axes: [0, 1]}
  failure:
    fallen: {func: object_below_height, params: {entity_cfg: cube, height: -0.1}}
"""
REFERENCE = REFERENCE_FILE.read_text()


def edited(old, new, text=MINIMAL):
    assert text.count(old) == 1
    return text.replace(old, new)


def write(path, content):
    """``content`` is bytes, text or data."""
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, str | bytes) else to_yaml(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def load(path, *overrides):
    return select(path, overrides).task.deployment


def problems(path, *overrides):
    with pytest.raises(DeclarationError) as caught:
        select(path, overrides)
    return caught.value.problems
