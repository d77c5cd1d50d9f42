id: RLTask-PegInsertion-v1
environment: {component: ../../components/peg_and_socket.yaml}
embodiment: {component: ../../components/panda.yaml}
max_episode_steps: 150

env:
  actions:
    arm: {func: RelativeEefPoseAction, params: {scale: 0.03, rotation: yaw}}
    gripper: {func: ParallelGripperAction, params: {binary: true}}

rl_task:
  success:
    inserted: # either end of the peg is in the hole, at least 30 mm deep
      func: any
      params:
        conditions:
          head:
            func: object_in_region
            params: &in_hole
              entity_cfg: {uid: peg, offset: [0.08, 0, 0]}
              frame_cfg: socket
              region: [[0, -0.005, -0.005], [0.03, 0.005, 0.005]]
          tail: {func: object_in_region, params: {<<: *in_hole, entity_cfg: {uid: peg, offset: [-0.08, 0, 0]}}}

demonstration:
  - pick: {entity: peg}
  - insert: {entity: {uid: socket, offset: [-0.072, 0, 0]}, direction: [1, 0, 0]}
