id: RLTask-LiftCamera-v1
description: Pick up the cube and hold it in the air.
environment: {component: ../../components/small_cube.yaml}
embodiment: {component: ../../components/panda.yaml}
max_episode_steps: 80

sensor:
  - uid: wrist # in front of the hand, looking at a point beyond the fingertips
    width: 48
    height: 48
    fov: 80
    extrinsics: {parent: tcp, eye: [0.06, 0, -0.07], target: [0, 0, 0.12], up: [1, 0, 0]}

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03, rotation: fixed}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}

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
              lifted: {func: object_above_height, params: {entity_cfg: cube, height: 0.17}}
              grasped: {func: object_grasped, params: {entity_cfg: cube}}

demonstration:
  - pick: {entity: cube, lift: 0.18}
