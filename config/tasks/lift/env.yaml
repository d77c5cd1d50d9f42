id: RLTask-Lift-v1
environment: {component: ../../components/small_cube.yaml}
# Turned to face the cube.
embodiment: {component: ../../components/ur5_gripper.yaml, overrides: {init_rot: [0, 0, 168]}}
max_episode_steps: 80

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03, rotation: fixed}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}
  default_observations: []
  observations:
    fingers: {func: get_joint_positions, params: {entity_cfg: {uid: robot, joint_names: .*finger.*}}}
    tcp: {func: get_robot_eef_pose, params: {position_only: true}}
    tcp_to_cube: {func: vector_between_objects, params: {source_entity_cfg: tcp, target_entity_cfg: cube}}
  rewards:
    approach: {func: distance_between_objects, params: {source_entity_cfg: tcp, target_entity_cfg: cube}}
    centred:
      func: distance_between_objects
      weight: 0.1
      params: {source_entity_cfg: tcp, target_entity_cfg: cube, exponential: true, sigma: 0.02}
    # Without this, the arm learns to lean on the ground, where no noise ever lifts the cube.
    effort: {func: action_penalty, weight: 0.01}
    grasp: {func: constant_reward, weight: 0.1, when: success.held.grasped}
    lift: {func: object_height, when: success.held.grasped, params: {entity_cfg: cube, low: 0.02, high: 0.2}}
    # More than the rest can pay over the agent's horizon, so that waiting never beats finishing.
    success: {func: success_reward, weight: 30}

rl_task:
  success:
    held:
      func: held_for
      params:
        steps: 10
        condition:
          func: all
          params:
            conditions:
              lifted: {func: object_above_height, params: {entity_cfg: cube, height: 0.17}}
              grasped: {func: object_grasped, params: {entity_cfg: cube}}
