# Needs robot.fpath=EXAMPLE_ROBOT_DATA/z1_description/urdf/z1.urdf
id: BarOnPlinth-v0
physics: physx
max_episode_steps: 150
robot:
  init_qpos: [0.0, 2.006, -1.717, 1.275, 0.0, 0.0, -1.021]
  control_parts: {arm: [joint1, joint2, joint3, joint4, joint5, joint6], hand: [jointGripper]}
  solver_cfg:
    arm: {end_link_name: link06, tcp: [[0, 0, 1, 0.1877], [1, 0, 0, -0.0001], [0, 1, 0, 0.0135], [0, 0, 0, 1]]}
rigid_object:
  - {uid: bar, shape: {shape_type: Cube, size: [0.12, 0.03, 0.03]}, init_pos: [0.38, -0.12, 0.015], attrs: {mass_props: {mass: 0.07}}}
  - {uid: plinth, shape: {shape_type: Cube, size: [0.14, 0.06, 0.04]}, init_pos: [0.38, 0.15, 0.02], body_type: kinematic, color: [0.7, 0.7, 0.7]}
env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03, rotation: yaw}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}
  events:
    bar:
      func: randomize_rigid_object_pose
      params: {entity_cfg: bar, position_range: &near [[-0.05, -0.05, 0], [0.05, 0.05, 0]], rotation_range: [[0, 0, -180], [0, 0, 180]]}
    plinth:
      func: randomize_rigid_object_pose
      params: {entity_cfg: plinth, position_range: *near, rotation_range: [[0, 0, -30], [0, 0, 30]]}
rl_task:
  success:
    centred: {func: object_near_object, params: {entity_cfg: bar, other_cfg: {uid: plinth, offset: [0, 0, 0.035]}, tolerance: 0.02}}
    parallel: {func: orientation_near_object, params: {entity_cfg: bar, other_cfg: plinth, tolerance: 0.2, symmetry: box}}
    released: {func: not, params: {condition: {func: in_contact, params: {entity_cfg: bar, other_cfg: robot}}}}
    at_rest: {func: object_at_rest, params: {entity_cfg: bar}}
demonstration:
  - pick: {entity: bar}
  - place: {entity: plinth, align: true}
