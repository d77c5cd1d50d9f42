# The reference task, with EmbodiChain's values. Keep it exactly: published figures compare against it.
id: PushCubeConfiguredRL-v1
physics: default
physics_version: 1
physics_config: {physics_dt: 0.01}
max_episode_steps: 100

robot:
  uid: Manipulator
  robot_type: URRobot
  urdf_cfg:
    components: [{component_type: hand, urdf_path: DH_PGI_140_80/DH_PGI_140_80.urdf}]
  init_qpos: [0, -1.57, 1.57, -1.57, -1.57, 0, 0.04, 0.04]
  joint_drive_props: {drive_type: force, stiffness: 100000, damping: 1000, max_velocity: 2, max_effort: 500}
  solver_cfg:
    arm: {end_link_name: tool0, tcp: [0, 0, 0.16]}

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

env:
  sim_steps_per_control: 4
  actions:
    arm: {func: RelativeJointPositionAction, params: {part_name: arm, scale: 0.1}}
  observations:
    qpos: {func: normalize_robot_joint_data, mode: modify, name: robot/qpos, params: {joint_ids: [0, 1, 2, 3, 4, 5]}}
    tcp: {func: get_robot_eef_pose, name: robot/ee_pos, params: {part_name: arm}}
    cube: {func: get_rigid_object_pose, name: object/cube_pos, params: {entity_cfg: {uid: cube}}}
    goal: {func: target_position, name: object/goal_pos, params: {target_pose_key: goal_pose}}
  rewards:
    reach:
      func: reaching_behind_object
      weight: 0.03
      params: {object_cfg: cube, target_pose_key: goal_pose, behind_offset: 0.03, height_offset: 0.015, distance_scale: 8}
    place:
      func: distance_to_target
      weight: 0.8
      params: {source_entity_cfg: cube, target_pose_key: goal_pose, exponential: true, sigma: 0.12, use_xy_only: true}
    smooth: {func: action_smoothness_penalty, weight: 0.01}
    success: {func: success_reward, weight: 10}
  events:
    cube:
      func: randomize_rigid_object_pose
      mode: reset
      params: {entity_cfg: cube, position_range: [[-0.2, -0.2, 0], [0.2, 0.2, 0]], relative_position: true}
    goal:
      func: randomize_target_pose
      mode: reset
      params: {position_range: [[-0.3, -0.3, 0.05], [0.3, 0.3, 0.05]], store_key: goal_pose}

rl_task:
  success:
    goal: {func: object_near_target, params: {entity_cfg: cube, target_pose_key: goal_pose, tolerance: 0.1, axes: [0, 1]}}
  failure:
    fallen: {func: object_below_height, params: {entity_cfg: cube, height: -0.1}}
