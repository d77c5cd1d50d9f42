id: RLTask-Handover-v1
physics: physx
max_episode_steps: 160

robots: # they face each other, and neither reaches the other's side
  - {uid: left, robot_type: Panda, init_pos: [0, 0.7, 0], init_rot: [0, 0, -90]}
  - {uid: right, robot_type: Panda, init_pos: [0, -0.7, 0], init_rot: [0, 0, 90]}
rigid_object:
  - uid: bar
    shape: {shape_type: Cube, size: [0.22, 0.03, 0.03]}
    init_pos: [0.3, 0.35, 0.015]
    attrs: {mass_props: {mass: 0.08}, material_props: {static_friction: 1, dynamic_friction: 1}}

env:
  actions:
    left_arm: {func: RelativeEefPoseAction, params: {part_name: left/arm, scale: 0.03, rotation: yaw}}
    left_hand: {func: ParallelGripperAction, params: {part_name: left/hand, binary: true}}
    right_arm: {func: RelativeEefPoseAction, params: {part_name: right/arm, scale: 0.03, rotation: yaw}}
    right_hand: {func: ParallelGripperAction, params: {part_name: right/hand, binary: true}}
  events:
    bar:
      func: randomize_rigid_object_pose
      params: {entity_cfg: bar, position_range: [[-0.07, -0.05, 0], [0.07, 0.05, 0]], rotation_range: [[0, 0, 30], [0, 0, 150]]}
    goal: {func: randomize_target_pose, params: {position_range: [[-0.4, -0.45, 0.015], [-0.25, -0.35, 0.015]], store_key: goal_pose}}

rl_task:
  success:
    task:
      func: sequence
      params:
        conditions:
          passed:
            func: all
            params:
              conditions:
                left: {func: object_grasped, params: {entity_cfg: bar, part_name: left/hand}}
                right: {func: object_grasped, params: {entity_cfg: bar, part_name: right/hand}}
                in_the_air: {func: object_above_height, params: {entity_cfg: bar, height: 0.08}}
          placed:
            func: all
            params:
              conditions:
                near: {func: object_near_target, params: {entity_cfg: bar, target_pose_key: goal_pose, tolerance: 0.03}}
                released: {func: not, params: {condition: {func: in_contact, params: {entity_cfg: bar, other_cfg: right}}}}
                at_rest: {func: object_at_rest, params: {entity_cfg: bar}}

demonstration:
  - {robot: left, pick: bar}
  - {robot: left, hand_over: right}
  - {robot: right, place: {target: goal_pose}}
