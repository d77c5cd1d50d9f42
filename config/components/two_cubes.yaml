environment_id: two_cubes
physics: physx
simulation:
  rigid_object:
    - uid: red
      shape: &shape {shape_type: Cube, size: [0.04, 0.04, 0.04]}
      init_pos: [0.5, -0.05, 0.02]
      attrs: &attrs
        mass_props: {mass: 0.1}
        material_props: {static_friction: 1, dynamic_friction: 1}
    - {uid: blue, shape: *shape, init_pos: [0.5, 0.05, 0.02], attrs: *attrs, color: [0.2, 0.35, 0.8]}
env:
  events:
    red:
      func: randomize_rigid_object_pose
      params: &anywhere
        entity_cfg: red
        position_range: [[0.4, -0.15, 0.02], [0.6, 0.15, 0.02]]
        relative_position: false
        rotation_range: [[0, 0, -180], [0, 0, 180]]
    blue: {func: randomize_rigid_object_pose, params: {<<: *anywhere, entity_cfg: blue}}
