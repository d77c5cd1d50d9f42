deployment: ../env.yaml
num_steps_per_env: 16
max_iterations: 240
algorithm: {entropy_coef: 0.004, lam: 0.9}
