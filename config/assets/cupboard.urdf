<?xml version="1.0"?>
<!-- A cupboard whose door faces -x and is hinged on its right. The link "handle" is an upright bar. -->
<robot name="cupboard">
  <material name="carcass"><color rgba="0.62 0.47 0.32 1"/></material>
  <material name="front"><color rgba="0.88 0.85 0.78 1"/></material>
  <material name="metal"><color rgba="0.25 0.27 0.3 1"/></material>
  <link name="carcass">
    <inertial>
      <origin xyz="0.16 0 0.25"/>
      <mass value="8"/>
      <inertia ixx="0.23" ixy="0" ixz="0" iyy="0.23" iyz="0" izz="0.12"/>
    </inertial>
    <visual><origin xyz="0.16 0 0.25"/><geometry><box size="0.3 0.3 0.5"/></geometry><material name="carcass"/></visual>
    <collision><origin xyz="0.16 0 0.25"/><geometry><box size="0.3 0.3 0.5"/></geometry></collision>
  </link>
  <link name="door">
    <inertial>
      <origin xyz="0 0.15 0"/>
      <mass value="1.2"/>
      <inertia ixx="0.03" ixy="0" ixz="0" iyy="0.021" iyz="0" izz="0.009"/>
    </inertial>
    <visual><origin xyz="0 0.15 0"/><geometry><box size="0.016 0.3 0.46"/></geometry><material name="front"/></visual>
    <collision><origin xyz="0 0.15 0"/><geometry><box size="0.016 0.3 0.46"/></geometry></collision>
    <visual><origin xyz="-0.03 0.25 0.17"/><geometry><box size="0.05 0.012 0.012"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="-0.03 0.25 0.17"/><geometry><box size="0.05 0.012 0.012"/></geometry></collision>
    <visual><origin xyz="-0.03 0.25 0.03"/><geometry><box size="0.05 0.012 0.012"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="-0.03 0.25 0.03"/><geometry><box size="0.05 0.012 0.012"/></geometry></collision>
  </link>
  <link name="handle">
    <visual><geometry><cylinder radius="0.008" length="0.16"/></geometry><material name="metal"/></visual>
    <collision><geometry><cylinder radius="0.008" length="0.16"/></geometry></collision>
  </link>
  <joint name="hinge" type="revolute">
    <parent link="carcass"/>
    <child link="door"/>
    <origin xyz="0 -0.15 0.26"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="1.9" effort="20" velocity="4"/>
    <!-- Enough drag that a knock does not swing the door open. -->
    <dynamics damping="1" friction="0.3"/>
  </joint>
  <joint name="handle_mount" type="fixed">
    <parent link="door"/>
    <child link="handle"/>
    <origin xyz="-0.06 0.25 0.1"/>
  </joint>
</robot>
