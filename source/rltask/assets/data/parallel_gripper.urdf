<?xml version="1.0"?>
<!-- A parallel gripper made of boxes, with the stroke and length of a DH PGI-140-80. A finger at 0 is closed. -->
<robot name="parallel_gripper">
  <material name="housing"><color rgba="0.16 0.17 0.19 1"/></material>
  <material name="finger"><color rgba="0.78 0.79 0.82 1"/></material>
  <link name="gripper_base">
    <inertial>
      <origin xyz="0 0 0.05"/>
      <mass value="0.9"/>
      <inertia ixx="0.0015" ixy="0" ixz="0" iyy="0.00102" iyz="0" izz="0.00102"/>
    </inertial>
    <visual><origin xyz="0 0 0.05"/><geometry><box size="0.06 0.1 0.1"/></geometry><material name="housing"/></visual>
    <collision><origin xyz="0 0 0.05"/><geometry><box size="0.06 0.1 0.1"/></geometry></collision>
  </link>
  <link name="left_finger">
    <inertial>
      <origin xyz="0 0.005 0.03"/>
      <mass value="0.05"/>
      <inertia ixx="0.0000154" ixy="0" ixz="0" iyy="0.0000174" iyz="0" izz="0.0000028"/>
    </inertial>
    <visual><origin xyz="0 0.005 0.03"/><geometry><box size="0.024 0.01 0.06"/></geometry><material name="finger"/></visual>
    <collision><origin xyz="0 0.005 0.03"/><geometry><box size="0.024 0.01 0.06"/></geometry></collision>
  </link>
  <link name="right_finger">
    <inertial>
      <origin xyz="0 -0.005 0.03"/>
      <mass value="0.05"/>
      <inertia ixx="0.0000154" ixy="0" ixz="0" iyy="0.0000174" iyz="0" izz="0.0000028"/>
    </inertial>
    <visual><origin xyz="0 -0.005 0.03"/><geometry><box size="0.024 0.01 0.06"/></geometry><material name="finger"/></visual>
    <collision><origin xyz="0 -0.005 0.03"/><geometry><box size="0.024 0.01 0.06"/></geometry></collision>
  </link>
  <joint name="left_finger_joint" type="prismatic">
    <parent link="gripper_base"/>
    <child link="left_finger"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="70" velocity="0.2"/>
  </joint>
  <joint name="right_finger_joint" type="prismatic">
    <parent link="gripper_base"/>
    <child link="right_finger"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.04" effort="70" velocity="0.2"/>
  </joint>
</robot>
