id: RLTask-PickPlace-v1
environment: {component: ../../components/small_cube.yaml}
embodiment: {component: ../../components/panda.yaml}
max_episode_steps: 100

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03, rotation: fixed}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}
  events:
    goal: # at least 0.2 m from the cube, which starts within 0.1 m of y = 0
      func: randomize_target_pose
      params: {position_range: [[0.35, 0.3, 0.02], [0.55, 0.4, 0.02]], store_key: goal_pose}

rl_task:
  success:
    task:
      func: sequence
      params:
        conditions:
          grasped: &grasped {func: object_grasped, params: {entity_cfg: cube}}
          lifted:
            func: all
            params: {conditions: [*grasped, {func: object_above_height, params: {entity_cfg: cube, height: 0.07}}]}
          placed:
            func: all
            params:
              conditions:
                near: {func: object_near_target, params: {entity_cfg: cube, target_pose_key: goal_pose, tolerance: 0.03}}
                released: {func: not, params: {condition: {func: in_contact, params: {entity_cfg: cube, other_cfg: robot}}}}
                at_rest: {func: object_at_rest, params: {entity_cfg: cube}}

demonstration:
  - pick: {entity: cube}
  - place: {target: goal_pose}
