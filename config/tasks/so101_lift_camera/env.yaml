id: RLTask-SO101LiftCamera-v1
description: Pick up the cube and hold it in the air.
environment: {component: ../../components/tiny_cube.yaml}
embodiment: {component: ../../components/so101.yaml}
max_episode_steps: 100

sensor:
  - uid: wrist
    width: 48
    height: 48
    fov: 100
    extrinsics: {parent: tcp, eye: [0.08, 0, -0.05], target: [0, 0, 0.04], up: [1, 0, 0]}

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.02, rotation: yaw}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}
  events:
    mounting:
      func: randomize_camera_pose
      params:
        camera: wrist
        position_range: [[-0.003, -0.003, -0.003], [0.003, 0.003, 0.003]]
        rotation_range: [[-2, -2, -2], [2, 2, 2]]
    light: {func: randomize_light}
    cube_color: {func: randomize_color, params: {uid: cube, color_range: [[0.6, 0, 0], [1, 0.8, 0.5]]}}
    ground_color: {func: randomize_color, params: {uid: ground, color_range: [[0.1, 0.1, 0.1], [0.5, 0.6, 0.7]]}}
    background_color: {func: randomize_color, params: {uid: background}}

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
              lifted: {func: object_above_height, params: {entity_cfg: cube, height: 0.06}}
              grasped: {func: object_grasped, params: {entity_cfg: cube}}

demonstration:
  - pick: {entity: cube, lift: 0.065}
