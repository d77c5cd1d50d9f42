robot:
  uid: robot
  init_pos: [0.0, 0.0, 0.0]
  init_rot: [0.0, 0.0, 0.0]
  fpath: null
  fix_base: true
  init_qpos: null
  joint_drive_props: {drive_type: force, stiffness: null, damping: null, max_velocity: null, max_effort: null, armature: 
      null, friction: null}
  material_props: null
  disable_gravity: null
  self_collision: false
  robot_type: UR10
  urdf_cfg:
    components:
    - {component_type: hand, urdf_path: DH_PGI_140_80/DH_PGI_140_80.urdf, mount_link: null}
  control_parts: {}
  solver_cfg: {}
rigid_object:
- uid: cube
  init_pos: [1.0, 1.0, 0.02]
  init_rot: [0.0, 0.0, 0.0]
  shape:
    shape_type: Cube
    size: [0.04, 0.04, 0.04]
    radius: null
    height: null
    fpath: null
    scale: null
    approximation: null
  body_type: dynamic
  attrs:
    mass_props: {mass: null, density: null}
    rigid_props: {linear_damping: null, angular_damping: null, max_depenetration_velocity: null, max_linear_velocity: 
        null, max_angular_velocity: null}
    collision_props: {contact_offset: null, rest_offset: null}
    material_props: {static_friction: 0.5, dynamic_friction: 0.5, restitution: 0.0}
  color: null
articulation: []
background: []
sensor: []
rigid_object_group: []
light:
  direct: []
ground: {height: 0.0}
id: Defaults-v0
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
max_episode_steps: 12
num_envs: null
seed: null
device: auto
arena_space: 3.0
max_episodes: null
env:
  sim_steps_per_control: 4
  ignore_terminations: false
  default_observations: [robot/qpos, robot/qvel, robot/qf]
  actions:
    arm:
      func: RelativeJointPositionAction
      params: {part_name: null, joint_names: null, scale: 0.02, clip: null}
    hand:
      func: ParallelGripperAction
      params: {part_name: null, joint_names: null, binary: false, closed_qpos: null, open_qpos: null}
  observations: {}
  rewards:
    height:
      func: object_height
      params:
        entity_cfg: {uid: tcp, joint_names: null, link_names: null}
        low: 0.0
        high: 1.0
      weight: 1.0
      mode: add
      when: null
      unless: null
      once: false
  events: {}
  commands: {}
  curriculum: {}
  extensions: {}
rl_task:
  success:
    held:
      func: object_grasped
      params:
        entity_cfg: {uid: cube, joint_names: null, link_names: null}
        part_name: hand
        min_force: 0.5
  failure: {}
  truncation: {}
  signals:
    sunk:
      func: object_below_height
      params:
        entity_cfg: {uid: tcp, joint_names: null, link_names: null}
        height: 0.4
  end_on_success: true
task_program: null
