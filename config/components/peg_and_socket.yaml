environment_id: peg_and_socket
physics: physx
simulation:
  rigid_object:
    - uid: socket # a square hole of 27 mm along x, whose middle is 50 mm above the ground
      body_type: kinematic
      init_pos: [0.55, 0.2, 0.05]
      init_rot: [0, 0, 90]
      color: [0.72, 0.62, 0.48]
      shape:
        shape_type: Compound
        parts:
          - {shape_type: Cube, size: [0.06, 0.08, 0.0365], pos: [0, 0, -0.03175]}
          - {shape_type: Cube, size: [0.06, 0.08, 0.0165], pos: [0, 0, 0.02175]}
          - {shape_type: Cube, size: [0.06, 0.0265, 0.027], pos: [0, 0.02675, 0]}
          - {shape_type: Cube, size: [0.06, 0.0265, 0.027], pos: [0, -0.02675, 0]}
    - uid: peg
      shape: {shape_type: Cube, size: [0.16, 0.024, 0.024]}
      init_pos: [0.5, -0.1, 0.012]
      attrs:
        material_props: {static_friction: 1, dynamic_friction: 1}
env:
  events:
    socket:
      func: randomize_rigid_object_pose
      params:
        entity_cfg: socket
        position_range: [[-0.08, -0.05, 0], [0.05, 0.05, 0]]
        rotation_range: [[0, 0, -45], [0, 0, 45]]
        relative_rotation: true
    peg:
      func: randomize_rigid_object_pose
      params:
        entity_cfg: peg
        position_range: [[-0.1, -0.1, 0], [0.1, 0.1, 0]]
        rotation_range: [[0, 0, -180], [0, 0, 180]]
