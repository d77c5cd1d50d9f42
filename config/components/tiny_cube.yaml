environment_id: tiny_cube
physics: physx
simulation:
  rigid_object:
    - uid: cube
      shape: {shape_type: Cube, size: [0.025, 0.025, 0.025]}
      init_pos: [0.21, -0.06, 0.0125]
      attrs: {mass_props: {mass: 0.015}}
env:
  events:
    cube:
      func: randomize_rigid_object_pose
      params:
        entity_cfg: cube
        position_range: [[-0.04, -0.04, 0], [0.04, 0.04, 0]]
        rotation_range: [[0, 0, -180], [0, 0, 180]]
