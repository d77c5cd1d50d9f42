robot:
  uid: Manipulator
  init_pos: [0.0, 0.0, 0.0]
  init_rot: [0.0, 0.0, 0.0]
  fpath: null
  fix_base: true
  init_qpos: [0.0, -1.57, 1.57, -1.57, -1.57, 0.0, 0.04, 0.04]
  joint_drive_props: {drive_type: force, stiffness: 100000.0, damping: 1000.0, max_velocity: 2.0, max_effort: 500.0, 
      armature: null, friction: null}
  material_props: null
  disable_gravity: null
  self_collision: false
  robot_type: URRobot
  urdf_cfg:
    components:
    - {component_type: hand, urdf_path: DH_PGI_140_80/DH_PGI_140_80.urdf, mount_link: null}
  control_parts: {}
  solver_cfg:
    arm:
      end_link_name: tool0
      tcp:
      - [1.0, 0.0, 0.0, 0.0]
      - [0.0, 1.0, 0.0, 0.0]
      - [0.0, 0.0, 1.0, 0.16]
      - [0.0, 0.0, 0.0, 1.0]
rigid_object:
- uid: cube
  init_pos: [-0.6, -0.4, 0.05]
  init_rot: [0.0, 0.0, 0.0]
  shape:
    shape_type: Cube
    size: [0.1, 0.1, 0.1]
    radius: null
    height: null
    fpath: null
    scale: null
    approximation: null
  body_type: dynamic
  attrs:
    mass_props: {mass: 2.0, density: null}
    rigid_props: {linear_damping: 2.0, angular_damping: 2.0, max_depenetration_velocity: 10.0, max_linear_velocity: 1.0, 
        max_angular_velocity: 1.0}
    collision_props: {contact_offset: 0.003, rest_offset: 0.001}
    material_props: {static_friction: 1.0, dynamic_friction: 0.8, restitution: 0.1}
  color: null
articulation: []
background:
- uid: table
  init_pos: [-0.3, -0.2, -0.05]
  init_rot: [0.0, 0.0, 0.0]
  shape:
    shape_type: Cube
    size: [1.6, 1.4, 0.1]
    radius: null
    height: null
    fpath: null
    scale: null
    approximation: null
  body_type: static
  attrs:
    mass_props: {mass: null, density: null}
    rigid_props: {linear_damping: null, angular_damping: null, max_depenetration_velocity: null, max_linear_velocity: 
        null, max_angular_velocity: null}
    collision_props: {contact_offset: null, rest_offset: null}
    material_props: {static_friction: 0.5, dynamic_friction: 0.5, restitution: 0.0}
  color: null
sensor: []
rigid_object_group: []
light:
  direct: []
ground: {height: -0.75}
id: RLTask-PushCube-v1
physics: physx
physics_config:
  physics_dt: 0.01
  gravity: [0.0, 0.0, -9.81]
  position_iterations: 8
  velocity_iterations: 0
  enhanced_determinism: null
  num_substeps: null
  solver_iterations: null
  max_contacts: null
max_episode_steps: 100
num_envs: null
seed: null
device: auto
arena_space: 3.0
max_episodes: null
env:
  sim_steps_per_control: 4
  ignore_terminations: false
  default_observations: [robot/qpos]
  actions:
    arm:
      func: RelativeJointPositionAction
      params: {part_name: arm, joint_names: null, scale: 0.1, clip: null}
  observations:
    tcp:
      mode: add
      func: get_robot_eef_pose
      params: {part_name: null, position_only: true}
      name: null
      group: policy
      modifiers: []
      noise: null
      clip: null
      scale: null
      history_length: 0
    cube:
      mode: add
      func: get_rigid_object_position
      params:
        entity_cfg: {uid: cube, joint_names: null, link_names: null}
      name: null
      group: policy
      modifiers: []
      noise: null
      clip: null
      scale: null
      history_length: 0
    cube_to_goal:
      mode: add
      func: vector_to_target
      params:
        source_entity_cfg: {uid: cube, joint_names: null, link_names: null}
        target_pose_key: goal_pose
      name: null
      group: policy
      modifiers: []
      noise: null
      clip: null
      scale: null
      history_length: 0
    tcp_to_pushing_point:
      mode: add
      func: vector_behind_object
      params:
        object_cfg: {uid: cube, joint_names: null, link_names: null}
        target_pose_key: goal_pose
        behind_offset: 0.08
        height_offset: 0.0
        part_name: null
      name: null
      group: policy
      modifiers: []
      noise: null
      clip: null
      scale: null
      history_length: 0
  rewards:
    progress:
      func: incremental_distance_to_target
      params:
        source_entity_cfg: {uid: cube, joint_names: null, link_names: null}
        target_pose_key: goal_pose
        use_xy_only: true
      weight: 20.0
      mode: add
      when: null
      unless: null
      once: false
    reach:
      func: reaching_behind_object
      params:
        object_cfg: {uid: cube, joint_names: null, link_names: null}
        target_pose_key: goal_pose
        behind_offset: 0.08
        height_offset: 0.0
        distance_scale: 3.0
        part_name: null
      weight: 0.1
      mode: add
      when: null
      unless: null
      once: false
    time:
      func: constant_reward
      params: {}
      weight: -0.1
      mode: add
      when: null
      unless: null
      once: false
    success:
      func: success_reward
      params: {}
      weight: 10.0
      mode: add
      when: null
      unless: null
      once: false
  events:
    cube:
      func: randomize_rigid_object_pose
      params:
        entity_cfg: {uid: cube, joint_names: null, link_names: null}
        position_range:
        - [-0.2, -0.2, 0.0]
        - [0.2, 0.2, 0.0]
        rotation_range: null
        relative_position: true
        relative_rotation: false
      mode: reset
      interval_step: 10
    goal:
      func: randomize_target_pose
      params:
        position_range:
        - [-0.3, -0.3, 0.05]
        - [0.3, 0.3, 0.05]
        rotation_range: null
        relative_position: false
        relative_rotation: false
        reference_entity_cfg: null
        store_key: goal_pose
      mode: reset
      interval_step: 10
  commands: {}
  curriculum: {}
  extensions: {}
rl_task:
  success:
    goal:
      func: object_near_target
      params:
        entity_cfg: {uid: cube, joint_names: null, link_names: null}
        target_pose_key: goal_pose
        tolerance: 0.1
        axes: [0, 1]
        inclusive: false
  failure:
    fallen:
      func: object_below_height
      params:
        entity_cfg: {uid: cube, joint_names: null, link_names: null}
        height: -0.1
  truncation: {}
  signals: {}
  end_on_success: true
task_program: null
