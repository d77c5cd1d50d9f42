id: RLTask-OpenDrawerProgram-v1
environment: {component: ../../components/cabinet.yaml}
embodiment: {component: ../../components/ur5_gripper.yaml}
max_episode_steps: 80

task_program:
  segments:
    - move: {entity: &handle {uid: cabinet, link_names: handle}, offset: [0, 0, 0.06], speed: 0.6}
    - move: {entity: *handle, speed: 0.4}
    - gripper: close
    - move: {entity: *handle, axes: reference, offset: [0.19, 0, 0], speed: 0.3}
  validators:
    open: {func: joint_in_range, params: {entity_cfg: cabinet, range: [0.176, 1]}}
