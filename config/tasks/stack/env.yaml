id: RLTask-Stack-v1
environment: {component: ../../components/two_cubes.yaml}
embodiment: {component: ../../components/panda.yaml}
max_episode_steps: 120

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03, rotation: yaw}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}

rl_task:
  success:
    stacked:
      func: held_for
      params:
        steps: 5
        condition:
          func: all
          params:
            conditions:
              on_top: {func: object_on_top_of, params: {entity_cfg: red, other_cfg: blue}}
              centred: {func: object_near_object, params: {entity_cfg: red, other_cfg: blue, tolerance: 0.02, axes: [0, 1]}}
              released: {func: not, params: {condition: {func: in_contact, params: {entity_cfg: red, other_cfg: robot}}}}
              at_rest: {func: object_at_rest, params: {entity_cfg: red}}

demonstration:
  - pick: {entity: red}
  - place: {entity: blue}
