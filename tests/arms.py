"""A small arm with the features that break URDF importers."""

import trimesh

URDF = """<?xml version="1.0"?>
<robot name="awkward">
  <link name="world"/>
  <link name="pedestal">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><mesh filename="package://awkward_description/meshes/block.stl"/></geometry></collision>
    <visual><geometry><mesh filename="package://awkward_description/meshes/block.stl"/></geometry></visual>
  </link>
  <joint name="bolt" type="fixed"><parent link="world"/><child link="pedestal"/><origin xyz="0 0 0.3"/></joint>
  <link name="upper-arm">
    <collision><origin xyz="0.15 0 0"/><geometry><box size="0.3 0.04 0.04"/></geometry></collision>
  </link>
  <joint name="pan" type="continuous">
    <parent link="pedestal"/><child link="upper-arm"/><origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
  </joint>
  <link name="forearm">
    <inertial><origin xyz="0.1 0 0"/><mass value="1"/>
      <inertia ixx="0.001" iyy="0.004" izz="0.004" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper-arm"/><child link="forearm"/><origin xyz="0.3 0 0"/><axis xyz="0 0 1"/>
    <limit lower="0.5" upper="2.5" effort="50" velocity="3"/>
  </joint>
  <link name="palm">
    <inertial><mass value="0.5"/><inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="wrist" type="fixed"><parent link="forearm"/><child link="palm"/><origin xyz="0.25 0 0"/></joint>
  <link name="left"><collision><geometry><box size="0.04 0.01 0.02"/></geometry></collision></link>
  <joint name="left_slide" type="prismatic">
    <parent link="palm"/><child link="left"/><axis xyz="0 1 0"/><limit lower="0" upper="0.04" effort="20" velocity="1"/>
  </joint>
  <link name="right"><collision><geometry><box size="0.04 0.01 0.02"/></geometry></collision></link>
  <joint name="right_slide" type="prismatic">
    <parent link="palm"/><child link="right"/><axis xyz="0 1 0"/>
    <limit lower="-0.04" upper="0" effort="20" velocity="1"/>
    <mimic joint="left_slide" multiplier="-1"/>
  </joint>
  <link name="tool"/>
  <joint name="tool_mount" type="fixed">
    <parent link="palm"/><child link="tool"/><origin xyz="0.05 0 0" rpy="0 1.5707963267948966 0"/>
  </joint>
</robot>
"""


def write_arm(folder, text=URDF):
    """The arm as a ROS package. Returns the URDF's path."""
    package = folder / "my robots" / "awkward_description"
    (package / "meshes").mkdir(parents=True, exist_ok=True)
    (package / "urdf").mkdir(exist_ok=True)
    trimesh.creation.box((0.1, 0.1, 0.1)).export(package / "meshes" / "block.stl")
    (path := package / "urdf" / "arm.urdf").write_text(text)
    return path
