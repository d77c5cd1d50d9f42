<?xml version="1.0"?>
<!-- A low cabinet with one drawer, which slides 0.22 m along +x. The frame "handle" is the middle of its bar. -->
<robot name="cabinet">
  <material name="carcass"><color rgba="0.62 0.47 0.32 1"/></material>
  <material name="front"><color rgba="0.88 0.85 0.78 1"/></material>
  <material name="metal"><color rgba="0.25 0.27 0.3 1"/></material>
  <link name="carcass">
    <inertial>
      <origin xyz="-0.14 0 0.08"/>
      <mass value="5"/>
      <inertia ixx="0.05" ixy="0" ixz="0" iyy="0.04" iyz="0" izz="0.07"/>
    </inertial>
    <visual><origin xyz="-0.14 0 0.08"/><geometry><box size="0.28 0.3 0.16"/></geometry><material name="carcass"/></visual>
    <collision><origin xyz="-0.14 0 0.08"/><geometry><box size="0.28 0.3 0.16"/></geometry></collision>
  </link>
  <link name="drawer">
    <inertial>
      <origin xyz="-0.11 0 0"/>
      <mass value="1"/>
      <inertia ixx="0.007" ixy="0" ixz="0" iyy="0.007" iyz="0" izz="0.012"/>
    </inertial>
    <visual><origin xyz="-0.12 0 0"/><geometry><box size="0.26 0.26 0.11"/></geometry><material name="front"/></visual>
    <collision><origin xyz="-0.12 0 0"/><geometry><box size="0.26 0.26 0.11"/></geometry></collision>
    <visual><origin xyz="0.045 0.07 0.03"/><geometry><box size="0.07 0.012 0.012"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="0.045 0.07 0.03"/><geometry><box size="0.07 0.012 0.012"/></geometry></collision>
    <visual><origin xyz="0.045 -0.07 0.03"/><geometry><box size="0.07 0.012 0.012"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="0.045 -0.07 0.03"/><geometry><box size="0.07 0.012 0.012"/></geometry></collision>
  </link>
  <link name="handle">
    <visual><geometry><box size="0.016 0.16 0.016"/></geometry><material name="metal"/></visual>
    <collision><geometry><box size="0.016 0.16 0.016"/></geometry></collision>
  </link>
  <joint name="slide" type="prismatic">
    <parent link="carcass"/>
    <child link="drawer"/>
    <origin xyz="0 0 0.085"/>
    <axis xyz="1 0 0"/>
    <limit lower="0" upper="0.22" effort="100" velocity="1"/>
  </joint>
  <joint name="handle_mount" type="fixed">
    <parent link="drawer"/>
    <child link="handle"/>
    <origin xyz="0.08 0 0.03"/>
  </joint>
</robot>
