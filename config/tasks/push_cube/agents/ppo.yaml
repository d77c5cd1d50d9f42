deployment: ../env.yaml
max_iterations: 160
