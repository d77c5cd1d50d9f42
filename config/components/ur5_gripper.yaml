embodiment_id: ur5_gripper
simulation:
  robot_type: UR5
  urdf_cfg:
    components: [{component_type: hand, urdf_path: DH_PGI_140_80/DH_PGI_140_80.urdf}]
