embodiment_id: ur10_gripper
simulation:
  uid: Manipulator
  robot_type: URRobot
  urdf_cfg:
    components: [{component_type: hand, urdf_path: DH_PGI_140_80/DH_PGI_140_80.urdf}]
