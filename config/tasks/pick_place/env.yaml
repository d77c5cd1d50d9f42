id: RLTask-PickPlace-v1
environment: {component: ../../components/small_cube.yaml}
embodiment: {component: ../../components/panda.yaml}
max_episode_steps: 100

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03, rotation: fixed}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}
  default_observations: []
  observations:
    fingers: {func: get_joint_positions, params: {entity_cfg: {uid: robot, joint_names: .*finger.*}}}
    tcp: {func: get_robot_eef_pose, params: {position_only: true}}
    tcp_to_cube: {func: vector_between_objects, params: {source_entity_cfg: tcp, target_entity_cfg: cube}}
    cube_to_goal: {func: vector_to_target, params: {source_entity_cfg: cube}}
  rewards:
    approach: {func: distance_between_objects, params: {source_entity_cfg: tcp, target_entity_cfg: cube}}
    centred:
      func: distance_between_objects
      weight: 0.1
      params: {source_entity_cfg: tcp, target_entity_cfg: cube, exponential: true, sigma: 0.02}
    # Without this, the arm learns to lean on the ground, where no noise ever lifts the cube.
    effort: {func: action_penalty, weight: 0.01}
    # From here on, a stage pays at least what it takes away from the one before.
    grasp: {func: constant_reward, weight: 0.1, when: success.task.grasped}
    lift:
      func: object_height
      weight: 0.5
      when: success.task.grasped
      unless: signals.over_goal
      params: {entity_cfg: cube, low: 0.02, high: 0.1}
    carry:
      func: distance_to_target
      when: signals.was_lifted
      params: {source_entity_cfg: cube, exponential: true, sigma: 0.2}
    over_goal: {func: constant_reward, weight: 0.5, when: signals.over_goal}
    lower:
      func: distance_to_target
      weight: 0.5
      when: signals.over_goal
      params: {source_entity_cfg: cube, exponential: true, sigma: 0.07}
    delivered: {func: constant_reward, weight: 0.6, when: signals.delivered}
    # On the action, since the fingers do not move until it has changed sign.
    release: {func: action_penalty, weight: 0.1, when: signals.delivered, params: {action_name: gripper, centre: 1}}
    # More than the rest can pay over the agent's horizon, so that waiting never beats finishing.
    success: {func: success_reward, weight: 70}
  events:
    # The cube starts within 0.1 m of y = 0, so the goal is at least 0.2 m away.
    goal:
      func: randomize_target_pose
      params: {position_range: [[0.35, 0.3, 0.02], [0.55, 0.4, 0.02]], store_key: goal_pose}

rl_task:
  success:
    task:
      func: sequence
      params:
        conditions:
          grasped: &grasped {func: object_grasped, params: {entity_cfg: cube}}
          lifted: &lifted
            func: all
            params:
              conditions: [*grasped, {func: object_above_height, params: {entity_cfg: cube, height: 0.07}}]
          placed:
            func: all
            params:
              conditions:
                near: &near {func: object_near_target, params: {entity_cfg: cube, target_pose_key: goal_pose, tolerance: 0.03}}
                released: {func: not, params: {condition: {func: in_contact, params: {entity_cfg: cube, other_cfg: robot}}}}
                at_rest: {func: object_at_rest, params: {entity_cfg: cube}}
  signals:
    was_lifted: &was_lifted {func: ever, params: {condition: *lifted}}
    over_goal:
      func: all
      params:
        conditions:
          - *was_lifted
          - {func: object_near_target, params: {entity_cfg: cube, target_pose_key: goal_pose, tolerance: 0.05, axes: [0, 1]}}
    delivered: {func: all, params: {conditions: [*was_lifted, *near]}}
