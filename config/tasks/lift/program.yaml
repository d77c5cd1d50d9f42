id: RLTask-LiftProgram-v1
environment: {component: ../../components/small_cube.yaml}
embodiment: {component: ../../components/ur5_gripper.yaml, overrides: {init_rot: [0, 0, 168]}}
max_episode_steps: 80

task_program:
  segments:
    - move: {entity: cube, offset: [0, 0, 0.06], speed: 0.6}
    - move: {entity: cube, offset: [0, 0, -0.005], speed: 0.4}
    - gripper: close
    - {move: {entity: tcp, offset: [0, 0, 0.18], speed: 0.5}, wait: 10}
  validators:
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
