id: RLTask-PushCubeProgram-v1
environment: {component: ../../components/cube_on_table.yaml}
embodiment: {component: ../../components/ur10_gripper.yaml}
max_episode_steps: 400

env:
  actions:
    arm: {func: RelativeJointPositionAction, params: {part_name: arm, scale: 0.1}}
    hand: {func: ParallelGripperAction}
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
  segments:
    # The open fingers push the cube most of the way. With these axes, x points from the cube to the goal.
    - move:
        entity: cube
        axes: &to_goal {entity: cube, target: goal_pose}
        offset: [-0.11, 0, 0.09]
        rotation: [0, 0, 90]
        speed: 0.6
    - &lower {move: {entity: cube, axes: *to_goal, offset: [-0.1, 0, 0], speed: 0.4}}
    - move: {target: goal_pose, axes: *to_goal, offset: [-0.15, 0, 0]}
    - &lift {move: {entity: tcp, offset: [0, 0, 0.12], speed: 0.4}}
    # The closed fingers aim again, twice.
    - gripper: close
    - &aim {move: {entity: cube, axes: *to_goal, offset: [-0.1, 0, 0.09], speed: 0.6}}
    - *lower
    - &nudge {move: {target: goal_pose, axes: *to_goal, offset: [-0.068, 0, 0], speed: 0.15}}
    - *lift
    - *aim
    - *lower
    - *nudge
    - *lift
  validators:
    goal: {func: object_near_target, params: {entity_cfg: cube, target_pose_key: goal_pose}}
