id: RLTask-OpenDoor-v1
environment: {component: ../../components/cupboard.yaml}
embodiment: {component: ../../components/panda.yaml}
max_episode_steps: 120

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}

rl_task:
  success:
    # From 60 degrees on.
    open: {func: joint_in_range, params: {entity_cfg: cupboard, range: [1.0472, 2]}}

demonstration:
  - move_joint: {handle: {uid: cupboard, link_names: handle}, position: 1.2}
