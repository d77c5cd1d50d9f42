embodiment_id: ur5_gripper
simulation:
  robot_type: UR5
  urdf_cfg:
    components: [{component_type: hand, urdf_path: DH_PGI_140_80/DH_PGI_140_80.urdf}]
  # The real controller compensates gravity.
  disable_gravity: true
  joint_drive_props:
    stiffness: {(shoulder|elbow|wrist).*: 20000, .*finger.*: 1000}
    damping: {(shoulder|elbow|wrist).*: 400, .*finger.*: 40}
  material_props: {static_friction: 1, dynamic_friction: 1}
