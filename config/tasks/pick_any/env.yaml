id: RLTask-PickAny-v1
physics: physx
embodiment: {component: ../../components/panda.yaml}
max_episode_steps: 100

rigid_object:
  - uid: object
    shape: {shape_type: Mesh, fpath: ../../assets/shapes}
    held_out: 0.25
    init_pos: [0.5, 0, 0]
    attrs: {material_props: {static_friction: 1, dynamic_friction: 1}}

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03, rotation: yaw}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}
  events:
    object:
      func: randomize_rigid_object_pose
      params: {entity_cfg: object, position_range: [[-0.1, -0.1, 0], [0.1, 0.1, 0]], rotation_range: [[0, 0, -180], [0, 0, 180]]}

rl_task:
  success:
    lifted:
      func: held_for
      params:
        steps: 10
        condition:
          func: all
          params:
            conditions:
              grasped: {func: object_grasped, params: {entity_cfg: object}}
              high: {func: object_above_height, params: {entity_cfg: object, height: 0.15}}

demonstration:
  - pick: {entity: object, lift: 0.18}
