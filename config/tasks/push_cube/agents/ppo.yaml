deployment: ../env.yaml
num_steps_per_env: 16
max_iterations: 360
algorithm: {entropy_coef: 0.001, lam: 0.9}
