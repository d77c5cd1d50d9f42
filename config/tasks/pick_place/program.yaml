id: RLTask-PickPlaceProgram-v1
environment: {component: ../../components/small_cube.yaml}
embodiment: {component: ../../components/panda.yaml}
max_episode_steps: 100

env:
  events:
    goal:
      func: randomize_target_pose
      params: {position_range: [[0.35, 0.3, 0.02], [0.55, 0.4, 0.02]], store_key: goal_pose}

task_program:
  segments:
    - move: {entity: cube, offset: [0, 0, 0.06], speed: 0.6}
    - move: {entity: cube, speed: 0.4}
    - gripper: close
    - move: {entity: tcp, offset: [0, 0, 0.08], speed: 0.5}
    - move: {target: goal_pose, offset: [0, 0, 0.05], speed: 0.6}
    - move: {target: goal_pose, speed: 0.3}
    - gripper: open
  validators:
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
