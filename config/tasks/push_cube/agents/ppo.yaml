deployment: ../env.yaml
max_iterations: 170
