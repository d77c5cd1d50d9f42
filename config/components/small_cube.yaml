environment_id: small_cube
physics: physx
simulation:
  rigid_object:
    - uid: cube
      shape: {shape_type: Cube, size: [0.04, 0.04, 0.04]}
      init_pos: [0.5, 0, 0.02]
      attrs:
        mass_props: {mass: 0.1}
        rigid_props: {max_depenetration_velocity: 1}
        material_props: {static_friction: 1, dynamic_friction: 1}
env:
  events:
    cube:
      func: randomize_rigid_object_pose
      params:
        entity_cfg: cube
        position_range: [[-0.1, -0.1, 0], [0.1, 0.1, 0]]
        rotation_range: [[0, 0, -180], [0, 0, 180]]
