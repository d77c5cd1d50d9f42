id: RLTask-PushCube-v1
environment: {component: ../../components/cube_on_table.yaml}
embodiment: {component: ../../components/ur10_gripper.yaml}
max_episode_steps: 100

env:
  actions:
    arm: {func: RelativeJointPositionAction, params: {part_name: arm, scale: 0.1}}
  default_observations: [robot/qpos]
  observations:
    tcp: {func: get_robot_eef_pose, params: {position_only: true}}
    cube: {func: get_rigid_object_position, params: {entity_cfg: cube}}
    cube_to_goal: {func: vector_to_target, params: {source_entity_cfg: cube, target_pose_key: goal_pose}}
    tcp_to_pushing_point:
      func: vector_behind_object
      params: {object_cfg: cube, target_pose_key: goal_pose, behind_offset: 0.08, height_offset: 0}
  rewards:
    progress:
      func: incremental_distance_to_target
      weight: 20
      params: {source_entity_cfg: cube, target_pose_key: goal_pose, use_xy_only: true}
    reach:
      func: reaching_behind_object
      weight: 0.1
      params: {object_cfg: cube, target_pose_key: goal_pose, behind_offset: 0.08, height_offset: 0, distance_scale: 3}
    time: {func: constant_reward, weight: -0.1}
    success: {func: success_reward, weight: 10}
  events:
    cube:
      func: randomize_rigid_object_pose
      params: {entity_cfg: cube, position_range: [[-0.2, -0.2, 0], [0.2, 0.2, 0]]}
    goal:
      func: randomize_target_pose
      params: {position_range: [[-0.3, -0.3, 0.05], [0.3, 0.3, 0.05]], store_key: goal_pose}

rl_task:
  success:
    goal:
      func: object_near_target
      params: {entity_cfg: cube, target_pose_key: goal_pose, tolerance: 0.1, axes: [0, 1]}
  failure:
    fallen: {func: object_below_height, params: {entity_cfg: cube, height: -0.1}}
