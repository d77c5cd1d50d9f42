embodiment_id: ur10_gripper
simulation:
  uid: Manipulator
  robot_type: URRobot
  urdf_cfg:
    components: [{component_type: hand, urdf_path: DH_PGI_140_80/DH_PGI_140_80.urdf}]
  init_qpos: [0, -1.57, 1.57, -1.57, -1.57, 0, 0.04, 0.04]
  joint_drive_props: {drive_type: force, stiffness: 100000, damping: 1000, max_velocity: 2, max_effort: 500}
  solver_cfg:
    arm: {end_link_name: tool0, tcp: [0, 0, 0.16]}
