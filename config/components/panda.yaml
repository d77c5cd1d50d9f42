embodiment_id: panda
simulation:
  robot_type: Panda
  # The real controller compensates gravity.
  disable_gravity: true
  joint_drive_props:
    stiffness: {panda_joint.*: 10000, panda_finger_joint1: 1500}
    damping: {panda_joint.*: 200, panda_finger_joint1: 60}
  material_props: {static_friction: 1, dynamic_friction: 1}
