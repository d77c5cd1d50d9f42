<robot name="cabinet">
  <link name="frame"/>
  <link name="flap"><inertial><origin xyz="0.1 0 0"/><mass value="0.5"/><inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><mesh filename="flap.stl"/></geometry></collision></link>
  <link name="weight"><inertial><mass value="2"/><inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="hinge" type="continuous"><parent link="frame"/><child link="flap"/><axis xyz="0 1 0"/><dynamics damping="0.005"/></joint>
  <joint name="drop" type="prismatic"><parent link="frame"/><child link="weight"/><axis xyz="0 0 1"/>
    <limit lower="-10" upper="10" effort="100" velocity="50"/></joint>
</robot>
