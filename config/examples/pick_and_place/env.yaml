# Shows most of the language in one file. Its rewards are not tuned.
id: RLTask-Example-PickAndPlace-v1
physics: physx
max_episode_steps: 150

robot:
  robot_type: UR10
  urdf_cfg:
    components: [{component_type: hand, urdf_path: DH_PGI_140_80/DH_PGI_140_80.urdf}]
  init_qpos: [0, -1.45, 2.05, -2.17, -1.57, 0, 0.04, 0.04]

rigid_object:
  - uid: cube
    shape: {shape_type: Cube, size: [0.04, 0.04, 0.04]}
    init_pos: [-0.65, -0.16, 0.02]
    attrs:
      mass_props: {mass: 0.1}
      material_props: {static_friction: 1, dynamic_friction: 1}

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {rotation: yaw, scale: 0.02}}
    hand: {func: ParallelGripperAction}

  default_observations: [robot/qpos]
  observations:
    noisy_qpos: {mode: modify, name: robot/qpos, noise: {gaussian: 0.002}}
    tcp_to_cube:
      func: vector_between_objects
      params: {source_entity_cfg: tcp, target_entity_cfg: cube}
      noise: {uniform: [-0.003, 0.003]}
      history_length: 3
    cube_to_goal: {func: vector_to_target, params: {source_entity_cfg: cube}, clip: [-0.5, 0.5], scale: 2}
    action: {func: last_action}
    stage: {func: outcome_value, params: {name: success.task.stage}}
    mass: {func: get_rigid_object_mass, params: {entity_cfg: cube}, group: critic}
    velocity: {func: get_rigid_object_velocity, params: {entity_cfg: cube}, group: critic}

  rewards:
    reach: {func: distance_between_objects, weight: 0.2, params: {source_entity_cfg: tcp, target_entity_cfg: cube}}
    carry:
      func: incremental_distance_to_target
      weight: 20
      when: success.task.grasped
      params: {source_entity_cfg: cube}
    stage: {func: stage_reward, weight: 2, params: {condition_name: success.task}}
    smooth: {func: action_smoothness_penalty, weight: 0.01}
    success: {func: success_reward, weight: 10}
    lost: {func: failure_penalty, weight: 10}

  events:
    cube:
      func: randomize_rigid_object_pose
      params:
        entity_cfg: cube
        position_range: [[-0.1, -0.1, 0], [0.1, 0.1, 0]]
        rotation_range: [[0, 0, -30], [0, 0, 30]]
    goal:
      func: randomize_target_pose
      params: {position_range: [[-0.75, -0.3, 0.15], [-0.55, 0, 0.3]], store_key: goal_pose}
    mass: {func: randomize_rigid_object_mass, params: {entity_cfg: cube, mass_range: [0.05, 0.3]}}
    push:
      func: push_rigid_object
      mode: interval
      interval_step: 25
      params: {entity_cfg: cube, velocity_range: [[-0.2, -0.2, 0], [0.2, 0.2, 0]]}

  curriculum:
    spread:
      func: ramp
      params: {value: events.cube.params.position_range, start: [[0, 0, 0], [0, 0, 0]], num_steps: 3000}

rl_task:
  success:
    task:
      func: sequence
      params:
        conditions:
          grasped: {func: object_grasped, params: {entity_cfg: cube}}
          lifted: {func: object_above_height, params: {entity_cfg: cube, height: 0.08}}
          placed:
            func: held_for
            params:
              steps: 5
              condition:
                func: object_near_target
                params: {entity_cfg: cube, target_pose_key: goal_pose, tolerance: 0.04}
  failure:
    lost: {func: object_out_of_bounds, params: {entity_cfg: cube, bounds: [[-1.2, -0.8, -0.1], [-0.2, 0.5, 1]]}}
