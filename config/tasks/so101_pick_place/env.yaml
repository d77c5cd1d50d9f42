id: RLTask-SO101PickPlace-v1
environment: {component: ../../components/tiny_cube.yaml}
embodiment: {component: ../../components/so101.yaml}
max_episode_steps: 150

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.02, rotation: yaw}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}
  events:
    goal: # at least 0.08 m from the cube
      func: randomize_target_pose
      params: {position_range: [[0.16, 0.06, 0.0125], [0.22, 0.12, 0.0125]], store_key: goal_pose}

rl_task:
  success:
    task:
      func: sequence
      params:
        conditions:
          grasped: &grasped {func: object_grasped, params: {entity_cfg: cube}}
          lifted:
            func: all
            params: {conditions: [*grasped, {func: object_above_height, params: {entity_cfg: cube, height: 0.04}}]}
          placed:
            func: all
            params:
              conditions:
                near: {func: object_near_target, params: {entity_cfg: cube, target_pose_key: goal_pose, tolerance: 0.02}}
                released: {func: not, params: {condition: {func: in_contact, params: {entity_cfg: cube, other_cfg: robot}}}}
                at_rest: {func: object_at_rest, params: {entity_cfg: cube}}

demonstration:
  - pick: {entity: cube}
  - place: {target: goal_pose}
