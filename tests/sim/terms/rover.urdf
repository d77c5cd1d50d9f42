<?xml version="1.0"?>
<!-- A chassis on three planar joints, as Isaac Lab's non-holonomic action expects, with a two-joint arm. -->
<robot name="rover">
  <link name="world_base"/>
  <link name="x_slider"><inertial><mass value="1"/></inertial></link>
  <link name="y_slider"><inertial><mass value="1"/></inertial></link>
  <link name="chassis">
    <inertial><mass value="5"/><inertia ixx="0.05" ixy="0" ixz="0" iyy="0.05" iyz="0" izz="0.05"/></inertial>
    <collision><geometry><box size="0.3 0.2 0.1"/></geometry></collision>
  </link>
  <link name="mast"><inertial><mass value="1"/></inertial></link>
  <link name="wheel"><inertial><mass value="1"/><inertia ixx="0.1" ixy="0" ixz="0" iyy="0.1" iyz="0" izz="0.1"/></inertial></link>
  <joint name="x" type="prismatic">
    <parent link="world_base"/><child link="x_slider"/><origin xyz="0 0 0.1"/><axis xyz="1 0 0"/>
    <limit lower="-5" upper="5" effort="1000" velocity="5"/>
  </joint>
  <joint name="y" type="prismatic">
    <parent link="x_slider"/><child link="y_slider"/><axis xyz="0 1 0"/>
    <limit lower="-5" upper="5" effort="1000" velocity="5"/>
  </joint>
  <joint name="yaw" type="revolute">
    <parent link="y_slider"/><child link="chassis"/><axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="1000" velocity="5"/>
  </joint>
  <joint name="lift" type="prismatic">
    <parent link="chassis"/><child link="mast"/><origin xyz="0.1 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="0" upper="0.5" effort="1000" velocity="5"/>
  </joint>
  <joint name="spin" type="continuous">
    <parent link="mast"/><child link="wheel"/><axis xyz="0 0 1"/>
  </joint>
</robot>
