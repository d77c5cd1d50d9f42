id: RLTask-PushCube-v1
environment: {component: ../../components/cube_on_table.yaml}
embodiment: {component: ../../components/ur10_gripper.yaml}
max_episode_steps: 100

env:
  actions:
    arm: {func: RelativeJointPositionAction, params: {part_name: arm, scale: 0.1}}
  default_observations: [robot/qpos]
  observations:
    tcp_to_pushing_point:
      func: vector_behind_object
      params:
        <<: &pushing_point {object_cfg: cube, behind_offset: 0.08, height_offset: 0}
        axes_cfg: &arm {uid: Manipulator, link_names: shoulder_link} # so a push looks the same all round the base
    tcp_to_cube: {func: vector_between_objects, params: {source_entity_cfg: tcp, target_entity_cfg: cube, axes_cfg: *arm}}
    cube: {func: vector_between_objects, params: {source_entity_cfg: Manipulator, target_entity_cfg: cube, axes_cfg: *arm}}
    cube_to_goal: {func: vector_to_target, params: {source_entity_cfg: cube, axes_cfg: *arm}}
    last_action: {func: last_action}
  rewards:
    progress: {func: incremental_distance_to_target, weight: 20, params: {source_entity_cfg: cube, use_xy_only: true}}
    approach: {func: distance_between_objects, weight: 0.3, params: {source_entity_cfg: tcp, target_entity_cfg: cube}}
    reach: {func: reaching_behind_object, weight: 0.1, params: *pushing_point}
    clear_of_base:
      func: distance_between_objects
      weight: -0.35
      params: {source_entity_cfg: cube, target_entity_cfg: Manipulator, exponential: true, sigma: 0.12}
    time: {func: constant_reward, weight: -0.07}
    success: {func: success_reward, weight: 10}
  events:
    cube:
      func: randomize_rigid_object_pose
      params: {entity_cfg: cube, position_range: [[-0.2, -0.2, 0], [0.2, 0.2, 0]]}
    goal:
      func: randomize_target_pose
      params:
        position_range: [[-0.3, -0.3, 0.05], [0.3, 0.3, 0.05]]
        away_from_cfg: Manipulator # so that the cube can stand on every goal
        min_distance: 0.15
        store_key: goal_pose

rl_task:
  success:
    goal:
      func: object_near_target
      params: {entity_cfg: cube, target_pose_key: goal_pose, tolerance: 0.1, axes: [0, 1]}
  failure:
    fallen: {func: object_below_height, params: {entity_cfg: cube, height: -0.1}}
    lifted: {func: object_above_height, params: {entity_cfg: cube, height: 0.07}}
