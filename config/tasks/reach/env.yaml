id: RLTask-Reach-v1
physics: physx
embodiment: {component: ../../components/panda.yaml}
max_episode_steps: 60

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.04, rotation: fixed}}
  default_observations: []
  observations:
    tcp: {func: get_robot_eef_pose, params: {position_only: true}}
    tcp_to_goal: {func: vector_to_target, params: {source_entity_cfg: tcp}}
  rewards:
    distance: {func: distance_to_target, params: {source_entity_cfg: tcp}}
    near: {func: distance_to_target, weight: 0.1, params: {source_entity_cfg: tcp, exponential: true, sigma: 0.03}}
    time: {func: constant_reward, weight: -0.1}
    success: {func: success_reward}
  events:
    joints:
      func: randomize_robot_qpos
      params: {entity_cfg: {uid: robot, joint_names: panda_joint.*}, qpos_range: [-0.2, 0.2]}
    goal:
      func: randomize_target_pose
      params: {position_range: [[0.25, -0.2, 0.1], [0.65, 0.2, 0.5]], store_key: goal_pose}

rl_task:
  success:
    goal:
      func: held_for
      params:
        steps: 5
        condition: {func: tcp_near_target, params: {target_pose_key: goal_pose, tolerance: 0.02}}
