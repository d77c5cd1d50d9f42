# Needs robot.fpath=EXAMPLE_ROBOT_DATA/xarm_description/urdf/xarm7.urdf
id: CanInBin-v0
physics: physx
max_episode_steps: 150
robot:
  urdf_cfg: {components: [{component_type: hand, urdf_path: DH_PGI_140_80/DH_PGI_140_80.urdf, mount_link: link_eef}]}
  init_qpos: [0, -0.3, 0, 1.1, 0, 1.4, 0, 0.04, 0.04]
rigid_object:
  - {uid: can, shape: {shape_type: Cylinder, radius: 0.026, height: 0.1}, init_pos: [0.42, -0.15, 0.05], attrs: {mass_props: {mass: 0.25}}}
background:
  - {uid: bin, shape: {shape_type: Cube, size: [0.18, 0.18, 0.01]}, init_pos: [0.4, 0.2, 0.005]}
  - {uid: near_wall, shape: &across {shape_type: Cube, size: [0.01, 0.18, 0.07]}, init_pos: [0.305, 0.2, 0.035]}
  - {uid: far_wall, shape: *across, init_pos: [0.495, 0.2, 0.035]}
  - {uid: right_wall, shape: &along {shape_type: Cube, size: [0.2, 0.01, 0.07]}, init_pos: [0.4, 0.105, 0.035]}
  - {uid: left_wall, shape: *along, init_pos: [0.4, 0.295, 0.035]}
env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03, rotation: fixed}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}
  events:
    can: {func: randomize_rigid_object_pose, params: {entity_cfg: can, position_range: [[-0.1, -0.1, 0], [0.1, 0.1, 0]]}}
rl_task:
  success:
    inside: {func: object_in_region, params: {entity_cfg: can, frame_cfg: bin, region: [[-0.07, -0.07, 0], [0.07, 0.07, 0.06]]}}
    upright: {func: object_upright, params: {entity_cfg: can}}
    released: {func: not, params: {condition: {func: in_contact, params: {entity_cfg: can, other_cfg: robot}}}}
    at_rest: {func: object_at_rest, params: {entity_cfg: can}}
demonstration:
  - pick: {entity: can}
  - place: {entity: bin}
