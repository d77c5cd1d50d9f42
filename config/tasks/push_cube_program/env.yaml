id: RLTask-PushCubeProgram-v1
environment: {component: ../../components/cube_on_table.yaml}
embodiment: {component: ../../components/ur10_gripper.yaml}
max_episode_steps: 300

env:
  actions:
    arm: {func: RelativeJointPositionAction, params: {part_name: arm, scale: 0.1}}
  default_observations: [robot/qpos]
  observations:
    tcp: {func: get_robot_eef_pose, params: {position_only: true}}
    cube: {func: get_rigid_object_pose, params: {entity_cfg: cube, to_matrix: false}}
    goal: {func: target_position, params: {target_pose_key: goal_pose}}
  events:
    cube:
      func: randomize_rigid_object_pose
      params: {entity_cfg: cube, position_range: [[-0.2, -0.2, 0], [0.2, 0.2, 0]]}
    # Clear of the robot's base, which would keep the cube more than 3 cm from some of PushCube's goals.
    goal:
      func: randomize_target_pose
      params: {position_range: [[-0.7, 0, 0.05], [-0.3, 0.3, 0.05]], store_key: goal_pose}

task_program:
  # The open fingers are the pusher. In `axes`, x points from the cube to the goal.
  segments:
    - move: {entity: cube, axes: &push {entity: cube, target: goal_pose}, offset: [-0.11, 0, 0.12], rotation: [0, 0, 90], speed: 0.6}
    - move: {entity: cube, axes: *push, offset: [-0.11, 0, -0.01], speed: 0.4}
    - move: {target: goal_pose, axes: *push, offset: [-0.062, 0, -0.01]}
    - move: {entity: tcp, offset: [0, 0, 0.1], speed: 0.4}
  validators:
    goal: {func: object_near_target, params: {entity_cfg: cube, target_pose_key: goal_pose}}
