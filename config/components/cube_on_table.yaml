environment_id: cube_on_table
physics: physx
simulation:
  ground: {height: -0.75}
  background:
    - uid: table
      shape: {shape_type: Cube, size: [1.6, 1.4, 0.1]}
      init_pos: [-0.3, -0.2, -0.05]
  rigid_object:
    - uid: cube
      shape: {shape_type: Cube, size: [0.1, 0.1, 0.1]}
      init_pos: [-0.6, -0.4, 0.05]
      attrs:
        mass_props: {mass: 2}
        rigid_props:
          linear_damping: 2
          angular_damping: 2
          max_depenetration_velocity: 10
          max_linear_velocity: 1
          max_angular_velocity: 1
        collision_props: {contact_offset: 0.003, rest_offset: 0.001}
        material_props: {static_friction: 1, dynamic_friction: 0.8, restitution: 0.1}
