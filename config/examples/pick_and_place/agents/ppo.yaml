deployment: ../env.yaml
max_iterations: 500
algorithm: {gamma: 0.98}
