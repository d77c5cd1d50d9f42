id: RLTask-ReachProgram-v1
physics: physx
embodiment: {component: ../../components/panda.yaml}
max_episode_steps: 60

env:
  events:
    joints:
      func: randomize_robot_qpos
      params: {entity_cfg: {uid: robot, joint_names: panda_joint.*}, qpos_range: [-0.2, 0.2]}
    goal:
      func: randomize_target_pose
      params: {position_range: [[0.25, -0.2, 0.1], [0.65, 0.2, 0.5]], store_key: goal_pose}

task_program:
  segments:
    - {move: {target: goal_pose, speed: 0.5, angle_tolerance: 0.2}, wait: 5}
  validators:
    goal:
      func: held_for
      params:
        steps: 5
        condition: {func: tcp_near_target, params: {target_pose_key: goal_pose, tolerance: 0.02}}
