id: RLTask-OpenDrawer-v1
environment: {component: ../../components/cabinet.yaml}
embodiment: {component: ../../components/ur5_gripper.yaml}
max_episode_steps: 80

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03, rotation: fixed}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}
  default_observations: []
  observations:
    fingers: {func: get_joint_positions, params: {entity_cfg: {uid: robot, joint_names: .*finger.*}}}
    tcp: {func: get_robot_eef_pose, params: {position_only: true}}
    tcp_to_handle:
      func: vector_between_objects
      params: {source_entity_cfg: tcp, target_entity_cfg: &handle {uid: cabinet, link_names: handle}}
    opening: {func: get_joint_positions, params: {entity_cfg: cabinet}}
    cabinet: {func: get_rigid_object_pose, params: {entity_cfg: cabinet, to_matrix: false}}
  rewards:
    approach: {func: distance_between_objects, params: {source_entity_cfg: tcp, target_entity_cfg: *handle}}
    centred:
      func: distance_between_objects
      weight: 0.1
      params: {source_entity_cfg: tcp, target_entity_cfg: *handle, exponential: true, sigma: 0.02}
    # Closed fingers settle in front of the handle, where no noise ever pulls it. Open ones reach behind it.
    open_hand: {func: action_penalty, weight: 0.02, params: {action_name: gripper, centre: 1}}
    effort: {func: action_penalty, weight: 0.01, params: {action_name: arm}}
    opening: {func: joint_distance, weight: 3, params: {entity_cfg: cabinet, position: 0.22}}
    success: {func: success_reward, weight: 3}

rl_task:
  success:
    # 80% of the drawer's travel of 0.22 m.
    open: {func: joint_in_range, params: {entity_cfg: cabinet, range: [0.176, 1]}}
