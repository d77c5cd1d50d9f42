environment_id: cabinet
physics: physx
simulation:
  articulation:
    - uid: cabinet
      fpath: ../assets/cabinet.urdf
      init_pos: [-0.7, -0.1, 0]
      # Enough drag that a knock does not send the drawer all the way.
      joint_drive_props: {damping: 30}
env:
  events:
    cabinet:
      func: randomize_rigid_object_pose
      params:
        entity_cfg: cabinet
        position_range: [[-0.05, -0.05, 0], [0.05, 0.05, 0]]
        rotation_range: [[0, 0, -10], [0, 0, 10]]
