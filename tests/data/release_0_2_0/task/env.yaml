# Relies on the defaults that physics version 2 has changed. The other files in this folder were written by rltask 0.2.0:
#   rltask train env.yaml articulation=[] agent.actor.hidden_dims=[4] agent.critic.hidden_dims=[4] --num_envs 4 --max_iterations 1 --eval_episodes 4
#   rltask record env.yaml --policy random --episodes 2
id: Defaults-v0
physics: physx
max_episode_steps: 12
robot:
  robot_type: UR10
  urdf_cfg: {components: [{component_type: hand, urdf_path: DH_PGI_140_80/DH_PGI_140_80.urdf}]}
articulation:
  - {uid: cabinet, fpath: cabinet.urdf, init_pos: [2, 0, 3], joint_drive_props: {friction: {drop: 8}}}
rigid_object:
  - {uid: cube, shape: {shape_type: Cube, size: [0.04, 0.04, 0.04]}, init_pos: [1, 1, 0.02]}
env:
  actions:
    arm: {func: RelativeJointPositionAction, params: {scale: 0.02}}
    hand: {func: ParallelGripperAction}
  rewards:
    height: {func: object_height, params: {entity_cfg: tcp, low: 0, high: 1}}
rl_task:
  success:
    held: {func: object_grasped, params: {entity_cfg: cube}}
  signals:
    sunk: {func: object_below_height, params: {entity_cfg: tcp, height: 0.4}}
