# docs/containers.md has the commands. Servers listen on all of a container's addresses, and are published on loopback.
name: rltask

x-slim: &slim
  build: &build
    context: ..
    dockerfile: docker/Dockerfile
    args: {UID: "${RLTASK_UID:-1000}"}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - &runs ${RLTASK_RUNS:-runs}:/home/rltask/runs
    - cache:/home/rltask/.cache

x-training: &training
  <<: *slim
  command: [train, "${TASK:-RLTask-PushCube-v1}"]
  # Time to save a checkpoint, and room for the workers' exchanges.
  stop_grace_period: 1m
  shm_size: 2gb

x-gpus: &gpus
  resources:
    reservations:
      devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

services:
  train:
    <<: *training
    deploy: *gpus

  train-cpu:
    <<: *training
    profiles: [cpu]

  tensorboard:
    <<: *slim
    entrypoint: [tensorboard]
    command: [--logdir, runs, --host, 0.0.0.0, --port, "6006"]
    ports: ["127.0.0.1:${TENSORBOARD_PORT:-6006}:6006"]

  viewer:
    <<: *slim
    profiles: [viewer]
    command: [view, "${RUN:-RLTask-PushCube-v1}", --host, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:${VIEWER_PORT:-8080}:8080"]

  isaac-sim:
    <<: *training
    profiles: [isaac-sim]
    build:
      <<: *build
      dockerfile: docker/Dockerfile.isaac-sim
    command:
      - python
      - /opt/extensions/rltask/scripts/train.py
      - --task
      - ${TASK:-RLTask-PushCube-v1}
      - physics=isaacsim_physx
    # Passed on from your shell, and unset unless you set it.
    environment: [ACCEPT_EULA]
    volumes:
      - *runs
      - isaac-sim-cache:/home/rltask/.cache
      - kit-cache:/isaac-sim/kit/cache
    deploy: *gpus

volumes:
  runs:
  cache:
  isaac-sim-cache:
  kit-cache:
