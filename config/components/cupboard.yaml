environment_id: cupboard
physics: physx
simulation:
  articulation:
    - {uid: cupboard, fpath: ../assets/cupboard.urdf, init_pos: [0.8, 0, 0]}
env:
  events:
    cupboard:
      func: randomize_rigid_object_pose
      params:
        entity_cfg: cupboard
        position_range: [[-0.04, -0.05, 0], [0.04, 0.05, 0]]
        rotation_range: [[0, 0, -10], [0, 0, 10]]
